"""A model's weights as safetensors."""

import safetensors.torch
from torch import nn


def save_weights(model: nn.Module) -> bytes:
    """A tensor that is tied to others is saved once, under its first name."""
    first = {value.data_ptr(): (name, value) for name, value in reversed(model.state_dict().items())}
    return safetensors.torch.save({name: value.cpu().contiguous() for name, value in first.values()})

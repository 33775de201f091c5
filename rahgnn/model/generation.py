"""Building any system, and answering graphs with it."""

from typing import TYPE_CHECKING, TypeAlias

import pyarrow as pa
import safetensors.torch
import torch

from rahgnn.errors import needing_pretrained
from rahgnn.model.device import autocast
from rahgnn.model.generated import Generated
from rahgnn.model.rahgnn import Rahgnn
from rahgnn.presets import Architecture
from rahgnn.vocabulary import Borrowed, Vocabulary

if TYPE_CHECKING:
    from rahgnn.model.pretrained.model import PretrainedRahgnn

Model: TypeAlias = "Rahgnn | PretrainedRahgnn"


def load(
    architecture: Architecture, vocabulary: Vocabulary | Borrowed, weights: bytes | None, device: torch.device
) -> Model:
    """What `weights` lack starts at random."""
    held = safetensors.torch.load(weights) if weights else {}
    if isinstance(vocabulary, Borrowed):
        with needing_pretrained():
            from rahgnn.model.pretrained.model import PretrainedRahgnn
        return PretrainedRahgnn(architecture, vocabulary, held).to(device).eval()
    model = Rahgnn(architecture, vocabulary)
    if held:
        model.load_state_dict(held, assign=True)
    return model.to(device).eval()


@torch.no_grad()
def generate(model: Model, graphs: pa.Table, dtype: torch.dtype) -> list[Generated]:
    """Every graph must have a node."""
    with autocast(next(model.parameters()).device, dtype):
        return model.generate(graphs)

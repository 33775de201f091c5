"""Matrix products in 8 bits, for inference on processors that have AVX2 and no bfloat16.

Each row of the input and each column of the weights has its own scale, so a row's result owes nothing to its batch.
"""

from typing import Any

import torch
from torch import Tensor, nn

_MOST_WEIGHT = 63  # AVX2 adds pairs of products in 16 bits, which a full byte of weight could overflow
_MOST_INPUT, _ZERO = 127, 128
_LEAST_WIDTH = 128  # narrower layers would spend more on rounding than they save


def as_bytes(values: Tensor, step: Tensor) -> Tensor:
    """Values within `_MOST_INPUT` steps of zero."""
    return torch.addcdiv(values.new_tensor(_ZERO + 0.5), values, step).to(torch.uint8)


class Int8Linear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        """weight [output, input]."""
        super().__init__()
        self.weight = None  # transformers looks at it to choose a precision
        self._bias = None if bias is None else bias.detach()
        self._scales = weight.detach().abs().amax(1).clamp(min=1e-12) / _MOST_WEIGHT
        self._zeros = torch.zeros(len(weight), dtype=torch.int64)
        rounded = (weight.detach() / self._scales[:, None]).round().to(torch.int8).contiguous()
        self._packed = torch.ops.onednn.qlinear_prepack(rounded, [1024, weight.shape[1]])

    def _arguments(self, inputs: Tensor, step: float) -> tuple[Any, ...]:
        return inputs, step, _ZERO, self._packed, self._scales, self._zeros

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.reshape(-1, inputs.shape[-1])
        step = rows.abs().amax(1, keepdim=True).clamp_(min=1e-12).div_(_MOST_INPUT)
        outputs = torch.ops.onednn.qlinear_pointwise(
            *self._arguments(as_bytes(rows, step), 1.0), None, 1.0, 0, torch.float32, "none", [], ""
        )
        outputs = outputs.mul_(step) if self._bias is None else torch.addcmul(self._bias, outputs, step, out=outputs)
        return outputs.view(*inputs.shape[:-1], -1)

    def add_product(self, total: Tensor, inputs: Tensor) -> None:
        """total += inputs @ weight.T, for inputs between -1 and 1."""
        rounded = as_bytes(inputs, inputs.new_tensor(1 / _MOST_INPUT))
        torch.ops.onednn.qlinear_pointwise.binary(
            *self._arguments(rounded, 1 / _MOST_INPUT),
            total,
            None,
            1.0,
            0,
            torch.float32,
            1.0,
            0,
            "sum",
            1.0,
            "none",
            [],
            "",
        )


def quantise(model: nn.Module) -> None:
    """In place. The model can then no longer be trained or saved."""
    for module in list(model.modules()):
        if hasattr(module, "quantise"):
            module.quantise()
        for name, child in module.named_children():
            if isinstance(child, nn.Linear) and min(child.weight.shape) >= _LEAST_WIDTH:
                setattr(module, name, Int8Linear(child.weight, child.bias))

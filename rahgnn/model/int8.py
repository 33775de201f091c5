"""Matrix products in 8 bits, for inference on processors that have AVX2 and no bfloat16.

Each row of the input and each column of the weights has its own scale, so a row's result owes nothing to its batch.
"""

import torch
from torch import Tensor, nn

from rahgnn.model.lstm import BiLSTM

_MOST_WEIGHT = 63  # AVX2 adds pairs of products in 16 bits, which a full byte of weight could overflow
_MOST_INPUT, _ZERO = 127, 128
_LEAST_WIDTH = 128  # narrower layers would spend more on rounding than they save
_ROWS = 1024  # at once, so that rounding them stays in the processor's cache
# oneDNN's arguments for no bias and a float32 result, for adding that to a tensor, and for no activation.
_PLAIN, _SUM, _NOTHING = (None, 1.0, 0, torch.float32), (1.0, 0, "sum", 1.0), ("none", (), "")


def _as_bytes(values: Tensor, most: Tensor | float) -> Tensor:
    """Of values that are no further than `most` from zero."""
    # By way of int16, since torch's direct cast to uint8 takes three times as long.
    return (values * (_MOST_INPUT / most)).add_(_ZERO + 0.5).to(torch.int16).to(torch.uint8)


class Int8Linear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        """weight [output, input]."""
        super().__init__()
        self.weight = None  # transformers looks at it to choose a precision
        self._bias = None if bias is None else bias.detach()
        scales = weight.detach().abs().amax(1).clamp(min=1e-12) / _MOST_WEIGHT
        rounded = (weight.detach() / scales[:, None]).round().to(torch.int8).contiguous()
        packed = torch.ops.onednn.qlinear_prepack(rounded, [_ROWS, weight.shape[1]])
        self._operands = 1 / _MOST_INPUT, _ZERO, packed, scales, torch.zeros(len(weight), dtype=torch.int64)
        self._width = len(weight)

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.reshape(-1, inputs.shape[-1])
        outputs = rows.new_empty(len(rows), self._width)
        for some, out in zip(rows.split(_ROWS), outputs.split(_ROWS), strict=True):
            most = some.abs().amax(1, keepdim=True).clamp_(min=1e-12)
            product = torch.ops.onednn.qlinear_pointwise(_as_bytes(some, most), *self._operands, *_PLAIN, *_NOTHING)
            torch.mul(product, most, out=out)
            if self._bias is not None:
                out += self._bias
        return outputs.view(*inputs.shape[:-1], self._width)

    def add_product(self, total: Tensor, inputs: Tensor) -> None:
        """total += inputs @ weight.T, for inputs between -1 and 1."""
        torch.ops.onednn.qlinear_pointwise.binary(
            _as_bytes(inputs, 1), *self._operands, total, *_PLAIN, *_SUM, *_NOTHING
        )


def quantise(model: nn.Module) -> None:
    """In place. The model can then no longer be trained or saved."""
    for module in list(model.modules()):
        if isinstance(module, BiLSTM) and module.state_weight.shape[1] >= _LEAST_WIDTH:
            module.products = [Int8Linear(weight.T).add_product for weight in module.state_weight * module.doubling]
        for name, child in module.named_children():
            if isinstance(child, nn.Linear) and min(child.weight.shape) >= _LEAST_WIDTH:
                setattr(module, name, Int8Linear(child.weight, child.bias))

"""Tensors that travel together, and rows of unequal length.

Lengths are rounded up to a few sizes, because each new shape of a bfloat16 or int8 product costs a millisecond of
code generation on a CPU. The spare places repeat place 0, and nothing reads their results.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

IGNORED = -1  # after the end of an answer
MASKED = -1e9


def sent(tensor: Tensor, device: torch.device) -> Tensor:
    """From the host. A copy to a GPU returns at once only if it is from pinned memory."""
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


class Tensors:
    """A dataclass of tensors, and of others like it."""

    def map(self, change: Callable[[Tensor], Tensor]) -> Self:
        def changed(value: object) -> object:
            if isinstance(value, list):
                return list(map(changed, value))
            if isinstance(value, Tensors):
                return value.map(change)
            return change(value) if isinstance(value, Tensor) else value

        return type(self)(**{name: changed(value) for name, value in vars(self).items()})

    def to(self, device: torch.device) -> Self:
        return self.map(lambda tensor: sent(tensor, device))


@dataclass(frozen=True)
class Grid(Tensors):
    """Rows of unequal length, drawn from a flat array."""

    index: Tensor  # [row, place]
    real: Tensor  # [row, place]

    def take(self, flat: Tensor) -> Tensor:
        return flat.index_select(0, self.index.flatten()).unflatten(0, self.index.shape)


def rounded(size: int) -> int:
    """The next of 8, 16, 24, ... 256, 272, 288, ...: sixteen sizes to each doubling."""
    step = 1 << max(3, (max(size, 1) - 1).bit_length() - 5)
    return max(step, -(-size // step) * step)


def filled(values: np.ndarray, fill: int = 0) -> np.ndarray:
    spare = np.full((rounded(len(values)) - len(values), *values.shape[1:]), fill, values.dtype)
    return np.concatenate([values, spare])


def tensor_of(values: np.ndarray) -> Tensor:
    return torch.from_numpy(filled(values))


def rows_of(values: np.ndarray, lengths: np.ndarray, fill: int = 0) -> Tensor:
    width = rounded(int(lengths.max()))
    rows = np.full((len(lengths), width), fill, values.dtype)
    rows[np.arange(width) < lengths[:, None]] = values
    return torch.from_numpy(rows)


def grid_of(index: np.ndarray, lengths: np.ndarray) -> Grid:
    return Grid(rows_of(index, lengths), rows_of(np.ones(len(index), bool), lengths))


def masked_softmax(scores: Tensor, real: Tensor) -> Tensor:
    """Over the last dimension. A row with nothing real is all zero."""
    return torch.where(real, scores.float(), MASKED).softmax(-1) * real

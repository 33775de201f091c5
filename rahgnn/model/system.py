"""What training and inference ask of every system."""

from collections.abc import Iterable
from typing import Any

import pyarrow as pa
import torch
from torch import Tensor, nn

from rahgnn.model.device import autocast
from rahgnn.model.generated import Generated
from rahgnn.presets import Architecture


class System(nn.Module):
    """One that learns is called with `collate`'s batch and `targets`' tensor, and gives their summed loss."""

    def __init__(self, architecture: Architecture, vocabulary: Any) -> None:
        super().__init__()
        self.architecture, self.vocabulary = architecture, vocabulary
        self._here: Tensor
        self.register_buffer("_here", torch.empty(0), persistent=False)

    @property
    def device(self) -> torch.device:
        return self._here.device

    def generate(self, graphs: pa.Table) -> list[Generated]:
        raise NotImplementedError

    def collate(self, graphs: pa.Table) -> Any:
        """`Tensors`, on the host."""
        raise NotImplementedError

    def targets(self, examples: pa.Table) -> Tensor:
        """[graph, place], IGNORED where there is nothing to learn."""
        raise NotImplementedError

    def clipped_together(self) -> list[list[nn.Parameter]]:
        return [list(self.parameters())]

    def after_step(self) -> None:
        """Follows each step of the optimiser."""

    def conclude(self, validation: Iterable[pa.Table]) -> None:
        """Follows training, once the best weights are back."""


@torch.no_grad()
def generate(system: System, graphs: pa.Table, dtype: torch.dtype) -> list[Generated]:
    """Every graph must have a node."""
    with autocast(system.device, dtype):
        return system.generate(graphs)

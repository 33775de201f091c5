"""Rates each review as evidence for the question. A rating depends on neither a review's place nor the others."""

import torch
from torch import Tensor, nn

from rahgnn.model.batch import Batch
from rahgnn.model.encoder import Read, ReviewEncoder
from rahgnn.model.grids import MASKED
from rahgnn.model.lstm import tanh
from rahgnn.model.reasoning import joined
from rahgnn.presets import Architecture


class Ranker(nn.Module):
    def __init__(self, size: Architecture) -> None:
        super().__init__()
        self.reviews = ReviewEncoder(size)
        self.compare = nn.Linear(3 * size.hidden, size.hidden)
        self.rate = nn.Linear(size.hidden, 1)

    def forward(self, read: Read, batch: Batch) -> Tensor:
        """-> logits [graph, review]."""
        grid = batch.nodes.node_grid
        pairs = joined(read.question[:, None].float(), grid.take(self.reviews(read, batch)))
        return torch.where(grid.real, self.rate(tanh(self.compare(pairs)))[..., 0].float(), MASKED)

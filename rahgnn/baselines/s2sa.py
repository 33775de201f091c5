"""Sequence to sequence with attention: on the question alone, and with a summary of the reviews."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import torch
from torch import nn

from rahgnn.model.batch import Batch
from rahgnn.model.decoder import Decoder
from rahgnn.model.encoder import Reader
from rahgnn.model.recurrent import Memory, Recurrent
from rahgnn.presets import Architecture
from rahgnn.vocabulary import Vocabulary


class S2sa(Recurrent):
    def __init__(self, size: Architecture, vocabulary: Vocabulary) -> None:
        super().__init__(size, vocabulary)
        self.encoder = Reader(size, len(vocabulary.words), ["question"])
        self.decoder = Decoder(size, vocabulary.spoken, starts=1, on_graph=False)

    def encode(self, batch: Batch) -> Memory:
        return self.remember(batch, self.encoder.read(batch), [])


class S2sar(Recurrent):
    """A Bi-LSTM reads each review, and an LSTM their final states, so that no review is cut off."""

    def __init__(self, size: Architecture, vocabulary: Vocabulary) -> None:
        super().__init__(size, vocabulary)
        self.encoder = Reader(size, len(vocabulary.words), ["question", "review"])
        self.over_reviews = nn.LSTM(size.hidden, size.hidden, batch_first=True)
        self.decoder = Decoder(size, vocabulary.spoken, starts=2, on_graph=False)

    def encode(self, batch: Batch) -> Memory:
        read, grid = self.encoder.read(batch), batch.nodes.node_grid
        counts = grid.real.sum(1, keepdim=True)
        worst_first = (counts - 1 - torch.arange(grid.real.shape[1], device=self.device)).clamp(min=0)
        reviews = read.finals["review"][batch.review_words.text[grid.index.gather(1, worst_first)]]
        with torch.autocast(self.device.type, enabled=False):  # a CPU's half-precision LSTM needs special hardware
            states, _ = self.over_reviews(reviews.float())
        return self.remember(batch, read, [(states * ((worst_first == 0) & grid.real)[..., None]).sum(1)])

    def collate(self, graphs: pa.Table) -> Batch:
        """The decoder attends to no review."""
        return replace(super().collate(graphs), origin=[np.arange(0)] * len(graphs))

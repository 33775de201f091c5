"""RAHGNN (Feng et al., SIGIR 2021): encoder, reasoning and decoder, put together. Its variants are config values."""

from dataclasses import replace

from torch import Tensor
from torch.nn import functional as F

from rahgnn.model.batch import Batch
from rahgnn.model.copying import Copier
from rahgnn.model.decoder import Decoder
from rahgnn.model.encoder import Encoder
from rahgnn.model.reasoning import Reasoning
from rahgnn.model.recurrent import Memory, Recurrent
from rahgnn.presets import Architecture
from rahgnn.vocabulary import Vocabulary


class Rahgnn(Recurrent):
    copier: Copier

    def __init__(self, architecture: Architecture, vocabulary: Vocabulary) -> None:
        super().__init__(architecture, vocabulary)
        self.encoder = Encoder(architecture, len(vocabulary.words))
        self.reasoning = Reasoning(architecture) if architecture.layers else None
        self.decoder = Decoder(architecture, vocabulary.spoken, starts=2)
        if architecture.copy:
            self.copier = Copier(architecture)

    def encode(self, batch: Batch) -> Memory:
        nodes, read = self.encoder(batch)
        if self.reasoning:
            nodes = self.reasoning(nodes, read.question, batch.nodes)
        graph = self.decoder.on_graph.over(batch.nodes.node_grid.take(nodes), batch.nodes.node_grid.real)
        total = graph.items.float().sum(1)  # normalised below, as a graph has from 1 to 114 nodes
        memory = self.remember(batch, read, [F.layer_norm(total, total.shape[1:])], graph)
        return replace(memory, copyable=self.copier.over(read.states, batch.sources)) if batch.sources else memory

    def relevance(self, drew_on: Tensor, batch: Batch) -> Tensor:
        return (drew_on * batch.nodes.node_grid.take(batch.node_match[:, 1])).sum(1)

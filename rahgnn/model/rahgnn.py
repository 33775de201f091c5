"""RAHGNN (Feng et al., SIGIR 2021): encoder, reasoning and decoder, put together."""

from dataclasses import dataclass, fields

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rahgnn.model.batch import IGNORED, Batch, Tensors, collate, targets
from rahgnn.model.copying import Copier, Copyable
from rahgnn.model.decoder import Attended, Decoder, State
from rahgnn.model.encoder import Encoder
from rahgnn.model.generated import Generated, generated
from rahgnn.model.reasoning import Reasoning
from rahgnn.model.search import beam_search
from rahgnn.presets import Architecture
from rahgnn.vocabulary import END, Vocabulary

_LEAST_CHANCE = 1e-12


@dataclass(frozen=True)
class Memory(Tensors):
    """All that decoding needs. Every tensor has a row for each graph."""

    first: State
    graph: Attended
    question: Attended
    copyable: Copyable | None
    input_ids: Tensor


@dataclass(frozen=True)
class Reading:
    """What the model makes of given answers."""

    log_chance: Tensor  # [graph, step], zero past the end
    drew_on: Tensor  # [graph, step, node]: a copied word's sources, and a generated word's attention


class Rahgnn(nn.Module):
    def __init__(self, architecture: Architecture, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.architecture, self.vocabulary = architecture, vocabulary
        self.encoder = Encoder(architecture, len(vocabulary.words))
        self.reasoning = Reasoning(architecture)
        self.decoder = Decoder(architecture, vocabulary.spoken)
        self.copier = Copier(architecture) if architecture.copy else None

    def collate(self, graphs: pa.Table) -> Batch:
        return collate(graphs, self.vocabulary)

    def targets(self, examples: pa.Table) -> Tensor:
        return targets(examples, self.vocabulary, self.architecture.answer_words, copy=self.architecture.copy)

    def encode(self, batch: Batch) -> Memory:
        encoded = self.encoder(batch)
        nodes = self.reasoning(encoded.nodes, encoded.question, batch.nodes)
        graph = self.decoder.on_graph.over(batch.nodes.node_grid.take(nodes), batch.nodes.node_grid.real)
        question = self.decoder.on_question.over(batch.question_grid.take(encoded.states[0]), batch.question_grid.real)
        copyable = self.copier.over(encoded.states, batch.sources) if self.copier else None
        return Memory(self.decoder.begin(encoded.question, graph), graph, question, copyable, batch.input_ids)

    def embed(self, outputs: Tensor, memory: Memory) -> Tensor:
        return self.decoder.dropout(self.encoder.word(memory.input_ids.gather(1, outputs)))

    def _chances(self, state: State, last_two: Tensor, memory: Memory) -> tuple[Tensor, Tensor | None]:
        """Of generating each spoken word [graph, place, spoken], and of copying each source word."""
        features = self.decoder.features(state)
        generated = self.decoder.logits(features).softmax(-1)
        if self.copier is None:
            return generated, None
        generating, copied = self.copier(features, state.attention, last_two, memory.copyable)
        return generating * generated, copied

    def next_word(self, last_two: Tensor, state: State, memory: Memory) -> tuple[Tensor, State]:
        """One step of search. [graph, beam, 2] -> the chance of each output number, [graph, beam, output]."""
        state = self.decoder.step(self.embed(last_two[..., 1], memory), state, memory.graph, memory.question)
        chances, copied = self._chances(state, last_two, memory)
        if copied is not None and memory.copyable is not None:
            chances = F.pad(chances, (0, memory.input_ids.shape[1] - chances.shape[2]))
            chances.scatter_add_(2, memory.copyable.sources.word[:, None].expand_as(copied), copied)
        return chances, state

    def read(self, answers: Tensor, memory: Memory) -> Reading:
        """Scores answers [graph, step], each word given those before it."""
        real, answers = answers != IGNORED, answers.clamp(min=0)
        last_two = F.pad(answers, (2, 0), value=END)[:, :-1].unfold(1, 2, 1)
        states = [memory.first]
        for word in self.embed(last_two[..., 1], memory).split(1, 1):
            states.append(self.decoder.step(word, states[-1], memory.graph, memory.question))
        state = State(*(torch.cat([getattr(step, field.name) for step in states[1:]], 1) for field in fields(State)))

        generated, copied = self._chances(state, last_two, memory)
        spoken = generated.shape[2]
        chance = generated.gather(2, answers.clamp(max=spoken - 1)[..., None]) * (answers < spoken)[..., None]
        nodes = memory.graph.real.shape[1]
        drew_on = F.pad(chance * state.attention[..., :nodes].exp(), (0, state.attention.shape[2] - nodes)).detach()
        if copied is not None and memory.copyable is not None:
            sources = memory.copyable.sources
            copied = copied * (sources.word[:, None] == answers[..., None])
            chance = chance + copied.sum(-1, keepdim=True)
            drew_on = drew_on.scatter_add(2, sources.owner[:, None].expand_as(copied), copied.detach())
        chance = chance + _LEAST_CHANCE
        return Reading(chance[..., 0].log() * real, drew_on[..., :nodes] / chance.detach() * real[..., None])

    def forward(self, batch: Batch, answers: Tensor) -> Tensor:
        """The negative log-likelihood, summed over all words."""
        return -self.read(answers, self.encode(batch)).log_chance.sum()

    def generate(self, graphs: pa.Table) -> list[Generated]:
        batch, vocabulary = self.collate(graphs).to(self.encoder.word.weight.device), self.vocabulary
        memory = self.encode(batch)
        answers = beam_search(self, memory, len(graphs), self.architecture.beam)
        reading = self.read(answers, memory)

        def word(number: int, lexicon: pa.ListScalar) -> str:
            spoken = vocabulary.spoken
            return vocabulary.words[number] if number < spoken else lexicon[number - spoken].as_py()

        said = [
            [word(number, lexicon) for number in numbers if number > END]
            for numbers, lexicon in zip(answers.tolist(), graphs["lexicon"], strict=True)
        ]
        drew_on = F.normalize((reading.drew_on * (answers > END)[..., None]).sum(1), p=1)
        matched = (drew_on * batch.nodes.node_grid.take(batch.node_match[:, 1])).sum(1)
        return generated(said, answers, reading.log_chance, drew_on, matched)

    def nodes_read(self, batch: Batch) -> list[np.ndarray]:
        """Where each graph's nodes in the batch are in the whole graph."""
        return [np.arange(size) for size in batch.nodes.node_grid.real.sum(1).tolist()]

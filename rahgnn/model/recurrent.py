"""A system whose answers come from the decoder of §4.3. RAHGNN and most baselines differ only in what they give it."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rahgnn.model.batch import Batch
from rahgnn.model.copying import Copyable
from rahgnn.model.decoder import Attended, Decoder, State
from rahgnn.model.encoder import Read, Reader
from rahgnn.model.generator import Generator, Reading, log_chances, words_before
from rahgnn.model.grids import IGNORED, Tensors

_LEAST_CHANCE = 1e-12


@dataclass(frozen=True)
class Memory(Tensors):
    first: State
    graph: Attended | None
    question: Attended
    input_ids: Tensor
    copyable: Copyable | None = None


class Recurrent(Generator):
    encoder: Reader
    decoder: Decoder
    copier: nn.Module  # only where the memory has something to copy

    def remember(self, batch: Batch, read: Read, starts: list[Tensor], graph: Attended | None = None) -> Memory:
        """The decoder starts from the question and `starts`, and attends to the question's words and `graph`."""
        words = batch.question_grid
        question = self.decoder.on_question.over(words.take(read.states["question"]), words.real)
        return Memory(self.decoder.begin(read.question, *starts), graph, question, batch.input_ids)

    def embed(self, outputs: Tensor, memory: Memory) -> Tensor:
        return self.decoder.dropout(self.encoder.word(memory.input_ids.gather(1, outputs)))

    def next_word(self, last_two: Tensor, state: State, memory: Memory) -> tuple[Tensor, State]:
        state = self.decoder.step(self.embed(last_two[..., 1], memory), state, memory.graph, memory.question)
        features = self.decoder.features(state)
        chances = self.decoder.logits(features).softmax(-1)
        if memory.copyable:
            generating, copied = self.copier(features, state.attention, last_two, memory.copyable)
            chances = F.pad(generating * chances, (0, memory.input_ids.shape[1] - chances.shape[2]))
            chances.scatter_add_(2, memory.copyable.sources.word[:, None].expand_as(copied), copied)
        return chances, state

    def follow(self, answers: Tensor, memory: Memory) -> State:
        """The decoder's state before each word of answers [graph, step], with a place for each step."""
        words = self.embed(words_before(answers)[..., 1], memory)
        return self.decoder.follow(words, memory.first, memory.graph, memory.question)

    def read(self, answers: Tensor, memory: Memory) -> Reading:
        state, real = self.follow(answers, memory), answers != IGNORED
        features, nodes = self.decoder.features(state), memory.graph.real.shape[1] if memory.graph else 0
        is_spoken, attention = answers < self.vocabulary.spoken, state.attention.detach().exp()
        if memory.graph:  # with nothing real to attend to, the weights lie on padding
            attention[..., :nodes] *= memory.graph.real[:, None]
        generated = log_chances(self.decoder.logits, features, torch.where(is_spoken, answers, IGNORED))
        if not memory.copyable:
            return Reading(generated, attention[..., :nodes] * real[..., None])

        sources = memory.copyable.sources
        generating, copied = self.copier(features, state.attention, words_before(answers), memory.copyable)
        chance = generating * (generated.exp() * is_spoken)[..., None]
        copied = copied * (sources.word[:, None] == answers[..., None])
        drew_on = (chance.detach() * attention).scatter_add(
            2, sources.owner[:, None].expand_as(copied), copied.detach()
        )
        chance = chance + copied.sum(-1, keepdim=True) + _LEAST_CHANCE
        return Reading(chance[..., 0].log() * real, drew_on[..., :nodes] / chance.detach() * real[..., None])

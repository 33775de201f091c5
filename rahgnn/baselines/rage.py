"""RAGE (Chen et al., WSDM 2019): a convolutional encoder and decoder, with a memory of review words."""

from dataclasses import dataclass

import pyarrow as pa
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rahgnn.baselines.snippets import Snippets, snippets_of
from rahgnn.model.encoder import Reader
from rahgnn.model.generator import Generator, Reading, log_chances, words_before
from rahgnn.model.grids import IGNORED, Tensors, masked_softmax
from rahgnn.presets import Architecture
from rahgnn.vocabulary import Vocabulary

_LAYERS, _ENCODER_WIDTH, _DECODER_WIDTH = 4, 3, 5
_HALF = 0.5**0.5  # keeps the variance of a sum of two


@dataclass(frozen=True)
class Past(Tensors):
    inputs: list[Tensor]  # [graph, beam, word * hidden]: the last words that each layer has read
    position: Tensor  # [graph, beam, 1]


@dataclass(frozen=True)
class Memory(Tensors):
    first: Past
    question: Tensor  # [graph, 1, word, hidden]
    is_word: Tensor  # [graph, 1, 1, word]
    reviews: Tensor  # [graph, 1, item, hidden]
    is_item: Tensor


def _gated(convolution: nn.Module, padded: Tensor, width: int) -> Tensor:
    """[..., word + width - 1, hidden] -> [..., word, hidden]."""
    return F.glu(convolution(padded.unfold(-2, width, 1).flatten(-2)))


def _attend(query: Tensor, items: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
    weights = masked_softmax(query @ items.mT * query.shape[-1] ** -0.5, real)
    return weights @ items, weights


def word_weights(embedded: Tensor, share: Tensor) -> Tensor:
    """A word's share of the snippets, times its closeness to their other words. The greatest is one. [graph, item]."""
    unit = F.normalize(embedded.float(), dim=-1) * (share > 0)[..., None]
    weights = share * (1 + F.cosine_similarity(unit, unit.sum(1, keepdim=True) - unit, -1))
    return F.normalize(weights, p=torch.inf)


class DecoderLayer(nn.Module):
    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.convolution = nn.Linear(_DECODER_WIDTH * hidden, 2 * hidden)
        self.to_question, self.to_reviews = nn.Linear(hidden, hidden), nn.Linear(hidden, hidden)
        self.gate = nn.Linear(3 * hidden, hidden)

    def forward(self, padded: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
        """[graph, beam, word + 4, hidden] -> [graph, beam, word, hidden], and the attention to the memory."""
        state = (padded[:, :, _DECODER_WIDTH - 1 :] + _gated(self.convolution, padded, _DECODER_WIDTH)) * _HALF
        asked, _ = _attend(self.to_question(state), memory.question, memory.is_word)
        reviewed, weights = _attend(self.to_reviews(asked), memory.reviews, memory.is_item)
        gate = self.gate(torch.cat([state, asked, reviewed], -1)).sigmoid()
        return state + gate * asked + (1 - gate) * reviewed, weights


class Rage(Generator):
    def __init__(self, size: Architecture, vocabulary: Vocabulary) -> None:
        super().__init__(size, vocabulary)
        self.tables = Reader(size, len(vocabulary.words), [])
        self.widen = nn.Linear(size.embedding, size.hidden)
        self.encoder = nn.ModuleList(nn.Linear(_ENCODER_WIDTH * size.hidden, 2 * size.hidden) for _ in range(_LAYERS))
        self.decoder = nn.ModuleList(DecoderLayer(size.hidden) for _ in range(_LAYERS))
        self.logits = nn.Sequential(
            nn.LayerNorm(size.hidden),
            nn.Linear(size.hidden, size.embedding),
            nn.Linear(size.embedding, vocabulary.spoken),
        )

    def collate(self, graphs: pa.Table) -> Snippets:
        return snippets_of(graphs, self.vocabulary)

    def encode(self, batch: Snippets) -> Memory:
        tables, (graphs, words) = self.tables, batch.words.shape
        embedded = self.widen(tables.word(batch.words) + tables.tag(batch.tags) + tables.position.weight[:words])
        state = embedded
        for convolution in self.encoder:
            padded = F.pad(state * batch.real[..., None], (0, 0, 1, 1))
            state = (state + _gated(convolution, padded, _ENCODER_WIDTH)) * _HALF
        remembered = tables.word(batch.remembered)
        reviews = word_weights(remembered, batch.share)[..., None] * self.widen(remembered)
        nothing = state.new_zeros(graphs, 1, (_DECODER_WIDTH - 1) * state.shape[2])
        first = Past([nothing] * _LAYERS, batch.words.new_zeros(graphs, 1, 1))
        is_word, is_item = batch.real[:, None, None], (batch.share > 0)[:, None, None]
        return Memory(first, (state + embedded)[:, None], is_word, reviews[:, None], is_item)

    def _decode(self, words: Tensor, past: Past, memory: Memory) -> tuple[Tensor, Tensor, Past]:
        """Reads words [graph, beam, word] after `past`. Gives the states, and the layers' mean attention to memory."""
        positions = past.position + torch.arange(words.shape[2], device=self.device)
        state = self.widen(self.tables.word(words) + self.tables.position(positions))
        inputs, attention = [], []
        for layer, before in zip(self.decoder, past.inputs, strict=True):
            padded = torch.cat([before.unflatten(2, (_DECODER_WIDTH - 1, -1)), state], 2)
            state, weights = layer(padded, memory)
            inputs.append(padded[:, :, 1 - _DECODER_WIDTH :].flatten(2))
            attention.append(weights.detach())
        return state, torch.stack(attention).mean(0), Past(inputs, positions[..., -1:] + 1)

    def next_word(self, last_two: Tensor, state: Past, memory: Memory) -> tuple[Tensor, Past]:
        states, _, past = self._decode(last_two[..., 1:], state, memory)
        return self.logits(states[:, :, 0]).float().softmax(-1), past

    def read(self, answers: Tensor, memory: Memory) -> Reading:
        states, attention, _ = self._decode(words_before(answers)[:, None, :, 1], memory.first, memory)
        return Reading(
            log_chances(self.logits, states[:, 0], answers), attention[:, 0] * (answers != IGNORED)[..., None]
        )

"""The words of a table of graphs, in flat arrays with no padding between texts."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor

from rahgnn.graph_table import TAGS, owners, places, spans, unnest
from rahgnn.model.grids import Tensors, filled, rounded, tensor_of
from rahgnn.vocabulary import INFLECTION, UNKNOWN, Vocabulary


@dataclass(frozen=True)
class Texts(Tensors):
    """Texts for a Bi-LSTM. A slot is one text at one time step; step t has `sizes[t]` slots, longest text first."""

    words: Tensor  # [term]: a term is a distinct pair of word and tag
    tags: Tensor  # [term]
    reads: Tensor  # [direction, slot, 2]: the term read, and the position after the last term
    sizes: list[int]
    slots: Tensor  # [token, direction]: where each token's state is, in [direction * slot]
    final: Tensor  # [text, direction]: likewise for each text's final state

    @property
    def terms(self) -> Tensor:
        """[token]."""
        return self.reads[0, self.slots[:, 0], 0]


@dataclass(frozen=True)
class Mentions(Tensors):
    """The words of one kind of node. A text that several graphs share is read once, and mentioned by each."""

    token: Tensor  # [mention]: its token in the `Texts`
    node: Tensor  # [mention]
    asked: Tensor  # [mention]: whether it is a content word of the question
    starts: Tensor  # [node]: its first mention
    graph: Tensor  # [node]
    text: Tensor  # [node]: its text in the `Texts`
    per_graph: list[int]  # mentions


def _texts(terms: np.ndarray, lengths: np.ndarray) -> Texts:
    if not len(lengths):
        terms, lengths = np.zeros(1, np.int64), np.ones(1, np.int64)
    distinct, term = np.unique(terms, return_inverse=True)
    words, tags = np.divmod(filled(distinct), len(TAGS))
    position, text = places(lengths), owners(lengths)
    sizes = np.array([rounded(alive) for alive in np.bincount(position).tolist()])
    starts, total = sizes.cumsum() - sizes, int(sizes.sum())
    rank = (-lengths).argsort(kind="stable").argsort()[text]
    slots = np.stack([starts[position] + rank, total + starts[lengths[text] - 1 - position] + rank], 1)
    reads = np.zeros((2 * total, 2), np.int64)
    reads[slots] = np.stack([term, len(words) + position], 1)[:, None]
    ends = lengths.cumsum()
    final = np.stack([slots[ends - 1, 0], slots[ends - lengths, 1]], 1)
    tensors = map(torch.from_numpy, (words, tags, reads.reshape(2, total, 2)))
    return Texts(next(tensors), next(tensors), next(tensors), sizes.tolist(), tensor_of(slots), tensor_of(final))


class Lexicons:
    """All the graphs' lexicons, end to end. An entry is one word of one of them."""

    def __init__(self, graphs: pa.Table, vocabulary: Vocabulary) -> None:
        words, self.sizes = unnest(graphs["lexicon"])
        self.starts = self.sizes.cumsum() - self.sizes
        self.ids = vocabulary.ids(words)
        self.terms = self.ids * len(TAGS) + unnest(graphs["tags"])[0].to_numpy()
        # A word counts as asked in any English inflection. `stems` is the first entry of its graph with the same stem.
        stem = pc.replace_substring_regex(words, INFLECTION, r"\1").dictionary_encode().indices.to_numpy()
        _, first, same = np.unique(owners(self.sizes) * len(words) + stem, return_index=True, return_inverse=True)
        self.stems = first[same]
        self.asked = (np.bincount(same, unnest(graphs["asked"])[0].to_numpy(zero_copy_only=False)) > 0)[same]
        self.outputs = output_numbers(self.ids, places(self.sizes), vocabulary)


class Part:
    """The texts of one part of every graph. `counts` is texts per graph; texts with equal `identity` are equal."""

    def __init__(self, texts: pa.Array, counts: np.ndarray, identity: np.ndarray, lexicons: Lexicons) -> None:
        words, self.lengths = unnest(texts)
        self.counts, self.graph, self.node = counts, owners(counts), owners(self.lengths)
        self.entries = lexicons.starts[self.graph][self.node] + words.to_numpy()
        self.starts = self.lengths.cumsum() - self.lengths
        self.asked = lexicons.asked[self.entries]
        _, first, self.text = np.unique(identity, return_index=True, return_inverse=True)
        lengths = self.lengths[first]
        self.texts = _texts(lexicons.terms[self.entries[spans(self.starts[first], lengths)]], lengths)
        self.tokens = spans((lengths.cumsum() - lengths)[self.text], self.lengths)

    def mentions(self) -> Mentions:
        per_graph = np.bincount(self.graph[self.node], minlength=len(self.counts)).tolist()
        token, node, asked = map(torch.from_numpy, (self.tokens, self.node, self.asked))
        starts = torch.from_numpy(filled(self.starts, fill=len(self.tokens)))
        return Mentions(token, node, asked, starts, tensor_of(self.graph), tensor_of(self.text), per_graph)


def output_numbers(ids: np.ndarray, place: np.ndarray, vocabulary: Vocabulary) -> np.ndarray:
    """Of words with these ids, at these places in their lexicon; a negative place is a word that is not in it."""
    copied = np.where(place < 0, UNKNOWN, vocabulary.spoken + place)
    return np.where((ids != UNKNOWN) & (ids < vocabulary.spoken), ids, copied)

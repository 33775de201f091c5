"""From a table of graphs to the tensors that the model reads.

Words and nodes lie in flat arrays, without padding between texts. All indexing is worked out here, on the host.
Array lengths are rounded up to a few sizes, because each new shape of a bfloat16 product costs a millisecond of
code generation on a CPU. The spare places repeat place 0, and nothing reads their results.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor

from rahgnn.graph_table import TAGS, owners, places, spans, unnest
from rahgnn.vocabulary import END, INFLECTION, UNKNOWN, Vocabulary

IGNORED = -1  # after the end of an answer
MATCH_FEATURES = 8
PARTS = 4  # question, review, key, value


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
        return self.map(lambda tensor: tensor.to(device, non_blocking=True))


@dataclass(frozen=True)
class Texts(Tensors):
    """Texts for a Bi-LSTM. A slot is one text at one time step; step t has `sizes[t]` slots, longest text first."""

    words: Tensor  # [term]: a term is a distinct pair of word and tag
    tags: Tensor  # [term]
    reads: Tensor  # [direction, slot, 2]: the term read, and the position after the last term
    sizes: list[int]
    slots: Tensor  # [token, direction]: where each token's state is, in [direction * slot]
    final: Tensor  # [text, direction]: likewise for each text's final state


@dataclass(frozen=True)
class Grid(Tensors):
    """Rows of unequal length, drawn from a flat array."""

    index: Tensor  # [row, place]
    real: Tensor  # [row, place]

    def take(self, flat: Tensor) -> Tensor:
        return flat.index_select(0, self.index.flatten()).unflatten(0, self.index.shape)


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


@dataclass(frozen=True)
class Sources(Tensors):
    """The words that can be copied, each [graph, source]."""

    token: Tensor  # among the tokens of questions, reviews, keys and values, in that order
    real: Tensor
    word: Tensor  # its output number
    previous: Tensor  # that of the word before it in its text, else IGNORED
    owner: Tensor  # its node, or for a word of the question, the number of nodes plus its position
    kind: Tensor  # its part, and whether it is asked


@dataclass(frozen=True)
class Nodes(Tensors):
    """Flat nodes are all the reviews, then all the attributes; a graph's row is its reviews, then its attributes."""

    first_attribute: int
    node_grid: Grid  # [graph, node], from the flat nodes
    node_place: Tensor  # [node]: the inverse, in [graph * node]
    node_graph: Tensor  # [node]
    edges: Tensor  # [graph, node, subgraph, node]: edges to its own kind, then to the other


@dataclass(frozen=True)
class Batch(Tensors):
    """An output number is a spoken word's id, or `spoken` plus a place in the graph's lexicon."""

    questions: Texts
    reviews: Texts
    keys: Texts
    values: Texts
    question_grid: Grid  # [graph, word], from tokens
    question_lengths: list[int]
    review_words: Mentions
    key_words: Mentions
    value_words: Mentions
    nodes: Nodes
    node_match: Tensor  # [node, MATCH_FEATURES]: how its words meet the question's
    sources: Sources
    input_ids: Tensor  # [graph, output number]: the word to embed


def rounded(size: int) -> int:
    """The next of 8, 16, 24, ... 64, 80, 96, ...: four sizes to each doubling."""
    step = 1 << max(3, (max(size, 1) - 1).bit_length() - 3)
    return max(step, -(-size // step) * step)


def _filled(values: np.ndarray, fill: int = 0) -> np.ndarray:
    spare = np.full((rounded(len(values)) - len(values), *values.shape[1:]), fill, values.dtype)
    return np.concatenate([values, spare])


def _tensor(values: np.ndarray) -> Tensor:
    return torch.from_numpy(_filled(values))


def _rows(values: np.ndarray, lengths: np.ndarray, fill: int = 0) -> Tensor:
    width = rounded(int(lengths.max()))
    rows = np.full((len(lengths), width), fill, values.dtype)
    rows[np.arange(width) < lengths[:, None]] = values
    return torch.from_numpy(rows)


def _grid(index: np.ndarray, lengths: np.ndarray) -> Grid:
    return Grid(_rows(index, lengths), _rows(np.ones(len(index), bool), lengths))


def _texts(terms: np.ndarray, lengths: np.ndarray) -> Texts:
    if not len(lengths):
        terms, lengths = np.zeros(1, np.int64), np.ones(1, np.int64)
    distinct, term = np.unique(terms, return_inverse=True)
    words, tags = np.divmod(_filled(distinct), len(TAGS))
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
    return Texts(next(tensors), next(tensors), next(tensors), sizes.tolist(), _tensor(slots), _tensor(final))


class _Lexicons:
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


class _Part:
    """The texts of one part of every graph. `counts` is texts per graph; texts with equal `identity` are equal."""

    def __init__(self, texts: pa.Array, counts: np.ndarray, identity: np.ndarray, lexicons: _Lexicons) -> None:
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
        starts = torch.from_numpy(_filled(self.starts, fill=len(self.tokens)))
        return Mentions(token, node, asked, starts, _tensor(self.graph), _tensor(self.text), per_graph)


def output_numbers(ids: np.ndarray, place: np.ndarray, vocabulary: Vocabulary) -> np.ndarray:
    """Of words with these ids, at these places in their lexicon; a negative place is a word that is not in it."""
    copied = np.where(place < 0, UNKNOWN, vocabulary.spoken + place)
    return np.where((ids != UNKNOWN) & (ids < vocabulary.spoken), ids, copied)


def lay_out(sizes: np.ndarray, reviews: np.ndarray, edges: np.ndarray) -> Nodes:
    """From each graph's number of nodes and of reviews, and all their matrices of edges, end to end."""
    is_review, first_attribute = places(sizes) < np.repeat(reviews, sizes), rounded(int(reviews.sum()))
    grid = _grid(np.where(is_review, is_review.cumsum(), first_attribute + (~is_review).cumsum()) - 1, sizes)
    real = grid.real.numpy()
    width, place = real.shape[1], np.flatnonzero(real)
    place = np.concatenate([_filled(place[is_review]), _filled(place[~is_review])])
    linked = np.zeros((len(sizes), width, width), bool)
    linked[real[:, :, None] & real[:, None]] = edges > 0
    kind = np.arange(width) < reviews[:, None]
    same = kind[:, :, None] == kind[:, None]
    by_subgraph = np.stack([linked & same, linked & ~same], 2)
    return Nodes(first_attribute, grid, *map(torch.from_numpy, (place, place // width, by_subgraph)))


def collate(graphs: pa.Table, vocabulary: Vocabulary) -> Batch:
    """Every graph must have a node."""
    count, lexicons = len(graphs), _Lexicons(graphs, vocabulary)
    nodes, sizes = unnest(graphs["nodes"])
    review_texts, review_counts = unnest(graphs["review_words"])
    is_review = places(sizes) < np.repeat(review_counts, sizes)
    hashes = nodes.field("hash").to_numpy()
    question = _Part(graphs["question_words"], np.ones(count, np.int64), np.arange(count), lexicons)
    review = _Part(review_texts, review_counts, hashes[is_review], lexicons)
    key, value = (_Part(*unnest(graphs[name]), hashes[~is_review], lexicons) for name in ("key_words", "value_words"))

    laid_out = lay_out(sizes, review_counts, unnest(graphs["edges"])[0].to_numpy())
    width = laid_out.node_grid.real.shape[1]
    row_place = places(review.counts), review_counts[key.graph] + places(key.counts)
    spoken = np.broadcast_to(np.arange(vocabulary.spoken), (count, vocabulary.spoken))
    return Batch(
        questions=question.texts,
        reviews=review.texts,
        keys=key.texts,
        values=value.texts,
        question_grid=_grid(question.tokens, question.lengths),
        question_lengths=question.lengths.tolist(),
        review_words=review.mentions(),
        key_words=key.mentions(),
        value_words=value.mentions(),
        nodes=laid_out,
        node_match=_matches(lexicons, question, review, key, value),
        sources=_sources(
            lexicons,
            [question, review, key, value],
            [
                width + places(question.lengths),
                row_place[0][review.node],
                row_place[1][key.node],
                row_place[1][value.node],
            ],
        ),
        input_ids=torch.cat([torch.from_numpy(spoken.copy()), _rows(lexicons.ids, lexicons.sizes)], 1),
    )


def _matches(lexicons: _Lexicons, question: _Part, review: _Part, key: _Part, value: _Part) -> Tensor:
    """For each node: the share of the asked words that it holds; that share by rarity on the page; the same against the
    best node's; whether it holds any; one over its rank; pairs of words in common; its length; whether it has a number.
    """
    reviews, size, graphs = len(review.graph), len(lexicons.ids), len(lexicons.sizes)
    graph = np.concatenate([review.graph, key.graph])
    node = np.concatenate([review.node, reviews + key.node, reviews + value.node])
    entry = np.concatenate([review.entries, key.entries, value.entries])

    def by_node(nodes: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(nodes, weights, len(graph))

    holder, held = np.divmod(np.unique((node * size + lexicons.stems[entry])[lexicons.asked[entry]]), size)
    wanted = np.unique(lexicons.stems[question.entries[question.asked]])
    entry_graph = owners(lexicons.sizes)
    rarity = np.log((np.bincount(graph)[entry_graph] + 1.5) / (np.bincount(held, minlength=size) + 0.5))
    count, weight = by_node(holder), by_node(holder, rarity[held])
    best = np.zeros(graphs)
    np.maximum.at(best, graph, weight)
    pairs = np.isin(entry[:-1] * size + entry[1:], question.entries[:-1] * size + question.entries[1:])
    features = [
        count / np.bincount(entry_graph[wanted], minlength=graphs).clip(min=1)[graph],
        weight / np.bincount(entry_graph[wanted], rarity[wanted], graphs).clip(min=1e-6)[graph],
        weight / best.clip(min=1e-6)[graph],
        count > 0,
        (count > 0) / (1 + np.concatenate([places(review.counts), places(key.counts)])),
        np.log1p(by_node(node[1:][pairs & (node[:-1] == node[1:])])),
        np.log(by_node(node)) / 4,
        by_node(node, lexicons.terms[entry] % len(TAGS) == TAGS.index("m")) > 0,
    ]
    return torch.cat([_tensor(rows) for rows in np.split(np.stack(features, 1).astype(np.float32), [reviews])])


def _sources(lexicons: _Lexicons, parts: list[_Part], owner: list[np.ndarray]) -> Sources:
    graph = np.concatenate([part.graph[part.node] for part in parts])
    order, lengths = graph.argsort(kind="stable"), np.bincount(graph)
    offsets = np.cumsum([0] + [len(part.texts.slots) for part in parts[:-1]])
    words = [lexicons.outputs[part.entries] for part in parts]
    previous = [np.where(places(p.lengths) > 0, np.roll(w, 1), IGNORED) for p, w in zip(parts, words, strict=True)]

    def rows(values: list[np.ndarray], fill: int = 0) -> Tensor:
        return _rows(np.concatenate(values)[order], lengths, fill)

    return Sources(
        token=rows([part.tokens + offset for part, offset in zip(parts, offsets, strict=True)]),
        real=_rows(np.ones(len(graph), bool), lengths),
        word=rows(words),
        previous=rows(previous, IGNORED),
        owner=rows(owner),
        kind=rows([2 * number + part.asked for number, part in enumerate(parts)]),
    )


def targets(graphs: pa.Table, vocabulary: Vocabulary, most_words: int, *, copy: bool) -> Tensor:
    """[graph, step]: the output numbers of a column `answer_words`. An answer that is cut short gets no END."""
    words, lengths = unnest(graphs["answer_words"])
    place = np.full(len(words), -1)
    if copy:
        lexicons = [{word: at for at, word in enumerate(lexicon)} for lexicon in graphs["lexicon"].to_pylist()]
        place[:] = [
            lexicons[graph].get(word, -1) for graph, word in zip(owners(lengths), words.to_pylist(), strict=True)
        ]
    numbers = np.insert(output_numbers(vocabulary.ids(words), place, vocabulary), lengths.cumsum(), END)
    return _rows(numbers, lengths + 1, IGNORED)[:, : min(int(lengths.max()), most_words) + 1]

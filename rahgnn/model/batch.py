"""From a table of graphs to the tensors that the model reads. All indexing is worked out here, on the host."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from rahgnn.graph_table import are_reviews, keep_nodes, owners, places, unnest
from rahgnn.model.grids import IGNORED, Grid, Tensors, filled, grid_of, rounded, rows_of
from rahgnn.model.matches import match_features
from rahgnn.model.texts import Lexicons, Mentions, Part, Texts, output_numbers
from rahgnn.presets import Architecture
from rahgnn.vocabulary import END, Vocabulary

PARTS = ("question", "review", "key", "value")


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
    node_scores: Tensor  # [graph, node]: as in the table
    sources: Sources | None
    input_ids: Tensor  # [graph, output number]: the word to embed
    origin: list[np.ndarray]  # for each graph, the place in the table's graph of each item that the decoder attends to


def lay_out(sizes: np.ndarray, reviews: np.ndarray, edges: np.ndarray, most_edges: int | None = None) -> Nodes:
    """From each graph's number of nodes and of reviews, and all their matrices of edges, end to end.

    With `most_edges`, a node attends only to that many neighbours: those that share most words with it.
    """
    is_review, first_attribute = places(sizes) < np.repeat(reviews, sizes), rounded(int(reviews.sum()))
    grid = grid_of(np.where(is_review, is_review.cumsum(), first_attribute + (~is_review).cumsum()) - 1, sizes)
    real = grid.real.numpy()
    width, place = real.shape[1], np.flatnonzero(real)
    place = np.concatenate([filled(place[is_review]), filled(place[~is_review])])
    shared = np.zeros((len(sizes), width, width), np.int16)
    shared[real[:, :, None] & real[:, None]] = edges
    linked = shared > 0
    if most_edges:
        np.put_along_axis(linked, (-shared).argsort(kind="stable")[..., most_edges:], False, -1)
    kind = np.arange(width) < reviews[:, None]
    same = kind[:, :, None] == kind[:, None]
    by_subgraph = np.stack([linked & same, linked & ~same], 2)
    return Nodes(first_attribute, grid, *map(torch.from_numpy, (place, place // width, by_subgraph)))


def collate(graphs: pa.Table, vocabulary: Vocabulary, size: Architecture) -> Batch:
    """With only the kinds of node that the system reads."""
    first_node = unnest(graphs["review_words"])[1] * (not size.reviews)
    if not (size.reviews and size.attributes):
        graphs = keep_nodes(graphs, np.where(are_reviews(graphs), size.reviews, size.attributes))
    count, lexicons = len(graphs), Lexicons(graphs, vocabulary)
    nodes, sizes = unnest(graphs["nodes"])
    review_texts, review_counts = unnest(graphs["review_words"])
    is_review, hashes = are_reviews(graphs), nodes.field("hash").to_numpy()
    question = Part(graphs["question_words"], np.ones(count, np.int64), np.arange(count), lexicons)
    review = Part(review_texts, review_counts, hashes[is_review], lexicons)
    key, value = (Part(*unnest(graphs[name]), hashes[~is_review], lexicons) for name in ("key_words", "value_words"))

    laid_out = lay_out(sizes, review_counts, unnest(graphs["edges"])[0].to_numpy(), size.most_edges)
    parts, width = [question, review, key, value], laid_out.node_grid.real.shape[1]
    spoken = np.broadcast_to(np.arange(vocabulary.spoken), (count, vocabulary.spoken))
    return Batch(
        questions=question.texts,
        reviews=review.texts,
        keys=key.texts,
        values=value.texts,
        question_grid=grid_of(question.tokens, question.lengths),
        question_lengths=question.lengths.tolist(),
        review_words=review.mentions(),
        key_words=key.mentions(),
        value_words=value.mentions(),
        nodes=laid_out,
        node_match=match_features(lexicons, *parts),
        node_scores=rows_of(nodes.field("score").to_numpy(), sizes),
        sources=_sources(lexicons, parts, width) if size.copies else None,
        origin=[first + np.arange(nodes) for first, nodes in zip(first_node, sizes, strict=True)],
        input_ids=torch.cat([torch.from_numpy(spoken.copy()), rows_of(lexicons.ids, lexicons.sizes)], 1),
    )


def _sources(lexicons: Lexicons, parts: list[Part], width: int) -> Sources:
    question, review, key, value = parts
    attribute = review.counts[key.graph] + places(key.counts)
    owner = [
        width + places(question.lengths),
        places(review.counts)[review.node],
        attribute[key.node],
        attribute[value.node],
    ]
    graph = np.concatenate([part.graph[part.node] for part in parts])
    order, lengths = graph.argsort(kind="stable"), np.bincount(graph)
    offsets = np.cumsum([0] + [len(part.texts.slots) for part in parts[:-1]])
    words = [lexicons.outputs[part.entries] for part in parts]
    previous = [np.where(places(p.lengths) > 0, np.roll(w, 1), IGNORED) for p, w in zip(parts, words, strict=True)]

    def rows(values: list[np.ndarray], fill: int = 0) -> Tensor:
        return rows_of(np.concatenate(values)[order], lengths, fill)

    return Sources(
        token=rows([part.tokens + offset for part, offset in zip(parts, offsets, strict=True)]),
        real=rows_of(np.ones(len(graph), bool), lengths),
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
    return rows_of(numbers, lengths + 1, IGNORED)[:, : min(int(lengths.max()), most_words) + 1]

"""What the page shows of one answer: its evidence, its graph and its heat map."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from rahgnn.evidence.words import Segmenter
from rahgnn.graph_table import nodes_of
from rahgnn.model_card import ModelCard
from rahgnn.progress import Advance
from rahgnn.report.marking import Stretch, marked
from rahgnn.store import Store
from rahgnn.store.models import Parts

_MOST_NODES = 14
_BEST_MATCHES = 2  # of each kind, always drawn
_CITED_WIDTH, _OTHER_WIDTH = 400, 110  # characters
_BATCH = 16

Row = dict[str, Any]


@dataclass(frozen=True)
class Node:
    place: int | None  # in the `Drawing`
    label: str
    kind: str
    id: str
    text: list[Stretch]
    key: list[Stretch]
    weight: float | None  # if it is cited


@dataclass(frozen=True)
class Drawing:
    """Numbers and our own labels only, for the page's script."""

    labels: list[str]
    weights: list[float | None]
    edges: list[list[int]]  # [node, node]: shared words
    heat: list[list[list[int]]]  # [layer, node, neighbour], in thousandths


@dataclass(frozen=True)
class Entry:
    row: Row
    nodes: list[Node]
    """The cited ones first."""
    drawing: Drawing | None = None
    graph_size: int = 0
    has_model: bool = True
    """Whether the store still has the model that wrote it."""


def entries_of(store: Store, chosen: pl.DataFrame, advance: Advance) -> list[Entry]:
    """A graph is drawn only if it is still the one that the answer was written from."""
    cards, graphs = {card.id: card for card in store.models.cards()}, store.graphs.find(chosen)
    places = {key: at for at, key in enumerate(pl.DataFrame(graphs.select(["question_id", "fingerprint"])).rows())}
    entries = {}
    for (model,), own in chosen.partition_by("model", as_dict=True).items():
        card, drawn = cards.get(str(model)), []
        segmenter = Segmenter(card.dictionary, card.stop_words) if card else Segmenter()
        for row in own.to_dicts():
            at = places.get((row["question_id"], row["fingerprint"]))
            if card and at is not None and row["evidence"]:
                drawn.append((row, at))
            else:
                entries[row["question_id"]] = Entry(row, _nodes(row, row["evidence"], segmenter), has_model=bool(card))
                advance(1)
        if card and drawn:
            theirs = graphs.take([at for _, at in drawn])
            heats = _heats(card, store.models.parts(card), theirs)
            for number, ((row, _), heat) in enumerate(zip(drawn, heats, strict=True)):
                entries[row["question_id"]] = _drawn(row, theirs.slice(number, 1), heat, segmenter)
                advance(1)
    return [entries[question] for question in chosen["question_id"]]


def _heats(card: ModelCard, parts: Parts, graphs: pa.Table) -> Iterator[np.ndarray]:
    from rahgnn.model.device import fastest_dtype, take_device  # a store with no answers needs no torch
    from rahgnn.model.explanation import relation_attention
    from rahgnn.systems import load

    device = take_device()
    model = load(card.architecture, parts.vocabulary(), parts.weights(), device)
    for at in range(0, len(graphs), _BATCH):
        yield from relation_attention(model, graphs.slice(at, _BATCH), fastest_dtype(device, card.architecture))


def _drawn(row: Row, graph: pa.Table, heat: np.ndarray, segmenter: Segmenter) -> Entry:
    (nodes,), reviews = nodes_of(graph), len(graph["review_words"][0])
    for at, node in enumerate(nodes):
        node["label"] = f"R{at + 1}" if at < reviews else f"A{at - reviews + 1}"
    found = {(node["kind"], node["id"], node["text"]): at for at, node in enumerate(nodes)}
    weights = {found[cited["kind"], cited["id"], cited["text"]]: cited["weight"] for cited in row["evidence"]}
    order = _worth_drawing(list(weights), np.array([node["score"] for node in nodes]), reviews, heat)
    shown = sorted(order)
    edges = graph["edges"][0].values.to_numpy().reshape(len(nodes), len(nodes))
    drawing = Drawing(
        labels=[nodes[at]["label"] for at in shown],
        weights=[round(weights[at], 2) if at in weights else None for at in shown],
        edges=edges[np.ix_(shown, shown)].tolist(),
        heat=(1000 * heat[:, shown][:, :, shown]).round().astype(int).tolist(),
    )
    listed = [
        nodes[at] | {"place": shown.index(at), "weight": weights.get(at)}
        for at in [*weights, *(at for at in shown if at not in weights)]
    ]
    return Entry(row, _nodes(row, listed, segmenter), drawing, len(nodes))


def _worth_drawing(cited: list[int], scores: np.ndarray, reviews: int, heat: np.ndarray) -> list[int]:
    """The cited nodes, the best matches of each kind, and then those that the cited ones attend to most."""
    every = np.arange(len(scores))
    best = [at for kind in np.split(every, [reviews]) for at in kind[:_BEST_MATCHES].tolist() if scores[at]]
    attended = np.argsort(-heat[:, cited].sum((0, 1)), kind="stable").tolist()
    return list(dict.fromkeys([*cited, *best, *attended]))[:_MOST_NODES]


def _nodes(row: Row, nodes: list[Row], segmenter: Segmenter) -> list[Node]:
    parts = [text for node in nodes for text in (node["text"], node["id"] * (node["kind"] == "attribute"))]
    widths = [_OTHER_WIDTH if node["weight"] is None else _CITED_WIDTH for node in nodes for _ in ("text", "key")]
    texts = marked(parts, widths, row["question"], row["answer"] or "", segmenter)
    return [
        Node(node.get("place"), node.get("label", ""), node["kind"], node["id"], text, key, node["weight"])
        for node, text, key in zip(nodes, texts[::2], texts[1::2], strict=True)
    ]

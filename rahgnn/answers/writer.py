"""Writes a row for each graph: the answer, whether to show it, and the evidence."""

import logging
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch

from rahgnn.answer_table import WRITTEN, Reason, Status
from rahgnn.answers.guards import affirms_what_is_denied, objection
from rahgnn.answers.signals import signals_of
from rahgnn.answers.spelling import Page, spell
from rahgnn.evidence.characters import fold
from rahgnn.evidence.words import Segmenter
from rahgnn.graph_table import keep_values, nodes_of, unnest
from rahgnn.model.generated import Generated
from rahgnn.model.system import System, generate
from rahgnn.model_card import ModelCard
from rahgnn.vocabulary import Vocabulary

_BATCH = {"cpu": 32, "cuda": 128}
_MOST_CITED, _LEAST_WEIGHT = 3, 0.1

logger = logging.getLogger(__name__)


class Writer:
    def __init__(self, card: ModelCard, model: System, dtype: torch.dtype) -> None:
        self.card, self.model, self.dtype = card, model, dtype
        self._spellings = model.vocabulary.spellings if isinstance(model.vocabulary, Vocabulary) else {}
        self._segmenter = Segmenter(card.dictionary, card.stop_words)
        self._batch = _BATCH[model.device.type]

    def write(self, graphs: pa.Table) -> pa.Table:
        """GRAPHS -> WRITTEN, in any order."""
        has_nodes = pc.greater(pc.list_value_length(graphs["nodes"]), 0)
        bare, full = graphs.filter(pc.invert(has_nodes)), graphs.filter(has_nodes)
        rows = [self._row(graph, Status.NO_EVIDENCE, Reason.EMPTY_PAGE) for graph in _plain(bare)]
        for batch in batches(full, self._batch):
            rows += self._answer(batch)
        return pa.Table.from_pylist(rows, WRITTEN)

    def _answer(self, graphs: pa.Table) -> list[dict[str, Any]]:
        try:
            generated = generate(self.model, graphs, self.dtype)
            return [self._judged(graph, answer) for graph, answer in zip(_plain(graphs), generated, strict=True)]
        except Exception:  # whatever one graph does to the model must not cost the others their answers
            if len(graphs) > 1:
                half = len(graphs) // 2
                return self._answer(graphs.slice(0, half)) + self._answer(graphs.slice(half))
            logger.exception("The model failed on question %s", graphs["question_id"][0])
            # With no fingerprint the row is never up to date, so the next backfill tries again.
            return [self._row(_plain(graphs)[0], Status.NO_ANSWER, Reason.MODEL_ERROR, fingerprint=0)]

    def _judged(self, graph: dict[str, Any], generated: Generated) -> dict[str, Any]:
        evidence = _citations(graph, generated.drew_on)
        said, nodes, card = generated.said, graph["nodes"], self.card
        if said is None:
            return self._row(graph, Status.NO_ANSWER, Reason.ABSTAINED, evidence=evidence)
        words = self._segmenter.words([said])[0] if isinstance(said, str) else said
        if not any(word[0].isalnum() for word in words):
            return self._row(graph, Status.NO_ANSWER, Reason.BLANK, evidence=evidence)
        page = Page(
            [
                graph["question"],
                *(node["text"] for node in nodes),
                *(n["id"] for n in nodes if n["kind"] == "attribute"),
            ]
        )
        answer = said[0].upper() + said[1:] if isinstance(said, str) else spell(said, self._spellings, page)
        cited = fold(evidence[0]["stated"])
        signals = signals_of(generated, words, graph["asked"], fold(graph["question"]), cited)
        confidence = card.calibration.confidence(signals) if card.calibration else 0.0
        doubts = {
            Reason.CONTRADICTS_EVIDENCE: affirms_what_is_denied(words, graph["asked"], cited),
            Reason.UNFINISHED: not generated.finished,
            Reason.UNRELATED_EVIDENCE: not any(node["score"] for node in nodes),
            Reason.UNPROVEN_MODEL: card.threshold is None,
            Reason.BELOW_THRESHOLD: confidence < (card.threshold or 0),
        }
        reason = objection(answer, words, graph["question"], page) or next(filter(doubts.get, doubts), None)
        status = Status.LOW_CONFIDENCE if reason else Status.ANSWERED
        return self._row(
            graph, status, reason, answer=answer, confidence=confidence, evidence=evidence, signals=signals
        )

    def _row(self, graph: dict[str, Any], status: Status, reason: Reason | None, **columns: Any) -> dict[str, Any]:
        made = {"status": status, "reason": reason, "model": self.card.id, "generated_at": datetime.now(UTC)}
        return graph | made | {"confidence": 0.0, "evidence": []} | columns


def batches(graphs: pa.Table, size: int) -> Iterator[pa.Table]:
    """A batch runs on to its last product's end, by half its size at most, since it reads shared reviews once."""
    products, start = graphs["product_id"].to_pylist(), 0
    while start < len(products):
        end = start + size
        while end < min(len(products), start + size * 1.5) and products[end] == products[end - 1]:
            end += 1
        yield graphs[start:end]
        start = end


def _plain(graphs: pa.Table) -> list[dict[str, Any]]:
    asked = keep_values(graphs["lexicon"], unnest(graphs["asked"])[0].to_numpy(zero_copy_only=False))
    rows = graphs.select(["question_id", "product_id", "question", "fingerprint", "related"])
    rows = rows.append_column("asked", asked).to_pylist()
    return [row | {"nodes": nodes} for row, nodes in zip(rows, nodes_of(graphs), strict=True)]


def _citations(graph: dict[str, Any], weights: np.ndarray) -> list[dict[str, Any]]:
    """The nodes that the answer drew on most, and always the best BM25 match, which is node 0."""
    nodes = graph["nodes"]
    first, *others = np.argsort(-weights[: len(nodes)], kind="stable")[:_MOST_CITED].tolist()
    cited = [first, *(node for node in others if weights[node] >= _LEAST_WEIGHT)]
    if graph["related"] and 0 not in cited:
        cited.append(0)
    return [nodes[node] | {"weight": float(weights[node])} for node in cited]

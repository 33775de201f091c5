"""Questions that their page cannot answer. People mostly answer those that it can, so validation has too few."""

from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from rahgnn.evidence.pages import link_pages
from rahgnn.evidence.words import Segmenter
from rahgnn.graph_table import nodes_of
from rahgnn.hashing import stable_hash

DECOY = "\x1fdecoy:"  # before the question's id
_ONE_IN = 8  # questions gives a decoy of each kind

Node = dict[str, Any]


def decoys_of(graphs: pa.Table, answers: dict[str, list[str]], segmenter: Segmenter) -> pa.Table:
    """GRAPHS of two kinds.

    One is a question on its own page, less every node that holds a word which people's answers add to the question.
    The other is a question on another product's page, if that has under half of its content words.
    """
    graphs = graphs.filter(pc.greater(pc.list_value_length(graphs["nodes"]), 0)).sort_by("question_id")
    asked = pl.DataFrame(graphs.select(["question_id", "product_id", "question"]))
    asked = asked.with_row_index().with_columns(kind=stable_hash("question_id", pl.lit(DECOY)) % _ONE_IN)

    def page(row: int) -> list[tuple[Node, set[str]]]:
        (nodes,) = nodes_of(graphs.slice(row, 1))
        return list(zip(nodes, segmenter.content([node["stated"] for node in nodes]), strict=True))

    questions, rows = [], []
    for row, id, product, question, kind in asked.filter(pl.col("kind") < 2).rows():
        wanted, said = segmenter.content([question, " ".join(answers[id])])
        if kind == 0:
            own = page(row)
            kept = [node for node, words in own if not words & (said - wanted)]
            kept = kept if len(kept) < len(own) else []
        else:
            others = asked.filter(pl.col("product_id") != product)["index"]
            other = page(others[row % len(others)]) if len(others) else []
            held = wanted & set().union(*(words for _, words in other))
            kept = [node for node, _ in other if len(held) < len(wanted) / 2]
        if kept:
            questions.append((DECOY + id, DECOY + id, question))
            rows += [(DECOY + id, node["id"], node["kind"], node["text"]) for node in kept]
    if not questions:
        return graphs.slice(0, 0)
    nodes = pl.DataFrame(rows, dict.fromkeys(("product_id", "review_id", "kind", "text"), pl.String), orient="row")
    frames = [
        nodes.filter(kind="review").drop("kind"),
        nodes.filter(kind="attribute").select("product_id", key="review_id", value="text"),
    ]
    return link_pages(
        pl.DataFrame(questions, ["question_id", "product_id", "question"], orient="row"), frames, segmenter
    )

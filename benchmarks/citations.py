"""Whether a model's first citation is what its answer drew on.

python benchmarks/citations.py STORE [--model ID] [--questions 200]

For graphs in the store with two nodes or more, it scores the model's own answer again with the first citation taken
away, and with one other node that the model reads taken away, drawn at random.
"""

import argparse
import json
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import torch

from rahgnn.graph_table import keep_nodes, places, unnest
from rahgnn.hashing import stable_hash
from rahgnn.location import Location
from rahgnn.store import Store
from rahgnn.systems import load


def log_chance(model: Any, example: pa.Table, without: int | None = None) -> float:
    example = keep_nodes(example, places(unnest(example["nodes"])[1]) != without)
    return -float(model(model.collate(example), model.targets(example)))


def drops(model: Any, graph: pa.Table, random: np.random.Generator) -> tuple[float, float]:
    (answer,), (read,) = model.generate(graph), model.nodes_read(model.collate(graph))
    example = graph.append_column("answer" if isinstance(answer.said, str) else "answer_words", pa.array([answer.said]))
    first, whole = int(answer.drew_on.argmax()), log_chance(model, example)
    other = random.choice(read[read != first])
    return whole - log_chance(model, example, first), whole - log_chance(model, example, other)


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store")
    parser.add_argument("--model")
    parser.add_argument("--questions", type=int, default=200)
    given = parser.parse_args()
    store, random = Store(Location.of(given.store)), np.random.default_rng(0)
    parts = store.models.parts(card := store.models.find(given.model))
    model = load(card.architecture, parts.vocabulary(), parts.weights(), torch.device("cpu"))
    answered = pl.read_parquet(f"{store.location}/answers/*.parquet").select("question_id", "product_id")
    some = answered.join(store.graphs.index().filter(pl.col("nodes") > 1), on="question_id", how="semi")
    graphs = store.graphs.find(some.sort(stable_hash("question_id")).head(given.questions)).sort_by("question_id")
    first, other = np.array([drops(model, graphs.slice(row, 1), random) for row in range(len(graphs))]).T
    found = {"first_citation": first.mean(), "another_node": other.mean(), "first_matters_more": (first > other).mean()}
    print(json.dumps({"questions": len(graphs), **{name: round(value, 3) for name, value in found.items()}}))


if __name__ == "__main__":
    main()

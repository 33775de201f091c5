"""The files that an experiment leaves, and the verb that sums up its filled rating sheets."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from rahgnn.errors import UserError
from rahgnn.evaluation import ratings as rating
from rahgnn.evaluation.scoring import Scorer
from rahgnn.experiments.comparison import Comparison
from rahgnn.experiments.sweep import plot, sweep_points
from rahgnn.experiments.tables import PLOT, markdown
from rahgnn.graph_table import nodes_of
from rahgnn.hashing import stable_hash
from rahgnn.location import Location
from rahgnn.pipeline.job import Job
from rahgnn.pipeline.out import exists, write_out
from rahgnn.presets import PRESETS
from rahgnn.store.experiments import Experiment, rating_keys
from rahgnn.store.files import parquet
from rahgnn.store.graphs import Graphs

_SHOWN_NODES, _NODE_CHARACTERS = {"review": 5, "attribute": 10}, 300


def pages_to_rate(graphs: Graphs, questions: pl.DataFrame) -> pl.DataFrame:
    """(question_id, question, evidence) for a sample. All systems get the same evidence, so it tells of none."""
    table = graphs.find(questions.sort(stable_hash("question_id")).head(rating.QUESTIONS))
    evidence = [
        "\n".join(
            node["stated"][:_NODE_CHARACTERS]
            for kind, most in _SHOWN_NODES.items()
            for node in [node for node in nodes if node["kind"] == kind][:most]
        )
        for nodes in nodes_of(table)
    ]
    return pl.DataFrame(table.select(["question_id", "question"])).with_columns(evidence=pl.Series(evidence))


def write_up(
    experiment: Experiment, scorer: Scorer, pages: pl.DataFrame, most_neighbours: int, about: str, out: Location | None
) -> dict[str, Any]:
    """Of all the runs that the experiment has, tonight's and earlier ones."""
    answers = experiment.answers()
    comparison = Comparison(answers, scorer)
    sweep = sweep_points(comparison.runs, most_neighbours)
    named = answers.filter(pl.col("system").is_in(list(PRESETS)), pl.col("seed") == pl.col("seed").min().over("system"))
    items = rating.with_items(named.join(pages, on="question_id"), experiment.key)
    experiment.keep_rating_key(items)
    frames = {
        "runs": comparison.runs,
        "systems": comparison.systems,
        "categories": comparison.categories(list(PRESETS)),
    }
    files = {
        "tables.md": markdown(comparison, sweep, about).encode(),
        **{f"{name}.parquet": parquet(frame.to_arrow()) for name, frame in frames.items() if len(frame)},
        **({PLOT: plot(sweep)} if sweep is not None else {}),
        (sheet := f"sheet-{items.select(stable_hash('item').sum()).item() % 16**6:06x}.xlsx"): rating.sheet(items),
    }
    for name, data in files.items():
        # A sheet that is there already has the same items, and perhaps someone's ratings.
        if name != sheet or not experiment.files.fetch(f"{experiment.folder}/{name}"):
            experiment.files.write(f"{experiment.folder}/{name}", data)
        if out and (name != sheet or not exists(out / name)):
            write_out(out / name, data)
    return {
        "out": str(out or experiment.files.location / experiment.folder),
        "files": list(files),
        "systems": comparison.systems.filter(pl.col("system").is_in(list(PRESETS))).to_dicts(),
    }


def ratings(job: Job, sheets: Sequence[str]) -> dict[str, Any]:
    if not (keys := rating_keys(job.store.files)):
        raise UserError(f"The store {job.store.location} has written no rating sheet. `rahgnn experiment` writes one.")
    return {"ratings": rating.summary([Location.of(sheet) for sheet in sheets], pl.concat(keys)).to_dicts()}

"""Scores a model on a split."""

from typing import Any

import polars as pl
import pyarrow as pa

from rahgnn.answer_table import ANSWERS
from rahgnn.errors import UserError
from rahgnn.evaluation.metrics import corpus_scores
from rahgnn.evidence.words import Segmenter
from rahgnn.location import Location
from rahgnn.model_card import ModelCard
from rahgnn.pipeline.inference import answer
from rahgnn.pipeline.job import Job
from rahgnn.pipeline.out import write_out
from rahgnn.pipeline.prepare import update_graphs
from rahgnn.store.files import parquet
from rahgnn.store.models import Parts


def answer_beside_people(job: Job, graphs: pl.DataFrame, card: ModelCard, parts: Parts) -> pl.DataFrame:
    """The model's rows for graphs(question_id, file, group, answers), with their other columns."""
    rows = pl.DataFrame(pa.concat_tables(answer(job, graphs, card, parts, "Scoring")))
    return rows.join(graphs.drop(set(rows.columns) - {"question_id"}, strict=False), on="question_id").sort(
        "question_id"
    )


def scores(rows: pl.DataFrame) -> dict[str, float]:
    return corpus_scores(rows["answer"].to_list(), rows["answers"].to_list())


def evaluate(job: Job, model: str | None, split: str, out: str | None) -> dict[str, Any]:
    with job.recorded("evaluate") as result:
        (questions, tally), card = job.questions(), job.store.models.find(model)
        if split not in questions["split"]:
            raise UserError(f"The corpus has no answered question in the {split} split. Choose another --split.")
        with job.hold_store("evaluate"):
            segmenter = Segmenter(card.dictionary, card.stop_words)
            graphs = update_graphs(job, questions, tally, segmenter, job.store.graphs).graphs.filter(split=split)
            rows = answer_beside_people(job, graphs, card, job.store.models.parts(card))
        result |= {"model": card.id, "split": split, "questions": len(rows), **scores(rows)}
        if out:
            write_out(Location.of(out), parquet(rows.select(ANSWERS.names).to_arrow().cast(ANSWERS)))
    return result

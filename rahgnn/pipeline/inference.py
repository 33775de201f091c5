"""Batch inference: a pool of actors that each load the model once, and read their graphs from the store."""

from collections.abc import Callable, Iterator
from functools import partial

import polars as pl
import pyarrow as pa

from rahgnn.model_card import ModelCard
from rahgnn.pipeline.job import Job
from rahgnn.store.graphs import GROUP_ROWS, Graphs
from rahgnn.store.models import Parts

Task = list[tuple[str, int, list[str]]]  # file, row group and questions
_LEAST_QUESTIONS = 16


def load_writer(card: ModelCard, parts: Parts, threads: int | None = None) -> Callable[[pa.Table], pa.Table]:
    """GRAPHS -> WRITTEN, in this process."""
    from rahgnn.answers.writer import Writer  # a backfill's driver does not import torch
    from rahgnn.model.device import for_inference, take_device
    from rahgnn.systems import load

    model = load(card.architecture, parts.vocabulary(), parts.weights(), take_device(threads))
    return Writer(card, model, for_inference(model)).write


def _start(graphs: Graphs, card: ModelCard, parts: Parts, threads: int) -> Callable[[Task], pa.Table]:
    write = load_writer(card, parts, threads)
    return lambda task: write(pa.concat_tables(graphs.read(file, questions, group) for file, group, questions in task))


def _tasks(wanted: pl.DataFrame, workers: int) -> Iterator[Task]:
    """Runs of stored rows, so that a product's questions stay together. They shrink, so that workers end together."""
    left = wanted.select("file", "row", "group", "question_id").sort("file", "row")
    while len(left):
        size = min(GROUP_ROWS, max(_LEAST_QUESTIONS, len(left) // (4 * workers)))
        yield left[:size].group_by("file", "group", maintain_order=True).agg("question_id").rows()
        left = left[size:]


def answer(job: Job, wanted: pl.DataFrame, card: ModelCard, parts: Parts, stage: str) -> Iterator[pa.Table]:
    """WRITTEN for the graphs wanted(question_id, file, row, group), as they come."""
    if wanted.is_empty():
        return
    crew = job.cluster.inference(-(-len(wanted) // _LEAST_QUESTIONS))
    tasks = list(_tasks(wanted, crew.workers))
    from rahgnn.pipeline.tasks import pooled

    with job.progress.stage(stage, len(wanted)) as advance:
        for drafts in pooled(job.cluster, crew, partial(_start, job.store.graphs, card, parts, crew.threads), tasks):
            advance(len(drafts))
            yield drafts

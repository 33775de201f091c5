"""Batch inference: a pool of actors that each load the model once, and read their graphs from the store."""

from collections.abc import Callable, Iterator
from functools import partial

import polars as pl
import pyarrow as pa

from rahgnn.model_card import ModelCard
from rahgnn.pipeline.job import Job
from rahgnn.store.graphs import GROUP_ROWS, Graphs
from rahgnn.store.models import Parts

Task = list[tuple[str, list[str], int]]  # file, questions and row group


def load_writer(card: ModelCard, parts: Parts, threads: int | None = None) -> Callable[[pa.Table], pa.Table]:
    """GRAPHS -> WRITTEN, in this process."""
    from rahgnn.answers.writer import Writer  # a backfill's driver does not import torch
    from rahgnn.model.device import for_inference, take_device
    from rahgnn.systems import load

    model = load(card.architecture, parts.vocabulary(), parts.weights(), take_device(threads))
    return Writer(card, model, for_inference(model)).write


def _start(graphs: Graphs, card: ModelCard, parts: Parts, threads: int) -> Callable[[Task], pa.Table]:
    write = load_writer(card, parts, threads)
    return lambda task: write(pa.concat_tables(graphs.read(*group) for group in task))


def _tasks(wanted: pl.DataFrame) -> list[Task]:
    """Row groups with few wanted questions are joined, so that batches are full on a quiet night too."""
    tasks: list[Task] = []
    size = GROUP_ROWS
    for file, group, questions in wanted.group_by("file", "group").agg("question_id").sort("file", "group").rows():
        if size + len(questions) > GROUP_ROWS:
            tasks.append([])
            size = 0
        tasks[-1].append((file, questions, group))
        size += len(questions)
    return sorted(tasks, key=lambda task: -sum(len(group[1]) for group in task))  # small ones even out the end


def answer(job: Job, wanted: pl.DataFrame, card: ModelCard, parts: Parts, stage: str) -> Iterator[pa.Table]:
    """WRITTEN for the graphs wanted(question_id, file, group), as they come."""
    if not (tasks := _tasks(wanted)):
        return
    crew = job.cluster.inference(len(tasks))
    from rahgnn.pipeline.tasks import pooled

    with job.progress.stage(stage, len(wanted)) as advance:
        for drafts in pooled(job.cluster, crew, partial(_start, job.store.graphs, card, parts, crew.threads), tasks):
            advance(len(drafts))
            yield drafts

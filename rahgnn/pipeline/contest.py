"""Trains and runs an experiment's systems side by side, each in one actor."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl
import pyarrow as pa

from rahgnn.answer_table import Reason
from rahgnn.errors import RunError
from rahgnn.evidence.words import Segmenter
from rahgnn.pipeline.fit import Plan, followed, keep_untrained
from rahgnn.pipeline.inference import load_writer
from rahgnn.pipeline.job import Job
from rahgnn.pipeline.train import card_of
from rahgnn.store.experiments import Experiment
from rahgnn.store.files import in_threads
from rahgnn.store.graphs import GROUP_ROWS, Graphs
from rahgnn.store.training import TrainingRun


@dataclass(frozen=True)
class Entry:
    """One system with one seed."""

    experiment: Experiment
    name: str
    system: str
    plan: Plan
    source: TrainingRun
    """Where the vocabulary is, and any pretrained weights."""
    graphs: Graphs
    segmenter: Segmenter


def _trained(entry: Entry) -> dict:
    from rahgnn.model.device import take_device  # only workers import torch
    from rahgnn.pipeline.train_worker import train_here

    plan, run = entry.plan, entry.plan.run
    if not run.note("outcome"):
        run.parts.write_vocabulary(entry.source.parts.vocabulary())
        if start := entry.source.start():
            run.write_start(start)
        if plan.schedule.steps:
            train_here(plan, take_device(plan.threads))
        else:
            keep_untrained(run)
    return run.note("outcome")


def _compete(entry: Entry) -> None:
    outcome, plan, files = _trained(entry), entry.plan, entry.graphs.files
    diverged, done = "error" in outcome, plan.schedule.steps
    write = None if diverged else load_writer(card_of(entry.system, entry.name, plan, entry.segmenter), plan.run.parts)
    answers = []
    for table in map(files.read_table, files.names(entry.graphs.folder)):
        for at in range(0, len(table), GROUP_ROWS):
            some = table.slice(at, GROUP_ROWS)
            rows = write(some) if write else some.append_column("answer", pa.nulls(len(some), pa.string()))
            if write and Reason.MODEL_ERROR in rows["reason"].to_pylist():  # or that would be kept as a finding
                raise RunError(f"{entry.name} failed on some questions. See the workers' logs, and run it again.")
            answers.append(pl.DataFrame(rows.select(["question_id", "answer"])))
            plan.run.write_note("progress", {"steps": (done := done + len(some))})
    about = {
        "system": pl.lit(entry.system),
        "seed": pl.lit(plan.seed, pl.Int64),
        **{name: pl.lit(outcome[name], pl.Int64) for name in ("parameters", "steps")},
        "seconds": pl.lit(outcome["training_seconds"], pl.Float64),
        "diverged": pl.lit(diverged),
    }
    entry.experiment.add(entry.name, pl.concat(answers).with_columns(**about))
    plan.run.clear(keep="progress")


def _start() -> Callable[[Entry], None]:
    return _compete


def run_all(job: Job, entries: list[Entry], questions: int) -> None:
    """Progress counts each step and each answer."""
    from rahgnn.pipeline.tasks import pooled

    crew = job.cluster.side_by_side(len(entries), job.config.workers)
    with job.progress.stage("Training systems", sum(one.plan.schedule.steps + questions for one in entries)) as advance:
        followed(
            lambda: list(pooled(job.cluster, crew, _start, entries, long=True)),
            lambda: sum(in_threads(lambda one: one.plan.run.steps_done(), entries)),
            advance,
        )

"""Runs the workers on Ray Train, and follows them through the store."""

import logging
import tempfile
from collections.abc import Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import partial
from threading import Thread
from typing import Any

from rahgnn.errors import RunError
from rahgnn.pipeline.capacity import Crew
from rahgnn.pipeline.snapshot import Examples
from rahgnn.presets import Preset
from rahgnn.progress import Progress
from rahgnn.schedule import Schedule
from rahgnn.store.training import TrainingRun

_RESTARTS = 3  # after a lost worker; each goes on from the last checkpoint


@dataclass(frozen=True)
class Plan:
    run: TrainingRun
    preset: Preset
    examples: Examples
    schedule: Schedule
    seed: int
    threads: int


def _work(plan: Plan) -> None:
    from rahgnn.pipeline.train_worker import train_on_worker  # only workers import torch

    train_on_worker(plan)


def fit(plan: Plan, crew: Crew, progress: Progress) -> dict[str, Any]:
    """Leaves the best weights in the run's folder, and returns its history."""
    from ray.train import FailureConfig, RunConfig, ScalingConfig
    from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer

    from rahgnn.pipeline.tasks import watched

    logging.getLogger("ray.train").setLevel(logging.CRITICAL)
    resources = {"CPU": crew.cpus, "GPU": crew.gpus} if crew.gpus else {"CPU": crew.cpus}
    scaling = ScalingConfig(
        num_workers=crew.workers,
        use_gpu=bool(crew.gpus),
        resources_per_worker=resources,
        placement_strategy="PACK" if crew.gpus else "SPREAD",
    )
    ended: Future[object] = Future()

    def run(scratch: str) -> None:
        # Checkpoints go to the store by way of `TrainingRun`, so Ray Train keeps only its own notes in `scratch`.
        settings = RunConfig(storage_path=scratch, failure_config=FailureConfig(max_failures=_RESTARTS))
        try:
            ended.set_result(
                DataParallelTrainer(partial(_work, plan), scaling_config=scaling, run_config=settings).fit()
            )
        except BaseException as error:
            ended.set_exception(error)

    def steps_gained() -> Iterator[int]:
        known = 0
        while not wait([ended], timeout=1).done:
            if (steps := (plan.run.note("progress") or {"steps": 0})["steps"]) != known:
                yield steps - known
                known = steps

    with tempfile.TemporaryDirectory() as scratch, progress.stage("Training", plan.schedule.steps) as advance:
        Thread(target=run, args=[scratch], daemon=True).start()
        for gained in watched(steps_gained()):
            advance(gained)
    if error := ended.exception():
        last = str(error).strip().splitlines()[-1]
        raise RunError(f"Training failed {_RESTARTS + 1} times, last with: {last} Run it again to resume.") from error
    outcome = plan.run.note("outcome")
    if "error" in outcome:
        plan.run.clear()
        raise RunError(outcome["error"])
    return outcome

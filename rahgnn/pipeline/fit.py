"""Runs the workers on Ray Train, and follows them through the store."""

import logging
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import partial
from threading import Thread
from typing import Any

import safetensors.numpy

from rahgnn.errors import RunError
from rahgnn.pipeline.capacity import Crew
from rahgnn.pipeline.snapshot import Examples
from rahgnn.presets import Preset
from rahgnn.progress import Advance, Progress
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


def followed(work: Callable[[], object], count: Callable[[], int], advance: Advance) -> None:
    """Does long work in a thread, and gives up on it if the count of what is done stands still for too long."""
    from rahgnn.pipeline.tasks import watched

    ended: Future[object] = Future()

    def run() -> None:
        try:
            ended.set_result(work())
        except BaseException as error:
            ended.set_exception(error)

    def gains() -> Iterator[int]:
        known = 0
        while not wait([ended], timeout=1).done:
            if (done := count()) > known:
                yield done - known
                known = done

    Thread(target=run, daemon=True).start()
    for gained in watched(gains()):
        advance(gained)
    ended.result()


def keep_untrained(run: TrainingRun) -> None:
    """For a system with nothing to learn."""
    run.parts.write_weights(safetensors.numpy.save({}))
    zeros = dict.fromkeys(("steps", "training_seconds", "resumed_from", "parameters"), 0)
    run.write_note("outcome", {**zeros, "validations": [], "device": "cpu"})


def _on_ray_train(plan: Plan, crew: Crew, scratch: str) -> None:
    from ray.train import FailureConfig, RunConfig, ScalingConfig
    from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer

    logging.getLogger("ray.train").setLevel(logging.CRITICAL)
    scaling = ScalingConfig(
        num_workers=crew.workers,
        use_gpu=bool(crew.gpus),
        resources_per_worker={"CPU": crew.cpus, "GPU": crew.gpus} if crew.gpus else {"CPU": crew.cpus},
        placement_strategy="PACK" if crew.gpus else "SPREAD",
    )
    # Checkpoints go to the store by way of `TrainingRun`, so Ray Train keeps only its own notes in `scratch`.
    settings = RunConfig(storage_path=scratch, failure_config=FailureConfig(max_failures=_RESTARTS))
    try:
        DataParallelTrainer(partial(_work, plan), scaling_config=scaling, run_config=settings).fit()
    except Exception as error:
        last = str(error).strip().splitlines()[-1]
        raise RunError(f"Training failed {_RESTARTS + 1} times, last with: {last} Run it again to resume.") from error


def fit(plan: Plan, crew: Crew, progress: Progress) -> dict[str, Any]:
    """Leaves the best weights in the run's folder, and returns its history."""
    if plan.schedule.steps:
        with tempfile.TemporaryDirectory() as scratch, progress.stage("Training", plan.schedule.steps) as advance:
            followed(partial(_on_ray_train, plan, crew, scratch), plan.run.steps_done, advance)
    else:
        keep_untrained(plan.run)
    outcome = plan.run.note("outcome")
    if "error" in outcome:
        plan.run.clear()
        raise RunError(outcome["error"])
    return outcome

"""What each Ray Train worker runs."""

import socket
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict
from datetime import timedelta

import pyarrow as pa
import ray
import ray.train
import torch
from ray.train.collective import broadcast_from_rank_zero
from torch import distributed

from rahgnn.model.device import fastest_dtype, take_device
from rahgnn.model.examples import steps_from
from rahgnn.model.training import Diverged, Training
from rahgnn.pipeline.fit import Plan
from rahgnn.systems import load

_CHECKPOINT_SECONDS, _PROGRESS_SECONDS = 300, 2
_EXCHANGE_TIMEOUT = timedelta(minutes=10)


def _join_others(device: torch.device) -> None:
    """In place of Ray's torch backend, whose meeting point listens on every interface, and which takes a GPU
    resource as proof of CUDA."""
    context = ray.train.get_context()
    rank, workers = context.get_world_rank(), context.get_world_size()
    if workers == 1:
        return
    listener = socket.create_server((ray.util.get_node_ip_address(), 0)) if rank == 0 else None
    host, port = broadcast_from_rank_zero(listener and listener.getsockname()[:2])  # type: ignore[misc]
    meeting = distributed.TCPStore(
        host, port, workers, rank == 0, _EXCHANGE_TIMEOUT, master_listen_fd=listener.detach() if listener else None
    )
    backend = "nccl" if device.type == "cuda" else "gloo"
    distributed.init_process_group(backend, store=meeting, rank=rank, world_size=workers, timeout=_EXCHANGE_TIMEOUT)


def _every(seconds: float) -> Callable[[], bool]:
    last = time.monotonic()

    def due() -> bool:
        nonlocal last
        if passed := time.monotonic() - last > seconds:
            last = time.monotonic()
        return passed

    return due


def train_here(plan: Plan, device: torch.device) -> None:
    """Leaves the weights and a note of the outcome in the run's folder."""
    run = plan.run
    torch.manual_seed(plan.seed)
    model = load(plan.preset.architecture, run.parts.vocabulary(), run.start(), device)
    training = Training(model, plan.preset.recipe, plan.schedule, plan.seed, fastest_dtype(device, model.architecture))
    if checkpoint := run.checkpoint():
        training.restore(checkpoint)
    del checkpoint
    history = training.history
    outcome: dict[str, object] = {
        "resumed_from": history.steps,
        "parameters": sum(value.numel() for value in model.parameters()),
    }
    try:
        _take_steps(plan, training)
        if training.rank == 0:
            run.parts.write_weights(training.best_weights(_validation(plan)))
    except Diverged as error:  # trying again would end the same way
        outcome["error"] = str(error)
    if training.rank == 0:
        run.write_note("outcome", {**asdict(history), **outcome, "device": device.type})


def _validation(plan: Plan) -> Iterator[pa.Table]:
    return map(plan.run.files.read_table, sorted(plan.examples.validation))


def _take_steps(plan: Plan, training: Training) -> None:
    run, history, leads = plan.run, training.history, training.rank == 0
    examples = steps_from(history.steps, plan.examples.train, run.files.read_table, plan.seed)
    checkpoint_due, progress_due = _every(_CHECKPOINT_SECONDS), _every(_PROGRESS_SECONDS)
    began = time.monotonic() - history.training_seconds
    while not training.finished:
        training.step(next(examples))
        if validates := plan.schedule.validates_after(history.steps):
            training.validate(_validation(plan))
        history.training_seconds = round(time.monotonic() - began, 2)
        if leads and validates:
            losses = history.validations[-1]
            run.write_curves(history.steps, "loss", {"train": losses["train_loss"], "validation": losses["loss"]})
        if leads and (validates or checkpoint_due()):
            run.write_checkpoint(training.checkpoint())
        if leads and progress_due():
            run.write_note("progress", {"steps": history.steps})


def train_on_worker(plan: Plan) -> None:
    device = take_device(plan.threads)
    _join_others(device)
    train_here(plan, device)
    if distributed.is_initialized():
        distributed.destroy_process_group()

"""What each Ray Train worker runs."""

import socket
import time
from collections.abc import Callable
from dataclasses import asdict
from datetime import timedelta

import ray
import ray.train
import torch
from ray.train.collective import broadcast_from_rank_zero
from torch import distributed

from rahgnn.model.device import fastest_dtype, take_device
from rahgnn.model.examples import steps_from
from rahgnn.model.generation import load
from rahgnn.model.training import Diverged, Training
from rahgnn.pipeline.fit import Plan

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


def _train(plan: Plan, device: torch.device) -> None:
    run, read = plan.run, plan.run.files.read_table
    torch.manual_seed(plan.seed)
    model = load(plan.preset.architecture, run.parts.vocabulary(), run.start(), device)
    training = Training(model, plan.preset.recipe, plan.schedule, plan.seed, fastest_dtype(device, model.architecture))
    if checkpoint := run.checkpoint():
        training.restore(checkpoint)
    del checkpoint
    history, leads = training.history, training.rank == 0
    resumed_from, examples = history.steps, steps_from(history.steps, plan.examples.train, read, plan.seed)
    checkpoint_due, progress_due = _every(_CHECKPOINT_SECONDS), _every(_PROGRESS_SECONDS)
    while not training.finished:
        training.step(next(examples))
        if validates := plan.schedule.validates_after(history.steps):
            training.validate(map(read, sorted(plan.examples.validation)))
        if leads and validates:
            losses = history.validations[-1]
            run.write_curves(history.steps, "loss", {"train": losses["train_loss"], "validation": losses["loss"]})
        if leads and (validates or checkpoint_due()):
            run.write_checkpoint(training.checkpoint())
        if leads and progress_due():
            run.write_note("progress", {"steps": history.steps})
    if leads:
        run.parts.write_weights(training.best_weights())
        run.write_note("outcome", {**asdict(history), "resumed_from": resumed_from, "device": device.type})


def train_on_worker(plan: Plan) -> None:
    device = take_device(plan.threads)
    _join_others(device)
    try:
        _train(plan, device)
    except Diverged as error:  # trying again would end the same way
        plan.run.write_note("outcome", {"error": str(error)})
    if distributed.is_initialized():
        distributed.destroy_process_group()

"""One data-parallel worker's training: steps, validation, early stopping and checkpoints."""

import json
import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field

import numpy as np
import pyarrow as pa
import safetensors.torch
import torch
from torch import Tensor, distributed, nn

from rahgnn.model.device import autocast
from rahgnn.model.examples import in_batches
from rahgnn.model.grids import IGNORED, sent
from rahgnn.model.system import System
from rahgnn.model.weights import save_weights
from rahgnn.presets import Recipe
from rahgnn.schedule import Schedule

_CLEAR_GAIN = 0.005  # in loss a word


class Diverged(ArithmeticError):
    pass


@dataclass
class History:
    steps: int = 0
    training_seconds: float = 0
    validations: list[dict[str, float]] = field(default_factory=list)  # step, train_loss, loss

    @property
    def since_best(self) -> int:
        """Validations since the last that was clearly better than all before it."""
        losses = [entry["loss"] for entry in self.validations]
        gains = [at for at, loss in enumerate(losses) if loss < min(losses[:at], default=math.inf) - _CLEAR_GAIN]
        return len(losses) - 1 - gains[-1] if gains else 0

    @property
    def can_gain(self) -> bool:
        return all(entry["loss"] > _CLEAR_GAIN for entry in self.validations)


class Training:
    """Every worker is given all of a step's examples, and takes its share of them."""

    def __init__(self, model: System, recipe: Recipe, schedule: Schedule, seed: int, dtype: torch.dtype) -> None:
        self.model, self.recipe, self.schedule, self.seed, self.dtype = model, recipe, schedule, seed, dtype
        self.device = model.device
        shared = distributed.is_initialized()
        self.rank, self.workers = (distributed.get_rank(), distributed.get_world_size()) if shared else (0, 1)
        self._parallel = nn.parallel.DistributedDataParallel(model, gradient_as_bucket_view=True) if shared else model
        self._learnt = {name: value for name, value in model.named_parameters() if value.requires_grad}
        learnt = list(self._learnt.values())
        self._optimiser = (
            torch.optim.AdamW(learnt, betas=(0.9, 0.98), fused=True)
            if recipe.optimiser == "adamw"
            else torch.optim.Adagrad(learnt, initial_accumulator_value=0.1, fused=self.device.type == "cpu")
        )
        self._scaler = torch.GradScaler(self.device.type, enabled=dtype == torch.float16)
        self._recent = torch.zeros(2, device=self.device)  # this worker's loss and steps since the last validation
        self.history = History()
        self.best: dict[str, Tensor] = {}

    @property
    def finished(self) -> bool:
        history = self.history
        return (
            history.steps >= self.schedule.steps or history.since_best >= self.recipe.patience or not history.can_gain
        )

    def backward(self, examples: pa.Table) -> Tensor:
        """Leaves on every worker the gradient of the mean loss a word, over all the examples."""
        answers, rows = self.model.targets(examples), np.arange(self.rank, len(examples), self.workers)
        share = self.workers / int((answers != IGNORED).sum())  # the exchange takes a mean
        batch, answers = self.model.collate(examples.take(rows)), answers[rows]
        self._optimiser.zero_grad()
        with autocast(self.device, self.dtype):
            loss = self._parallel.train()(batch.to(self.device), sent(answers, self.device)) * share
        self._scaler.scale(loss).backward()
        return loss.detach()

    def step(self, examples: pa.Table) -> None:
        torch.manual_seed(np.random.SeedSequence([self.seed, self.history.steps, self.rank]).generate_state(1).item())
        self._recent[0] += self.backward(examples)
        self._recent[1] += 1
        self._scaler.unscale_(self._optimiser)
        for parameters in self.model.clipped_together():
            nn.utils.clip_grad_norm_(parameters, self.recipe.clip)
        self._optimiser.param_groups[0]["lr"] = self.recipe.rate * self.schedule.rate_share(self.history.steps)
        self._scaler.step(self._optimiser)
        self._scaler.update()
        self.model.after_step()
        self.history.steps += 1

    @torch.no_grad()
    def validate(self, tables: Iterable[pa.Table]) -> None:
        """Records the mean loss a word, and keeps the weights if it is the best so far."""
        sums = torch.cat([torch.zeros_like(self._recent), self._recent])
        with autocast(self.device, self.dtype):
            for number, examples in enumerate(in_batches(tables)):
                if number % self.workers == self.rank:
                    batch, answers = (
                        self.model.collate(examples).to(self.device),
                        self.model.targets(examples).to(self.device),
                    )
                    sums[:2] += torch.stack([self.model.eval()(batch, answers), (answers != IGNORED).sum()])
        if self.workers > 1:
            distributed.all_reduce(sums)
        loss, train_loss = (sums[::2] / sums[1::2].clamp(min=1)).tolist()
        if not math.isfinite(loss):
            raise Diverged(
                f"Training diverged by step {self.history.steps}, and no model was kept. Try another --seed."
            )
        self._recent.zero_()
        self.history.validations.append({"step": self.history.steps, "train_loss": train_loss, "loss": loss})
        if loss == min(entry["loss"] for entry in self.history.validations):
            self.best = {name: value.to("cpu", copy=True) for name, value in self._learnt.items()}

    def best_weights(self, validation: Iterable[pa.Table]) -> bytes:
        """All of the model's. Training cannot go on after this."""
        self.model.load_state_dict(self.best, strict=False)
        with torch.no_grad(), autocast(self.device, self.dtype):
            self.model.eval().conclude(in_batches(validation))
        return save_weights(self.model)

    def checkpoint(self) -> bytes:
        groups = {"now": self._learnt, "best": self.best, **self._optimiser.state_dict()["state"]}
        tensors = {f"{group}/{name}": value for group, held in groups.items() for name, value in held.items()}
        notes = json.dumps({"history": asdict(self.history), "scaler": self._scaler.state_dict()}).encode()
        return safetensors.torch.save({**tensors, "notes/json": torch.frombuffer(bytearray(notes), dtype=torch.uint8)})

    def restore(self, checkpoint: bytes) -> None:
        groups: dict[str, dict[str, Tensor]] = {}
        for key, value in safetensors.torch.load(checkpoint).items():
            group, name = key.split("/")
            groups.setdefault(group, {})[name] = value
        notes = json.loads(groups.pop("notes")["json"].numpy().tobytes())
        self.history, self.best = History(**notes["history"]), groups.pop("best", {})
        self.model.load_state_dict(groups.pop("now"), strict=False)
        self._scaler.load_state_dict(notes["scaler"])
        state = {int(parameter): held for parameter, held in groups.items()}
        self._optimiser.load_state_dict({**self._optimiser.state_dict(), "state": state})

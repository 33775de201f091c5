"""`training/`: the one run that is under way or was cut off. It has its own copy of the examples, so that nights
can go on changing the graphs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from rahgnn.store.files import Files, parquet
from rahgnn.store.graphs import Graphs
from rahgnn.store.models import Parts


@dataclass(frozen=True)
class TrainingRun:
    """`key` stands for the settings and the data. A run with the same key resumes."""

    files: Files
    key: str
    home: str = "training"

    def name(self, name: str) -> str:
        return f"{self.home}/{self.key}/{name}"

    @property
    def parts(self) -> Parts:
        return Parts(self.files, f"{self.home}/{self.key}")

    def graphs(self, name: str) -> Graphs:
        return Graphs(self.files, self.name(name))

    def write_examples(self, split: str, shard: str, examples: pa.Table) -> str:
        name = self.name(f"{split}/{shard}")
        self.files.write(name, parquet(examples))
        return name

    def note(self, name: str) -> Any:
        return self.files.read_json(self.name(f"{name}.json"))

    def write_note(self, name: str, value: object) -> None:
        self.files.write_json(self.name(f"{name}.json"), value)

    def steps_done(self) -> int:
        return (self.note("progress") or {"steps": 0})["steps"]

    def _fetch(self, name: str) -> bytes | None:
        found = self.files.fetch(self.name(name))
        return found.data if found else None

    def start(self) -> bytes | None:
        """The pretrained weights that the run starts from, so that no worker needs a hub."""
        return self._fetch("start.safetensors")

    def write_start(self, weights: bytes) -> None:
        self.files.write(self.name("start.safetensors"), weights)

    def checkpoint(self) -> bytes | None:
        return self._fetch("checkpoint.safetensors")

    def write_checkpoint(self, checkpoint: bytes) -> None:
        self.files.write(self.name("checkpoint.safetensors"), checkpoint)

    @property
    def curves(self) -> str:
        """The run's folder for TensorBoard. It outlasts the run."""
        return f"tensorboard/{self.key}"

    def write_curves(self, step: int, group: str, scalars: Mapping[str, float]) -> None:
        """A file for each call: S3 cannot append, and a resumed run then replaces the points that it repeats."""
        from rahgnn.store.events import event_file  # tensorboardX is slow to import

        data = event_file(step, {f"{group}/{name}": value for name, value in scalars.items()})
        self.files.write(f"{self.curves}/events.out.tfevents.{step:09}.{group}", data)

    def clear_others(self) -> None:
        self.files.clear(self.home, keep=lambda name: name.startswith(self.name("")))

    def clear(self, keep: str | None = None) -> None:
        """All but the note of that name."""
        self.files.delete(self.name("examples.json"))  # first, so that what a crash leaves is not taken as whole
        self.files.clear(f"{self.home}/{self.key}", keep=lambda name: name == self.name(f"{keep}.json"))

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

    def name(self, name: str) -> str:
        return f"training/{self.key}/{name}"

    @property
    def parts(self) -> Parts:
        return Parts(self.files, f"training/{self.key}")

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

    def start(self) -> bytes | None:
        """The pretrained weights that the run starts from, so that no worker needs a hub."""
        found = self.files.fetch(self.name("start.safetensors"))
        return found.data if found else None

    def write_start(self, weights: bytes) -> None:
        self.files.write(self.name("start.safetensors"), weights)

    def checkpoint(self) -> bytes | None:
        found = self.files.fetch(self.name("checkpoint.safetensors"))
        return found.data if found else None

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
        self.files.clear("training", keep=lambda name: name.startswith(self.name("")))

    def clear(self) -> None:
        self.files.delete(self.name("examples.json"))  # first, so that what a crash leaves is not taken as whole
        self.files.clear(f"training/{self.key}")

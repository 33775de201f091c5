"""What a cluster has or can grow to, and how training and inference fit on it.

Ray waits for ever for resources that cannot be had, so every request is checked against this first.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from rahgnn.errors import UserError

_MOST_DEFAULT_WORKERS = 8  # a step is 32 examples, so more workers would mostly wait for one another
# Training takes just over half of a GPU: two workers never share one, and a backfill still fits beside them.
_TRAINING_GPU, _INFERENCE_GPU = 0.51, 0.49


class Machine(NamedTuple):
    cpus: float
    gpus: float
    node_id: str | None = None  # None if it is yet to be started


class Crew(NamedTuple):
    """Some identical workers: what each reserves, and the threads that it runs."""

    workers: int
    cpus: float
    gpus: float
    threads: int


@dataclass(frozen=True)
class Capacity:
    machines: tuple[Machine, ...]

    @classmethod
    def of(cls, nodes: list[dict[str, Any]], launcher: dict[str, Any]) -> Self:
        """From `ray.nodes()` and the config of `ray up`, which alone shows node types that have scaled to zero."""

        def machine(resources: dict[str, float], node_id: str | None = None) -> Machine:
            return Machine(resources.get("CPU", 0), resources.get("GPU", 0), node_id)

        up = [machine(node["Resources"], node["NodeID"]) for node in nodes if node["Alive"]]
        possible = []
        for name, kind in launcher.get("available_node_types", {}).items():
            if name != launcher.get("head_node_type") and any(size := machine(kind.get("resources", {}))):
                running = sum(other[:2] == size[:2] for other in up)
                limits = [part["max_workers"] for part in (kind, launcher) if "max_workers" in part]
                possible += [size] * (min(limits, default=0) - running)
        return cls((*up, *possible))

    @property
    def cpus(self) -> int:
        return int(sum(machine.cpus for machine in self.machines))

    @property
    def gpus(self) -> int:
        return int(sum(machine.gpus for machine in self.machines))

    def kept_from_evidence(self) -> list[str]:
        """The GPU nodes, if there are others to do the work."""
        if not any(machine.cpus and not machine.gpus for machine in self.machines):
            return []
        return [machine.node_id for machine in self.machines if machine.gpus and machine.node_id]

    def training(self, workers: int | None) -> Crew:
        """By default a worker for each GPU, or else for each machine."""
        most, unit = (self.gpus, "GPU") if self.gpus else (self.cpus, "CPU")
        if (workers or 1) > most:
            raise UserError(
                f"--workers {workers} needs {workers} {unit}s, and the cluster can have {most}. Ask for fewer workers."
            )
        if self.gpus:
            return Crew(workers or min(self.gpus, _MOST_DEFAULT_WORKERS), 0, _TRAINING_GPU, 2)
        cores = [int(machine.cpus) for machine in self.machines if machine.cpus >= 1]
        workers = workers or min(len(cores), _MOST_DEFAULT_WORKERS)
        threads = max(1, min(cores) // math.ceil(workers / len(cores)))
        # Half of the cores stay unreserved, so that a long run does not keep the night's backfill waiting.
        return Crew(workers, threads / 2, 0, threads)

    def side_by_side(self, runs: int, workers: int | None) -> Crew:
        """An experiment's workers, which each train one system at a time: by default one for each GPU, or else CPU."""
        return self.training(min(runs, workers or self.gpus or self.cpus))

    def inference(self, tasks: int) -> Crew:
        if self.gpus:
            return Crew(min(tasks, 2 * self.gpus), 0, _INFERENCE_GPU, 2)
        return Crew(min(tasks, self.cpus), 1, 0, 1)

"""A chart's axis. Places are percentages, so a chart fits any width while its labels keep their size."""

import math
from dataclasses import dataclass
from typing import Self

_MOST_STEPS = 5


@dataclass(frozen=True)
class Axis:
    ticks: tuple[float, ...]
    pattern: str

    @classmethod
    def up_to(cls, most: float, pattern: str = "{:,g}") -> Self:
        """From zero, in round steps."""
        unit = 10 ** math.floor(math.log10((most or 1) / _MOST_STEPS))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor * _MOST_STEPS >= most)
        return cls(tuple(step * n for n in range(max(1, math.ceil(most / step)) + 1)), pattern)

    def across(self, value: float) -> float:
        return round(100 * value / self.ticks[-1], 2)

    def down(self, value: float) -> float:
        return round(100 - self.across(value), 2)

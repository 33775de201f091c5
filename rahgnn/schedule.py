"""How long a training run lasts, and its learning rate on the way."""

from dataclasses import dataclass
from typing import Self

from rahgnn.presets import STEP_EXAMPLES, Recipe

_FEWEST_BETWEEN, _USUAL_BETWEEN, _MOST_BETWEEN = 10, 30, 2000  # steps between validations


@dataclass(frozen=True)
class Schedule:
    steps: int
    warmup_steps: int
    decay_steps: int
    validate_every: int

    @classmethod
    def of(cls, recipe: Recipe, examples: int, max_steps: int | None) -> Self:
        epoch = -(-examples // STEP_EXAMPLES)
        steps = max(recipe.least_steps, recipe.epochs * epoch)
        steps = min(steps, max_steps or steps)
        decay = min(steps, max(recipe.least_steps, recipe.decay_epochs * epoch))
        # Twice an epoch, but not so often that it takes the time, unless a tiny corpus would be learnt by heart.
        between = max(min(epoch // 2, _MOST_BETWEEN), min(2 * epoch, _USUAL_BETWEEN), _FEWEST_BETWEEN)
        return cls(steps, min(recipe.warmup_steps, steps // 4), decay, between)

    def rate_share(self, step: int) -> float:
        return min(1, (step + 1) / (self.warmup_steps + 1)) * max(0.1, 1 - 0.9 * step / self.decay_steps)

    def validates_after(self, steps: int) -> bool:
        return steps % self.validate_every == 0 or steps == self.steps

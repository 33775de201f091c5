"""What is stored with a model's weights."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from rahgnn.presets import PRECISION, Architecture, Recipe


@dataclass(frozen=True, kw_only=True)
class Cut:
    """What a threshold at `confidence` gives on validation."""

    confidence: float
    shown: float
    """The share of all questions and decoys that are `answered`."""
    right: float
    """The share of those answers that are estimated to be right."""


@dataclass(frozen=True, kw_only=True)
class Calibration:
    bias: float
    weights: tuple[float, ...]
    recall: float = 1.0
    """The share of right answers that are taken to agree with a person's."""

    def confidence(self, signals: Sequence[float]) -> float:
        logit = self.bias + sum(weight * signal for weight, signal in zip(self.weights, signals, strict=True))
        return min(1.0, (1 + math.tanh(logit / 2)) / 2 / self.recall)


@dataclass(frozen=True, kw_only=True)
class ModelCard:
    id: str
    name: str
    trained_at: str
    architecture: Architecture
    recipe: Recipe
    seed: int
    steps: int
    dictionary: tuple[str, ...]
    stop_words: tuple[str, ...]
    validation: dict[str, float] = field(default_factory=dict)
    precision: float = PRECISION
    calibration: Calibration | None = None
    threshold: float | None = None
    """The least confidence of an `answered` row. With none, no row is."""
    unproven: str | None = None
    """Why it has no threshold, and what to do."""
    losses: tuple[dict[str, float], ...] = ()
    """`step`, `train_loss` and `loss` at each validation."""
    quality: tuple[Cut, ...] = ()
    """From the highest confidence down."""

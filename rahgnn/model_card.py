"""What is stored with a model's weights."""

from dataclasses import dataclass, field

from rahgnn.presets import Architecture, Recipe


@dataclass(frozen=True, kw_only=True)
class Cut:
    """What a threshold at `confidence` gives on validation."""

    confidence: float
    shown: float
    """The share of all questions that are `answered`."""
    close: float
    """The share of those answers that are close to a person's."""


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
    threshold: float | None = None
    """The least confidence of an `answered` row. With none, no row is."""
    losses: tuple[dict[str, float], ...] = ()
    """`step`, `train_loss` and `loss` at each validation."""
    quality: tuple[Cut, ...] = ()
    """From the highest confidence down."""

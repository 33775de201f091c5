"""What is stored with a model's weights."""

from dataclasses import dataclass, field

from rahgnn.presets import Architecture, Recipe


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

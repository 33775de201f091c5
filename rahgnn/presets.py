"""The systems that `--model` names: an architecture and the recipe that trains it."""

from dataclasses import dataclass
from typing import Literal

STEP_EXAMPLES = 32  # over all workers
PRECISION = 0.75  # the share of `answered` rows that should agree with a person's answer; more than that are right
BACKBONE, RERANKER = "google/flan-t5-small", "cross-encoder/ms-marco-MiniLM-L6-v2"


@dataclass(frozen=True, kw_only=True)
class Architecture:
    """The defaults are the paper's (§5.3)."""

    vocabulary: int = 30_000
    embedding: int = 256
    hidden: int = 512
    layers: int = 3
    value_rank: int = 512
    """The rank of the bilinear product of an attribute's key and value."""
    answer_words: int = 30
    beam: int = 4
    pretrained: bool = False
    """Whether a pretrained backbone encodes and decodes. The widths are then its own, and a word is its token."""
    copy: bool = False
    """Whether the decoder can copy words from question and evidence."""
    word_match: bool = False
    """Whether nodes and copying see which of their words are the question's."""
    dropout: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The defaults are the paper's, and its authors' where it is silent."""

    optimiser: Literal["adagrad", "adamw"] = "adagrad"
    rate: float = 0.1
    warmup_steps: int = 0
    decay_epochs: int = 5
    """The rate falls linearly to a tenth over these."""
    epochs: int = 30
    """The most that a run lasts."""
    least_steps: int = 300
    """A small corpus gets at least these steps, both to decay over and in all, unless it stops early."""
    patience: int = 3
    """Validations in a row with no better loss that end the run."""
    clip: float = 2.0
    related_only: bool = True
    """Whether a question with no related review is left out of training."""
    least_products: int = 1
    """A word joins the vocabulary if it is seen with this many products."""


@dataclass(frozen=True)
class Preset:
    architecture: Architecture
    recipe: Recipe


_FINE_TUNING = Recipe(
    optimiser="adamw",
    rate=6e-4,
    warmup_steps=15,
    decay_epochs=2,
    epochs=2,
    least_steps=100,
    clip=1.0,
    related_only=False,
)
PRESETS = {
    "rahgnn": Preset(
        Architecture(answer_words=40, copy=True, word_match=True, dropout=0.3),
        Recipe(
            optimiser="adamw",
            rate=1e-3,
            warmup_steps=30,
            decay_epochs=5,
            epochs=5,
            clip=1.0,
            related_only=False,
            least_products=3,
        ),
    ),
    "rahgnn-paper": Preset(Architecture(), Recipe()),
    "rahgnn-pretrained": Preset(Architecture(pretrained=True, answer_words=48), _FINE_TUNING),
    "rag-pretrained": Preset(Architecture(pretrained=True, answer_words=48, layers=0), _FINE_TUNING),
}

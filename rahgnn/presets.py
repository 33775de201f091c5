"""The systems that `--model` names: an architecture and the recipe that trains it."""

from dataclasses import dataclass, replace
from typing import Literal

STEP_EXAMPLES = 32  # over all workers
PRECISION = 0.75  # the share of `answered` rows that should be right
BACKBONE, RERANKER = "google/flan-t5-small", "cross-encoder/ms-marco-MiniLM-L6-v2"


@dataclass(frozen=True, kw_only=True)
class Architecture:
    """The defaults are the paper's (§5.3)."""

    family: Literal["rahgnn", "paag", "s2sa", "s2sar", "snet", "qs", "rage", "imcp", "bm25", "tfidf"] = "rahgnn"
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
    reviews: bool = True
    attributes: bool = True
    """Whether it reads that kind of node."""
    subgraphs: Literal["integrated", "concatenated", "own"] = "integrated"
    """What becomes of a node's two subgraphs: semantic attention, concatenation, or only that of its own kind."""
    most_edges: int | None = None
    critic: Literal["plain", "clipped", "penalised"] | None = None
    """PAAG's consistency discriminator."""

    @property
    def copies(self) -> bool:
        """By RAHGNN's copier, or the query-based summariser's pointer."""
        return self.copy or self.family == "qs"


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The defaults are the paper's, and its authors' where it is silent."""

    optimiser: Literal["adagrad", "adamw"] = "adagrad"
    rate: float = 0.1
    warmup_steps: int = 0
    decay_epochs: int = 5
    """The rate falls linearly to a tenth over these."""
    epochs: int = 30
    """The most that a run lasts. With none, the system has nothing to learn."""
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


_PAPER = Architecture()
_PAAG = Architecture(family="paag", layers=0)
_ON_REVIEWS = Architecture(layers=0, attributes=False)
_OF_THE_PAPERS = {
    "rahgnn-paper": _PAPER,
    "rag": replace(_PAPER, layers=0),
    "rasg": replace(_PAPER, layers=1, subgraphs="concatenated"),
    "rasig": replace(_PAPER, layers=1),
    "rahgnn-r": replace(_PAPER, attributes=False, subgraphs="own"),
    "rahgnn-a": replace(_PAPER, reviews=False, subgraphs="own"),
    "rahgnn-ra": replace(_PAPER, subgraphs="own"),
    "ragf": _PAAG,
    "ragfd": replace(_PAAG, critic="plain"),
    "ragfwd": replace(_PAAG, critic="clipped"),
    "paag": replace(_PAAG, critic="penalised"),
    "s2sa": replace(_ON_REVIEWS, family="s2sa", reviews=False),
    "s2sar": replace(_ON_REVIEWS, family="s2sar"),
    "snet": replace(_ON_REVIEWS, family="snet"),
    "qs": replace(_ON_REVIEWS, family="qs"),
    "rage": replace(_ON_REVIEWS, family="rage"),
    "imcp": replace(_ON_REVIEWS, family="imcp"),
}
_UNTRAINED = Recipe(epochs=0, least_steps=0)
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
    "rahgnn-pretrained": Preset(Architecture(pretrained=True, answer_words=48), _FINE_TUNING),
    "rag-pretrained": Preset(Architecture(pretrained=True, answer_words=48, layers=0), _FINE_TUNING),
    **{name: Preset(architecture, Recipe()) for name, architecture in _OF_THE_PAPERS.items()},
    "bm25": Preset(replace(_ON_REVIEWS, family="bm25"), _UNTRAINED),
    "tfidf": Preset(replace(_ON_REVIEWS, family="tfidf"), _UNTRAINED),
}

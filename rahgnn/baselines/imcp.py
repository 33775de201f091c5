"""IMCP (Zhang et al., ECML-PKDD 2020): it answers with a review, or abstains by inductive Mondrian conformal tests."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor
from torch.nn import functional as F

from rahgnn.baselines.ranker import Ranker
from rahgnn.graph_table import unnest
from rahgnn.model.batch import Batch, collate
from rahgnn.model.encoder import Reader
from rahgnn.model.generated import Generated, chosen
from rahgnn.model.grids import IGNORED, MASKED, rows_of
from rahgnn.model.system import System
from rahgnn.presets import Architecture
from rahgnn.vocabulary import Vocabulary

EPSILON = 0.2
_LEAST_OVERLAP, _OF_THE_BEST = 0.25, 0.8


def _relevant(reviews: list[list[int]], lexicon: list[str], answer: list[str]) -> list[bool]:
    """Those that hold a quarter of the words of a person's answer, and nearly as many as any other does."""
    said = {word for word in answer if word[0].isalnum()}
    held = [len(said.intersection(map(lexicon.__getitem__, review))) for review in reviews]
    least = max(1, _LEAST_OVERLAP * len(said), _OF_THE_BEST * max(held, default=0))
    return [count >= least for count in held]


def least_rating(relevant: np.ndarray, irrelevant: np.ndarray, epsilon: float) -> float:
    """From the ratings of a calibration set. Both p-values are monotonic in a review's rating, so one line says
    where that of "relevant" is above `epsilon` and that of "irrelevant" is not."""
    plausible = np.append(-np.inf, np.sort(relevant))[int(epsilon * (len(relevant) + 1))]
    implausible = np.append(np.inf, -np.sort(-irrelevant))[int(epsilon * (len(irrelevant) + 1))]
    return float(max(plausible, np.nextafter(np.float32(implausible), np.float32(np.inf))))


class Imcp(System):
    def __init__(self, size: Architecture, vocabulary: Vocabulary) -> None:
        super().__init__(size, vocabulary)
        self.encoder = Reader(size, len(vocabulary.words), ["question", "review"])
        self.ranker = Ranker(size)
        self.least: Tensor
        self.register_buffer("least", torch.tensor(MASKED / 2))

    def collate(self, graphs: pa.Table) -> Batch:
        return collate(graphs, self.vocabulary, self.architecture)

    def targets(self, examples: pa.Table) -> Tensor:
        columns = (examples[name].to_pylist() for name in ("review_words", "lexicon", "answer_words"))
        labels = [label for own in map(_relevant, *columns) for label in own]
        return rows_of(np.array(labels, np.int64), unnest(examples["review_words"])[1], IGNORED)

    def rate(self, batch: Batch) -> Tensor:
        return self.ranker(self.encoder.read(batch), batch)

    def forward(self, batch: Batch, labels: Tensor) -> Tensor:
        ratings = self.rate(batch)
        labels = labels[:, : ratings.shape[1]]  # they are as wide as the whole step's
        return -(F.logsigmoid(torch.where(labels == 1, ratings, -ratings)) * (labels != IGNORED)).sum()

    def conclude(self, validation: Iterable[pa.Table]) -> None:
        pairs = [(self.rate(self.collate(some).to(self.device)).cpu(), self.targets(some)) for some in validation]
        by_class = (torch.cat([ratings[labels == kind] for ratings, labels in pairs]).numpy() for kind in (1, 0))
        self.least.fill_(least_rating(next(by_class), next(by_class), EPSILON))

    def generate(self, graphs: pa.Table) -> list[Generated]:
        ratings, best = self.rate(self.collate(graphs).to(self.device)).max(1)
        kept = (ratings >= self.least).tolist()
        return [
            chosen(nodes[at]["text"].as_py() if keep else None, at, rating)
            for nodes, at, rating, keep in zip(graphs["nodes"], best.tolist(), ratings.tolist(), kept, strict=True)
        ]

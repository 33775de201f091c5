"""Word vectors that belong to no system, and the three embedding metrics (Liu et al., 2016)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.linalg import svds

from rahgnn.evidence.words import Segmenter, is_word

METRICS = ("average", "greedy", "extrema")
_WIDTH = 100


@dataclass(frozen=True)
class Vectors:
    rows: dict[str, int]
    table: np.ndarray

    @classmethod
    def of(cls, texts: pl.Series, segmenter: Segmenter) -> Self:
        """Latent semantic analysis: the leading singular vectors of the texts' TF-IDF matrix."""
        counts = segmenter.table(texts).filter(is_word(pl.col("word"))).group_by("text", "word").len()
        words = counts["word"].unique().sort()
        rarity = ((len(texts) + 1) / pl.len().over("word")).log()
        weights, columns = counts.select(pl.col("len").log1p() * rarity, pl.col("word").rank("dense") - 1)
        matrix = sparse.csr_array((weights, (counts["text"], columns)), (len(texts), len(words)), np.float32)
        if min(matrix.shape) > _WIDTH:
            _, strengths, directions = svds(matrix, _WIDTH, v0=np.ones(min(matrix.shape), np.float32))
        else:
            _, strengths, directions = np.linalg.svd(matrix.toarray(), full_matrices=False)
        # Extrema looks at single dimensions, so their signs are pinned down.
        table = _unit(directions.T * strengths * np.sign(directions.sum(1)))
        return cls({word: row for row, word in enumerate(words)}, table)

    def scores(self, answer: Sequence[str], references: Sequence[Sequence[str]]) -> np.ndarray:
        """`METRICS`, each against its closest reference. Words with no vector are left out, and none at all is 0."""
        ours, *people = (
            self.table[[self.rows[word] for word in words if word in self.rows]] for words in (answer, *references)
        )
        found = [_cosines(ours, theirs) for theirs in people if len(ours) and len(theirs)]
        return np.max(found, 0) if found else np.zeros(len(METRICS))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-12)


def _extrema(vectors: np.ndarray) -> np.ndarray:
    return np.take_along_axis(vectors, np.abs(vectors).argmax(0)[None], 0)[0]


def _cosines(one: np.ndarray, other: np.ndarray) -> tuple[float, float, float]:
    pairs = _unit(one) @ _unit(other).T
    return (
        _unit(one.sum(0)) @ _unit(other.sum(0)),
        (pairs.max(0).mean() + pairs.max(1).mean()) / 2,
        _unit(_extrema(one)) @ _unit(_extrema(other)),
    )

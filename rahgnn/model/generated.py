"""What a model gives for a graph."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from torch import Tensor

from rahgnn.model.grids import IGNORED
from rahgnn.vocabulary import END


class Generated(NamedTuple):
    said: list[str] | str | None  # words that are yet to be spelt, finished text, or nothing if it abstains
    finished: bool
    mean_log_chance: float
    least_log_chance: float
    relevance: float  # how well its evidence meets the question, on a scale of its own
    drew_on: np.ndarray  # a weight for each of the first nodes; the others have none


def generated(
    said: Sequence[list[str] | str],
    answers: Tensor,
    log_chances: Tensor,
    drew_on: Iterable[np.ndarray],
    relevance: Tensor,
) -> list[Generated]:
    """`answers` and `log_chances` are [graph, step]."""
    if log_chances.isnan().any():
        raise FloatingPointError("the model's chances are not numbers")
    columns = (answers == END).any(1), log_chances.sum(1) / (answers != IGNORED).sum(1), log_chances.amin(1), relevance
    return list(map(Generated, said, *(column.tolist() for column in columns), drew_on))


def chosen(said: list[str] | str | None, node: int, relevance: float) -> Generated:
    """Of a system that quotes one node."""
    return Generated(said, True, 0.0, 0.0, relevance, np.bincount([node]).astype(float))

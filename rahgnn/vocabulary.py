"""The words that a model knows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

UNKNOWN, END = 0, 1  # END also starts an answer
SPECIAL = ["<unk>", "<end>"]  # the segmenter splits at "<", so no word is one of these
INFLECTION = r"^([a-z]{3,}?)(?:ies|ied|ing|ed|es|s|e|y)$"  # an English word, with its stem as the group


@dataclass(frozen=True)
class Vocabulary:
    """The first `spoken` words are those that the decoder can generate; it can only copy any other."""

    words: list[str]
    spellings: dict[str, str]
    """How answers most often write a word in the middle of a sentence."""
    spoken: int

    @cached_property
    def _array(self) -> pa.Array:
        return pa.array(self.words, pa.string())

    def ids(self, words: pa.Array) -> np.ndarray:
        return pc.index_in(words, self._array).fill_null(UNKNOWN).to_numpy().astype(np.int64)


@dataclass(frozen=True)
class Pretrained:
    """All of a published model but its weights."""

    name: str
    config: dict[str, Any]
    tokenizer: str
    unknown: int | None


@dataclass(frozen=True)
class Borrowed:
    """What a system with a pretrained backbone has in place of a `Vocabulary`."""

    backbone: Pretrained
    reranker: Pretrained | None

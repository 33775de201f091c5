"""Many texts as one array of code points, so that no Python loop runs over their characters."""

import unicodedata
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from typing import Self

import numpy as np
import opencc
import polars as pl

from rahgnn.graph_table import owners

CODE_POINTS, BASIC_PLANE = 0x110000, 0x10000
HAN_RANGES = ((0x3400, 0xA000), (0xF900, 0xFB00), (0x20000, 0x323B0))
# These can stand inside a word, ours or jieba's. No word's cut depends on what lies beyond any other mark.
INNER_MARKS = "'.,+#&_%-"


class Kind(IntEnum):
    SPACE = 0
    MARK = 1
    INNER_MARK = 2
    LETTER = 3
    DIGIT = 4
    HAN = 5


def _kind(character: str) -> Kind:
    category = unicodedata.category(character)
    if category[0] in "ZC" or "\ufe00" <= character <= "\ufe0f":  # variation selectors only style an emoji
        return Kind.SPACE
    return Kind.DIGIT if category == "Nd" else Kind.LETTER if category[0] in "LM" else Kind.MARK


@cache
def kinds() -> np.ndarray:
    """The `Kind` of every code point."""
    table = np.full(CODE_POINTS, Kind.MARK, np.uint8)
    table[:BASIC_PLANE] = [_kind(chr(code)) for code in range(BASIC_PLANE)]
    table[encode(INNER_MARKS)] = Kind.INNER_MARK
    for first, end in HAN_RANGES:
        table[first:end] = Kind.HAN
    return table


@cache
def folds() -> np.ndarray:
    """What each code point is matched as: half-width, lower case, simplified. One for one, so offsets hold."""
    table = np.arange(CODE_POINTS, dtype=np.uint32)
    for code in np.flatnonzero(np.isin(kinds(), (Kind.LETTER, Kind.DIGIT))):
        if len(plain := unicodedata.normalize("NFKC", chr(code)).lower()) == 1:
            table[code] = ord(plain)
    table[encode("’．％＋－／")] = encode("'.%+-/")
    han = np.arange(*HAN_RANGES[0], dtype=np.uint32)
    table[han] = encode("".join(opencc.OpenCC("t2s").convert(" ".join(decode(han))).split()))
    return table


def encode(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


def decode(codes: np.ndarray) -> str:
    return codes.tobytes().decode("utf-32-le")


def fold(text: str) -> str:
    return decode(folds().take(encode(text)))


@dataclass(frozen=True)
class Characters:
    """Texts laid end to end, each closed by a character that no word holds. `ends` is one past each of those."""

    codes: np.ndarray
    ends: np.ndarray

    @classmethod
    def of(cls, texts: pl.Series) -> Self:
        joined = pl.concat([texts, pl.Series([""])]).str.join("\n").item()
        return cls(encode(joined), (texts.str.len_chars().to_numpy().astype(np.int64) + 1).cumsum())

    def text_at(self, positions: np.ndarray) -> np.ndarray:
        """The number of the text that holds each of these ascending positions."""
        return owners(np.diff(positions.searchsorted(self.ends), prepend=0))

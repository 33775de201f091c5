"""Cutting Chinese, English and a mix of them into words."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import jieba
import numpy as np
import polars as pl
import pyarrow as pa
import rjieba

from rahgnn.evidence.characters import Characters, Kind, decode, fold, folds, kinds
from rahgnn.evidence.stop_words import STOP_WORDS
from rahgnn.graph_table import TAGS, nest

_SPOKEN = r"[\p{L}\p{Nd}]"


class Words(NamedTuple):
    """The words of many texts, in order: which text each is in, and the word."""

    text: np.ndarray
    word: pa.Array


@dataclass(frozen=True)
class Segmenter:
    """A shop's additions to jieba's dictionary and to the stop words. It is stored with the model."""

    dictionary: tuple[str, ...] = ()
    stop_words: tuple[str, ...] = ()

    @property
    def digest(self) -> str:
        """Part of every graph's fingerprint."""
        return hashlib.sha256(json.dumps([self.dictionary, self.stop_words]).encode()).hexdigest()[:16]

    def cut(self, characters: Characters, *, as_written: bool = False) -> Words:
        """jieba decides every boundary beside a Chinese character; elsewhere a word is a run of letters and digits."""
        codes = folds().take(characters.codes)
        kind = kinds().take(codes)
        inside = _inside_latin_word(codes, kind)
        begins = ~(inside & np.roll(inside, 1))
        han = kind == Kind.HAN
        if han.any():
            pieces = _jieba(self.dictionary).cut(decode(np.where(kind > Kind.MARK, codes, ord("|"))))
            lengths = np.fromiter(map(len, pieces), np.int64, len(pieces))
            by_jieba = np.zeros_like(han)
            by_jieba[lengths.cumsum() - lengths] = True
            begins = np.where(han | np.roll(han, 1), by_jieba, begins)
        kept = kind != Kind.SPACE
        begins &= kept
        spelt = (characters.codes if as_written else codes)[kept]
        return Words(characters.text_at(np.flatnonzero(begins)), _strings(spelt, np.flatnonzero(begins[kept])))

    def table(self, texts: pl.Series, *, as_written: bool = False) -> pl.DataFrame:
        """A row for each word of each text: `text`, its number, and `word`."""
        text, word = self.cut(Characters.of(texts), as_written=as_written)
        return pl.DataFrame({"text": text.astype(np.uint32), "word": word})

    def words(self, texts: list[str]) -> list[list[str]]:
        text, word = self.cut(Characters.of(pl.Series(texts, dtype=pl.String)))
        return nest(word, np.bincount(text, minlength=len(texts))).to_pylist()

    def content(self, texts: list[str]) -> list[set[str]]:
        """Each text's content words."""
        found: list[set[str]] = [set() for _ in texts]
        for text, word in self.table(pl.Series(texts, dtype=pl.String)).filter(self.is_content(pl.col("word"))).rows():
            found[text].add(word)
        return found

    def is_content(self, word: pl.Expr) -> pl.Expr:
        return is_word(word) & ~word.is_in([*STOP_WORDS, *map(fold, self.stop_words)])


def is_word(word: pl.Expr) -> pl.Expr:
    """False for punctuation and emoji."""
    return word.str.contains(_SPOKEN)


def tags_of(words: pl.Series) -> np.ndarray:
    """Each word's part of speech in jieba's dictionary, as its place in `TAGS`."""
    word = pl.col("word")
    unlisted = (
        pl.when(~is_word(word))
        .then(pl.lit("w"))
        .when(word.str.contains(r"^\d"))
        .then(pl.lit("m"))
        .when(word.str.contains(r"^\p{Han}"))
        .then(pl.lit("x"))
        .otherwise(pl.lit("eng"))
    )
    listed = pl.Series("listed", list(map(_dictionary_tags().get, words.to_list())), pl.String)
    tag = pl.DataFrame({"word": words}).select(pl.coalesce(listed, unlisted)).to_series()
    return tag.replace_strict(TAGS, range(len(TAGS)), default=TAGS.index("x"), return_dtype=pl.UInt8).to_numpy()


@cache
def _dictionary_tags() -> dict[str, str]:
    with jieba.get_dict_file() as file:
        fields = file.read().decode().split()
    return dict(zip(fields[::3], fields[2::3], strict=True))


@cache
def _jieba(dictionary: tuple[str, ...]) -> Any:
    if not dictionary:
        return rjieba
    cutter = rjieba.Jieba()
    for word in dictionary:
        cutter.add_word(fold(word), None, None)
    return cutter


def _inside_latin_word(codes: np.ndarray, kind: np.ndarray) -> np.ndarray:
    """Letters and digits, and the marks within don't, 2.5 and 1,000."""
    inside = (kind == Kind.LETTER) | (kind == Kind.DIGIT)
    at = np.flatnonzero(kind == Kind.INNER_MARK)
    between = np.where(kind[at - 1] == kind[at + 1], kind[at + 1], Kind.SPACE)
    inside[at] = np.where(
        between == Kind.DIGIT,
        np.isin(codes[at], (ord("."), ord(","))),
        (between == Kind.LETTER) & (codes[at] == ord("'")),
    )
    return inside


def _strings(codes: np.ndarray, starts: np.ndarray) -> pa.Array:
    widths = np.uint8(1) + (codes >= 0x80) + (codes >= 0x800) + (codes >= 0x10000)
    offsets = np.concatenate([[0], widths.cumsum(dtype=np.int64)])[np.append(starts, len(codes))]
    return pa.LargeStringArray.from_buffers(len(starts), pa.py_buffer(offsets), pa.py_buffer(decode(codes).encode()))

"""Finds the words of each product's questions in its reviews, while segmenting as little text as possible."""

import numpy as np
import polars as pl

from rahgnn.evidence.characters import Characters, Kind, folds, kinds
from rahgnn.evidence.words import Segmenter
from rahgnn.graph_table import spans

_PREFIX = 4  # characters of a word that the sieve looks at
_SLOT_BITS = 20
_MIX = np.uint32(0x9E3779B1)
_WHOLE, _BEGUN = 1, 2


def words_for(reviews: pl.DataFrame, wanted: pl.DataFrame) -> pl.DataFrame:
    return wanted.filter(pl.col("product").is_in(reviews["product"].unique().implode()))


def find_words(reviews: pl.DataFrame, wanted: pl.DataFrame, segmenter: Segmenter) -> pl.DataFrame:
    """reviews(product, text) and wanted(product, word) -> a row (review, word) for each occurrence."""
    product, wanted = reviews["product"].to_numpy(), words_for(reviews, wanted)
    characters = Characters.of(reviews["text"])
    codes = folds().take(characters.codes)
    suspects = _sieve(codes, np.repeat(product * _MIX, np.diff(characters.ends, prepend=0)), wanted)
    starts, lengths = _clauses_around(suspects, codes)
    clause, word = segmenter.cut(Characters(codes[spans(starts, lengths)], lengths.cumsum()))
    review = characters.text_at(starts)[clause]
    found = pl.DataFrame({"review": review.astype(np.uint32), "product": product[review], "word": word})
    return found.join(wanted, on=["product", "word"], how="semi").select("review", "word")


def _extend(state: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Adds a character to a rolling hash. Returns the hash and its slot in the sieve."""
    state = (state + codes) * _MIX
    return state, state >> (32 - _SLOT_BITS)


def _sieve(codes: np.ndarray, seeds: np.ndarray, wanted: pl.DataFrame) -> np.ndarray:
    """Positions where a wanted word may begin: all the true ones, and a few more.

    It walks a hashed trie of (product, prefix) from every position at once, so the cost does not depend on
    how many products or words are wanted, or on how the reviews are ordered.
    """
    words = Characters.of(wanted["word"])
    size = np.diff(words.ends, prepend=0)
    at, left, state = words.ends - size, np.minimum(size - 1, _PREFIX), wanted["product"].to_numpy() * _MIX
    slots, wholes = np.zeros(1 << _SLOT_BITS, np.uint8), [state[:0]]
    while len(at):
        state, slot = _extend(state, words.codes[at])
        more = left > 1
        slots[slot[~more]] |= _WHOLE
        slots[slot[more]] |= _BEGUN
        wholes.append(state[~more])
        at, left, state = at[more] + 1, left[more] - 1, state[more]

    state, slot = _extend(seeds, codes)
    flags = slots.take(slot)
    at = np.flatnonzero(flags > 0)
    state, flags, found, hashes = state[at], flags[at], [], []
    for depth in range(1, _PREFIX + 1):
        whole, more = flags & _WHOLE > 0, flags & _BEGUN > 0
        found.append(at[whole])
        hashes.append(state[whole])
        at = at[more]
        state, slot = _extend(state[more], codes.take(at + depth, mode="clip"))
        flags = slots.take(slot)
    # The words of many products crowd the slots, so the whole hash has the last say.
    is_wanted = pl.Series(np.concatenate(hashes)).is_in(pl.Series(np.concatenate(wholes)).implode())
    return np.concatenate(found)[is_wanted.to_numpy()]


def _clauses_around(positions: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The start and length, closing mark included, of each clause that holds one of the positions."""
    closings = np.flatnonzero(kinds().take(codes) <= Kind.MARK)
    clause = np.unique(closings.searchsorted(np.sort(positions)))
    starts = np.where(clause > 0, closings[clause - 1] + 1, 0)
    return starts, closings[clause] + 1 - starts

"""Ranks sifted reviews by BM25."""

from itertools import pairwise

import numpy as np
import polars as pl
from scipy import sparse

from rahgnn.evidence.bm25 import idf, saturation
from rahgnn.graph_table import TOP_REVIEWS, owners

# Weights are summed as whole numbers, which gives the same score, and so the same ties, in any order.
_FIXED_POINT = 1e9
_KEY, _TERM = ["product", "hash"], ["product", "word"]
_FILLER = pl.lit("").alias("word")  # every question asks for it, and a product's first 50 reviews hold it


class Index:
    """Over the sifted reviews of some products. Repeated reviews count once, under the lowest of their ids.

    Reviews are numbered in the order of their hashes, which breaks ties.
    """

    def __init__(self, sifted: pl.DataFrame) -> None:
        distinct = sifted.select(*_KEY, "length", word="hits").unique(_KEY)
        sizes = distinct.group_by("product").agg(reviews=pl.len(), mean_length=pl.col("length").mean())
        texts = sifted.select(*_KEY, "id", "text").drop_nulls("text")
        self._texts = texts.sort(*_KEY, "id").unique(_KEY, keep="first", maintain_order=True)
        numbers = self._texts.select(_KEY).with_row_index("review")
        weight = idf(pl.col("reviews"), pl.len().over(_TERM)) * saturation(
            pl.col("len"), pl.col("length") / pl.col("mean_length")
        )
        matched = (
            distinct.drop_nulls("word")
            .explode("word")
            .group_by(*_KEY, "length", "word")
            .len()
            .join(sizes, on="product")
            .select(*_KEY, "word", weight=2 * (weight * _FIXED_POINT).round().cast(pl.Int64))
            .join(numbers, on=_KEY)
        )
        # A filler has the lowest bit, which keeps it in the sparse product and changes no order: it wins ties anyway.
        fillers = numbers.filter(pl.int_range(pl.len()).over("product") < TOP_REVIEWS)
        fillers = fillers.with_columns(_FILLER, weight=pl.lit(1, pl.Int64))
        postings = pl.concat([matched, fillers.select(matched.columns)])
        self._terms = postings.select(_TERM).unique().with_row_index("term")
        weights, *places = postings.join(self._terms, on=_TERM)["weight", "term", "review"].iter_columns()
        self._weights = sparse.csr_array((weights, places), (len(self._terms), len(numbers)))

    def top(self, questions: pl.DataFrame, words: pl.DataFrame) -> pl.DataFrame:
        """(graph, id, text, hash, score): each question's best 50, best first. Unmatched reviews fill free places."""
        fillers = questions.select("product", _FILLER).with_row_index("graph")
        asked = pl.concat([fillers, words.select(fillers.columns)]).join(self._terms, on=_TERM)
        ones = np.ones(len(asked), np.int64), (asked["graph"], asked["term"])
        sums = sparse.csr_array(ones, (len(questions), len(self._terms))) @ self._weights
        best = [start + _best(sums.data[start:end], sums.indices[start:end]) for start, end in pairwise(sums.indptr)]
        at, graph = np.concatenate(best), owners(np.array([len(own) for own in best]))
        return self._texts[sums.indices[at]].select(
            pl.Series("graph", graph, pl.UInt32), "id", "text", "hash", score=sums.data[at] // 2 / _FIXED_POINT
        )


def _best(scores: np.ndarray, reviews: np.ndarray) -> np.ndarray:
    """The places of the highest 50 scores, highest first."""
    least = np.partition(scores, -TOP_REVIEWS)[-TOP_REVIEWS] if len(scores) > TOP_REVIEWS else 0
    at = np.flatnonzero(scores >= least)
    return at[np.lexsort((reviews[at], -scores[at]))[:TOP_REVIEWS]]

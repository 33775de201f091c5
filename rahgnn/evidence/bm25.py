"""BM25 with one index per product: rank_bm25's `BM25Plus(delta=0)`, with lengths counted in characters."""

import polars as pl

from rahgnn.evidence.words import Segmenter
from rahgnn.graph_table import TOP_REVIEWS

K1, B = 1.5, 0.75
# Terms are summed as whole numbers, which gives the same score, and so the same ties, in any order.
_FIXED_POINT = 1e9


def query_words(questions: pl.DataFrame, segmenter: Segmenter) -> pl.DataFrame:
    """questions(product, question) -> (graph, product, word): each question's distinct content words."""
    words = segmenter.table(questions["question"]).filter(segmenter.is_content(pl.col("word"))).unique()
    return words.select("word", graph="text", product=questions["product"].gather(words["text"]))


def idf(reviews: pl.Expr, holders: pl.Expr) -> pl.Expr:
    return ((reviews + 1) / holders).log()


def saturation(count: pl.Expr, relative_length: pl.Expr) -> pl.Expr:
    return count * (K1 + 1) / (count + K1 * (1 - B + B * relative_length))


class Index:
    """Over the sifted reviews of some products. Repeated reviews count once, under the lowest of their ids."""

    def __init__(self, sifted: pl.DataFrame) -> None:
        key = ["product", "hash"]
        sizes = (
            sifted.select(*key, "length")
            .unique(key)
            .group_by("product")
            .agg(reviews=pl.len(), mean_length=pl.col("length").mean())
        )
        texts = sifted.select(*key, "id", "text").drop_nulls("text")
        self._texts = texts.sort(*key, "id").unique(key, keep="first", maintain_order=True)
        self._fillers = self._texts.select(key).filter(pl.int_range(pl.len()).over("product") < TOP_REVIEWS)
        weight = idf(pl.col("reviews"), pl.len().over("product", "word")) * saturation(
            pl.col("len"), pl.col("length") / pl.col("mean_length")
        )
        self._postings = (
            sifted.select(*key, "length", word="hits")
            .drop_nulls("word")
            .unique(key)
            .explode("word")
            .group_by(*key, "length", "word")
            .len()
            .join(sizes, on="product")
            .select(*key, "word", weight=(weight * _FIXED_POINT).round().cast(pl.Int64))
            .join(self._texts, on=key, how="semi")
        )

    def top(self, questions: pl.DataFrame, words: pl.DataFrame) -> pl.DataFrame:
        """(graph, id, text, hash, score): each question's best 50, best first. Unmatched reviews fill free places."""
        key = ["graph", "product", "hash"]
        matched = self._postings.join(words, on=["product", "word"]).select(*key, "weight")
        asked = questions.select("product").with_row_index("graph")
        fillers = self._fillers.join(asked, on="product").select(*key, weight=pl.lit(0, pl.Int64))
        return (
            pl.concat([matched, fillers])
            .group_by(key)
            .agg(pl.col("weight").sum())
            .sort("graph", -pl.col("weight"), "hash")
            .filter(pl.int_range(pl.len()).over("graph") < TOP_REVIEWS)
            .join(self._texts, on=["product", "hash"], maintain_order="left")
            .select("graph", "id", "text", "hash", score=pl.col("weight") / _FIXED_POINT)
        )

"""BM25 with one index per product: rank_bm25's `BM25Plus(delta=0)`, with lengths counted in characters."""

import polars as pl

from rahgnn.evidence.words import Segmenter

K1, B = 1.5, 0.75


def query_words(questions: pl.DataFrame, segmenter: Segmenter) -> pl.DataFrame:
    """questions(product, question) -> (graph, product, word): each question's distinct content words."""
    words = segmenter.table(questions["question"]).filter(segmenter.is_content(pl.col("word"))).unique()
    return words.select("word", graph="text", product=questions["product"].gather(words["text"]))


def idf(reviews: pl.Expr, holders: pl.Expr) -> pl.Expr:
    return ((reviews + 1) / holders).log()


def saturation(count: pl.Expr, relative_length: pl.Expr) -> pl.Expr:
    return count * (K1 + 1) / (count + K1 * (1 - B + B * relative_length))

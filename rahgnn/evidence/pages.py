"""The whole evidence stage in this process, for a few products."""

from collections.abc import Iterable

import polars as pl
import pyarrow as pa

from rahgnn.evidence.bm25 import query_words
from rahgnn.evidence.graph import build_graphs
from rahgnn.evidence.sift import SIFTED, hashed, sift
from rahgnn.evidence.words import Segmenter
from rahgnn.graph_table import GRAPHS


def link_pages(questions: pl.DataFrame, frames: Iterable[pl.DataFrame], segmenter: Segmenter) -> pa.Table:
    """questions(question_id, product_id, question), and frames of reviews or attributes -> GRAPHS."""
    questions = questions.select("question_id", "product_id", "question").with_columns(
        product=pl.col("product_id").rank("dense") - 1, fingerprint=pl.lit(1, pl.UInt64)
    )
    wanted = query_words(questions, segmenter).select("product", "word").unique()
    joined = (frame.join(questions.select("product_id", "product").unique(), on="product_id") for frame in frames)
    sifted = pl.concat([SIFTED.to_frame(), *(sift(hashed(rows), wanted, segmenter) for rows in joined if len(rows))])
    return pa.concat_tables([GRAPHS.empty_table(), *build_graphs(questions, sifted, segmenter)])

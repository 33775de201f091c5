"""The map side of the evidence stage: of some reviews or attributes, keeps only what a graph could need."""

import numpy as np
import polars as pl

from rahgnn.evidence.scan import find_words, words_for
from rahgnn.evidence.words import Segmenter
from rahgnn.graph_table import TOP_REVIEWS
from rahgnn.hashing import derived_id, stable_hash

_SCAN_BYTES = 1 << 21  # text scanned at once: the scan's arrays then stay in the processor's cache

# A review is one row. `text` is null if it can be in no graph: it then only counts towards BM25's statistics.
# An attribute is a row whose `length` is null, with its key as `id` and its value as `text`.
SIFTED = pl.Schema(
    {
        "product": pl.UInt32(),
        "hash": pl.UInt64(),
        "length": pl.UInt32(),
        "hits": pl.List(pl.String),
        "id": pl.String(),
        "text": pl.String(),
    }
)


def hashed(rows: pl.DataFrame) -> pl.DataFrame:
    """Adds `hash`, equal for repeated reviews or attributes, and `mark`, which sums to a product's fingerprint."""
    if "key" in rows.columns:
        return rows.with_columns(hash=stable_hash("key", "value")).with_columns(mark="hash")
    # Multiplying ties each id to its text, so that the sum changes when two reviews swap ids.
    named = stable_hash(pl.col("review_id").fill_null("")) | 1
    return rows.with_columns(hash=stable_hash("text")).with_columns(mark=pl.col("hash") * named)


def sift(rows: pl.DataFrame, wanted: pl.DataFrame, segmenter: Segmenter) -> pl.DataFrame:
    """`hashed` rows with a `product` number, and wanted(product, word) -> SIFTED."""
    if "key" in rows.columns:
        return rows.select("product", "hash", length=None, hits=None, id="key", text="value").cast(SIFTED)
    reviews = rows.with_row_index("review").with_columns(length=pl.col("text").str.len_chars())
    hits = _hits(reviews, words_for(reviews, wanted), segmenter)
    reviews = reviews.join(hits, on="review", how="left", maintain_order="left")
    kept = _may_be_chosen(reviews)
    needed = reviews.filter(kept).with_columns(id=pl.coalesce("review_id", derived_id("text")))
    counted = reviews.drop("text").filter(~kept).with_columns(id=None, text=None)
    return pl.concat(part.select(SIFTED.names()).cast(SIFTED) for part in (needed, counted))


def _hits(reviews: pl.DataFrame, wanted: pl.DataFrame, segmenter: Segmenter) -> pl.DataFrame:
    slices = 1 + int(reviews["text"].str.len_bytes().cast(pl.Int64).sum()) // _SCAN_BYTES
    found = [
        find_words(part, wanted, segmenter).with_columns(pl.col("review") + part["review"][0])
        for part in reviews.select("review", "product", "text").iter_slices(1 + len(reviews) // slices)
    ]
    return pl.concat(found).group_by("review").agg(hits="word", signature=pl.col("word").hash().sum())


def _may_be_chosen(reviews: pl.DataFrame) -> np.ndarray:
    """Among reviews with the same hits BM25 prefers the shorter, and the lower hash breaks ties, at zero too.

    So whatever the product's other reviews are, only the first 50 in each of those orders can be chosen.
    """
    filler = pl.col("hash").rank("dense").over("product") <= TOP_REVIEWS
    kept = reviews.select(filler).to_series().to_numpy().copy()
    strong = (
        reviews.select("review", "product", "signature", "length", "hash")
        .drop_nulls("signature")
        .filter(pl.struct("length", "hash").rank("dense").over("product", "signature") <= TOP_REVIEWS)
    )
    kept[strong["review"].to_numpy()] = True
    return kept

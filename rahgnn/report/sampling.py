"""One pass over the answers: a few columns of them all, and the whole rows of a sample."""

from functools import partial

import polars as pl

from rahgnn.hashing import stable_hash
from rahgnn.store import Store
from rahgnn.store.answers import FILES, read_answers
from rahgnn.store.files import in_threads

_COUNTED = ["product_id", "status", "reason", "confidence"]
_TURN = pl.col("lot").rank("ordinal").over("reason")


def take_stock(store: Store, sample: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Every answer's product_id, status, reason and confidence, and the sample as DRAFTS. Both with the catalogue's.

    A hash of the id draws the sample, so it is much the same from night to night. Each reason's part of it goes by
    the square root of its count, so that rare ones are seen too.
    """
    counted, drawn = zip(*in_threads(partial(_stock_of_file, store, sample), range(FILES)), strict=True)
    rows, products = pl.concat(counted), store.catalogue.read()
    chosen = (
        pl.concat(drawn)
        .join(rows.group_by("reason").len(), on="reason", nulls_equal=True)
        .sort((_TURN - 1) / pl.col("len").sqrt(), -pl.col("len").cast(pl.Int64), "lot")
        .head(sample)
        .join(products, on="product_id", how="left")
        .sort("lot")
    )
    return rows.join(products.drop("title"), on="product_id", how="left"), chosen


def _stock_of_file(store: Store, sample: int, number: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    drafts, _ = read_answers(store.files, number)
    rows = pl.DataFrame(drafts.select(["question_id", *_COUNTED])).with_row_index()
    # Salted, since the plain hash chooses the file.
    drawn = rows.with_columns(lot=stable_hash("question_id", pl.lit("report"))).filter(_TURN.le(sample))
    return rows.select(_COUNTED), pl.DataFrame(drafts.take(drawn["index"].to_numpy())).with_columns(drawn["lot"])

"""One pass over some reviews and attributes: every product's fingerprint, and the sifted rows of those wanted."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import polars as pl

from rahgnn.corpus import Piece, Tally
from rahgnn.evidence.sift import SIFTED, hashed, sift
from rahgnn.evidence.words import Segmenter


@dataclass
class Survey:
    """`marks` has (product, mark): sums that are the same however the rows are ordered or divided."""

    tally: Tally = field(default_factory=Tally)
    marks: list[pl.DataFrame] = field(default_factory=list)
    evidence_id: str | None = None

    def absorb(self, other: Self, marks: np.ndarray) -> None:
        """Adds another's counts to this one's, and its marks to a running sum for each product."""
        self.tally += other.tally
        self.evidence_id = self.evidence_id or other.evidence_id
        for frame in other.marks:
            np.add.at(marks, frame["product"].to_numpy(), frame["mark"].to_numpy())


def survey(
    products: pl.DataFrame, wanted: pl.DataFrame, segmenter: Segmenter, pieces: Sequence[Piece]
) -> tuple[Survey, dict[int, bytes]]:
    """products(product_id, product, shard, stale) and wanted(product, word) -> SIFTED rows of the stale, by shard.

    Those are in Arrow's file format and compressed, since a night's all wait in the object store at once.
    """
    found, parts = Survey(), [SIFTED.to_frame()]
    for piece in pieces:
        for rows in piece.read(found.tally):
            found.evidence_id = found.evidence_id or rows["product_id"][0]
            rows = hashed(rows.join(products, on="product_id", maintain_order="left"))
            found.marks.append(rows.group_by("product").agg(pl.col("mark").sum()))
            if not (rows := rows.filter("stale")).is_empty():
                parts.append(sift(rows, wanted, segmenter))
    sifted = pl.concat(parts, rechunk=True)
    by_shard = sifted.with_columns(products["shard"].gather(sifted["product"]))
    return found, {
        shard: _packed(part)
        for (shard,), part in by_shard.partition_by("shard", as_dict=True, include_key=False).items()
    }


def _packed(sifted: pl.DataFrame) -> bytes:
    return sifted.write_ipc(None, compression="lz4", compat_level=pl.CompatLevel.oldest()).getvalue()

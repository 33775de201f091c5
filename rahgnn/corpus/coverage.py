"""Whether the questions and the evidence speak of the same products."""

import polars as pl

from rahgnn.corpus.display import printable
from rahgnn.errors import UserError

LEAST_COVERED_SHARE = 0.02


def refuse_unmatched_ids(asked: pl.Series, covered: int, evidence_id: str | None) -> None:
    """`asked` is each question's product, of which `covered` have evidence. `evidence_id` is any product that has."""
    if evidence_id is None and not covered:
        raise UserError("The corpus has no review and no attribute, so there is nothing to answer from.")
    if covered < LEAST_COVERED_SHARE * len(asked):
        others = asked.filter(asked.ne_missing(evidence_id))
        raise UserError(
            f"{covered:,} of {len(asked):,} questions are on a product with a review or an attribute, so the "
            f"product ids probably do not match: the questions have '{printable(others.first())}' and the evidence "
            f"has '{printable(evidence_id)}'. Export the same id in each table, or choose it with "
            "--column reviews.product_id=HEADER."
        )

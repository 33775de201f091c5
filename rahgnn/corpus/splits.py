"""Which answered questions are held out."""

import polars as pl

from rahgnn.corpus.display import printable
from rahgnn.errors import UserError
from rahgnn.hashing import stable_hash

HELD_OUT_SHARE, MOST_HELD_OUT = 0.1, 5_000

# In the order in which they win when one question is given two: what is held out anywhere is never trained on.
SPLITS = pl.Enum(["test", "validation", "train"])
_SPELLINGS = {
    **dict.fromkeys(("train", "training", "训练", "训练集"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev", "验证", "验证集"), "validation"),
    **dict.fromkeys(("test", "testing", "测试", "测试集"), "test"),
}


def stated_splits(rows: pl.DataFrame) -> pl.Series:
    """The split column of rows that have an answer, in its standard spelling."""
    stated = rows.select(pl.when(pl.col("answer").is_not_null()).then(pl.col("split").str.to_lowercase())).to_series()
    if unknown := sorted(set(stated.drop_nulls().unique()) - _SPELLINGS.keys()):
        raise UserError(
            f"The questions' split column holds '{printable(unknown[0])}'. "
            "Use train, validation or test, or leave it blank."
        )
    return stated.replace_strict(_SPELLINGS, default=None, return_dtype=SPLITS)


def with_splits(questions: pl.DataFrame) -> pl.DataFrame:
    """Gives every answered question a split. A held-out split that the corpus does not state is drawn by hash."""
    answered = pl.col("answers").list.len() > 0
    stated = set(questions["split"].drop_nulls().unique())
    for split in ("validation", "test"):
        if split in stated:
            continue
        pool = questions.filter(answered & pl.col("split").is_null())
        if pool.is_empty() and split == "validation":  # Training cannot do without one.
            pool = questions.filter(pl.col("split") == "train")
        drawn = pl.col("question_id").is_in(_draw(pool, split).implode())
        questions = questions.with_columns(split=pl.when(drawn).then(pl.lit(split, SPLITS)).otherwise("split"))
    return questions.with_columns(split=pl.when(answered).then(pl.col("split").fill_null("train").cast(pl.String)))


def _draw(pool: pl.DataFrame, split: str) -> pl.Series:
    """Question ids. Validation takes products from the low end of the hash and test from the high end."""
    products = pool["product_id"].n_unique()
    # With too few products to go round, questions are drawn one by one.
    unit = "product_id" if products >= (3 if split == "validation" else 2) else "question_id"
    place = stable_hash(pl.lit("split"), unit) / 2.0**64
    units = pool.group_by(unit).agg("question_id" if unit == "product_id" else pl.col("question_id").alias("id"))
    units = units.select(
        ids=pl.nth(1), size=pl.nth(1).list.len(), place=place if split == "validation" else 1 - place
    ).sort("place")
    spare = units.head(-1)  # Something is always left to train on.
    small = spare.filter(pl.col("size") <= MOST_HELD_OUT)
    drawn = small.filter(pl.col("place") < HELD_OUT_SHARE, pl.col("size").cum_sum() <= MOST_HELD_OUT)
    if drawn.is_empty():
        drawn = spare.head(1)
    return drawn["ids"].explode().drop_nulls().sort().head(MOST_HELD_OUT)

"""Cleans a table's rows, and drops and counts those that cannot be used."""

from collections.abc import Sequence

import polars as pl

from rahgnn.corpus.cleaning import NO_ANSWER, NO_REVIEW, NULL_WORDS, RUINED_ID, clean_id, clean_rating, clean_text
from rahgnn.corpus.formats.decoding import UNDECODABLE
from rahgnn.corpus.limits import MAX_TEXT_CHARACTERS
from rahgnn.corpus.tables import LINE, REQUIRED, SCHEMAS
from rahgnn.corpus.tally import Log, Reason

_ENDINGS = ("", "。", "！", "!", ".")
_PLACEHOLDERS = [text + ending for text in NO_REVIEW for ending in _ENDINGS]


def usable_rows(frame: pl.DataFrame, no_answer: Sequence[str], log: Log) -> pl.DataFrame:
    """From LINE and those of the table's columns that the file has, as text, to exactly the table's schema."""
    schema = SCHEMAS[log.table]
    columns = [name for name in schema if name in frame.columns]
    frame = frame.with_columns(_cleaned(frame[name]) for name in columns)
    log.tally.rows[log.table] += frame.height
    texts = [name for name in columns if name != "rating"]
    suspects = _suspects(frame, texts)
    if not suspects.is_empty():
        frame = _without_faulty(frame, suspects, texts, log)
    if "answer" in columns:
        frame = frame.with_columns(_answers(no_answer))
    return frame.select(name if name in columns else pl.lit(None, kind).alias(name) for name, kind in schema.items())


def _cleaned(cells: pl.Series) -> pl.Series:
    if cells.name.endswith("_id"):
        return clean_id(cells)
    if cells.name == "key":
        return clean_text(cells).str.replace(r"[:：\s]+$", "")
    return clean_rating(cells) if cells.name == "rating" else clean_text(cells)


def _suspects(frame: pl.DataFrame, texts: list[str]) -> pl.Series:
    """The positions of the rows that may have a fault, by tests that cost next to nothing."""
    tests = []
    for name in texts:
        cell = pl.col(name)
        marks = [*NULL_WORDS, UNDECODABLE, RUINED_ID, *(_PLACEHOLDERS if name == "text" else ())]
        tests += [cell.is_in(marks).fill_null(True), cell.str.len_bytes() > MAX_TEXT_CHARACTERS]
    return frame.select(pl.any_horizontal(tests)).to_series().arg_true()


def _without_faulty(frame: pl.DataFrame, suspects: pl.Series, texts: list[str], log: Log) -> pl.DataFrame:
    rows = frame[suspects].with_columns(_unless(name, pl.col(name).is_in(NULL_WORDS)) for name in texts)
    if "review_id" in texts:  # A review is as good under a derived id.
        rows = rows.with_columns(_unless("review_id", pl.col("review_id") == RUINED_ID))
    cells = pl.col(texts)
    faults = {
        Reason.UNDECODABLE: cells == UNDECODABLE,
        Reason.LONG_TEXT: cells.str.len_chars() > MAX_TEXT_CHARACTERS,
        Reason.BLANK: pl.col(REQUIRED[log.table][1:]).is_null() if log.table != "products" else pl.lit(False),
        Reason.NO_PRODUCT: pl.col("product_id").is_null(),
        Reason.RUINED_ID: cells == RUINED_ID,
        Reason.PLACEHOLDER: pl.col("text").is_in(_PLACEHOLDERS) if "text" in texts else pl.lit(False),
    }
    first_fault = pl.coalesce(pl.when(pl.any_horizontal(test)).then(pl.lit(r.value)) for r, test in faults.items())
    rows = rows.with_columns(fault=first_fault)
    for (reason,), faulty in rows.drop_nulls("fault").partition_by("fault", as_dict=True).items():
        log.skip(Reason(str(reason)), faulty.height, faulty[LINE])
    optional = [name for name in texts if name not in REQUIRED[log.table]]
    frame = frame.with_columns(frame[name].scatter(suspects, rows[name]) for name in optional)
    return frame.filter(pl.repeat(True, frame.height, eager=True).scatter(suspects, rows["fault"].is_null()))


def _answers(no_answer: Sequence[str]) -> pl.Expr:
    placeholders = clean_text(pl.Series([*NO_ANSWER, *no_answer])).str.to_lowercase()
    spellings = [text + ending for text in placeholders for ending in _ENDINGS]
    return _unless("answer", pl.col("answer").str.to_lowercase().is_in(spellings))


def _unless(name: str, missing: pl.Expr) -> pl.Expr:
    return pl.when(~missing).then(pl.col(name))

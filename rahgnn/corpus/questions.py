"""The distinct questions of a corpus, with people's answers to them."""

import polars as pl

from rahgnn.corpus.cleaning import clean_text
from rahgnn.corpus.display import printable
from rahgnn.corpus.opening import Corpus
from rahgnn.corpus.piece import Piece
from rahgnn.corpus.splits import stated_splits, with_splits
from rahgnn.corpus.tables import SCHEMAS
from rahgnn.corpus.tally import Tally
from rahgnn.errors import UserError
from rahgnn.hashing import derived_id, stable_hash


def answer_hash(answer: pl.Expr) -> pl.Expr:
    """A hash of an answer's letters and digits alone, so that it survives a shop's page and its export."""
    text = answer.cast(pl.String).map_batches(clean_text, pl.String, is_elementwise=True)
    return stable_hash(text.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"[^\p{L}\p{N}]+", ""))


def read_questions(corpus: Corpus, tally: Tally, shown: pl.DataFrame | None = None) -> pl.DataFrame:
    """question_id, product_id, question, answers and split. An open question has no answers and no split.

    `shown` holds the question_id and answer_hash of the store's own answers, which do not count as people's.
    """
    rows = pl.concat([SCHEMAS["questions"].to_frame(), *_frames(corpus.pieces("questions"), tally)])
    if rows.is_empty():
        tally.refuse_if_many_malformed()
        raise UserError(f"The corpus has no questions: {corpus.pieces('questions')[0].source} has no row with one.")
    rows = rows.with_columns(pl.col("question_id").fill_null(derived_id("question")))
    if shown is not None and not shown.is_empty():
        rows = _without_own_answers(rows, shown)
    rows = rows.with_columns(split=stated_splits(rows))
    questions = rows.group_by("question_id", "product_id", "question").agg(
        answers=pl.col("answer").drop_nulls().unique(maintain_order=True), split=pl.col("split").min()
    )
    questions = questions.sort("product_id", "question_id")
    _refuse_shared_ids(questions)
    return with_splits(questions)


def _frames(pieces: list[Piece], tally: Tally) -> list[pl.DataFrame]:
    return [frame for piece in pieces for frame in piece.read(tally)]


def _without_own_answers(rows: pl.DataFrame, shown: pl.DataFrame) -> pl.DataFrame:
    once_open = pl.col("question_id").is_in(shown["question_id"].implode()) & pl.col("answer").is_not_null()
    suspects = rows.with_row_index().filter(once_open).with_columns(answer_hash=answer_hash(pl.col("answer")))
    own = suspects.join(shown, on=["question_id", "answer_hash"], how="semi")["index"]
    return rows.with_columns(rows["answer"].scatter(own, None))


def _refuse_shared_ids(questions: pl.DataFrame) -> None:
    shared = questions.filter(pl.col("question_id").is_duplicated()).sort("question_id", "product_id", "question")
    if not shared.is_empty():
        first, second = (
            f"'{printable(row['question'], 40)}' of product {printable(row['product_id'])}"
            for row in shared.head(2).iter_rows(named=True)
        )
        raise UserError(
            f"The question id {printable(shared['question_id'][0])} is on two different questions: {first} and "
            f"{second}. Give each its own id, or remove the id column to have ids derived."
        )

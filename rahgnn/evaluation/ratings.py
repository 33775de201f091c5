"""The blind sheet on which people rate answers, and the summary of filled ones."""

import io
from collections.abc import Sequence

import polars as pl

from rahgnn.corpus.display import printable
from rahgnn.corpus.sheets import read_sheet
from rahgnn.errors import UserError
from rahgnn.hashing import stable_hash
from rahgnn.location import Location

QUESTIONS = 100
SCALES = {
    "fluency": "1: hard to read. 2: understandable, with faults. 3: as a person would write it.",
    "consistency": "1: off the point, or against the evidence. 2: partly answers it. 3: answers it, by the evidence.",
}
_WIDTHS = {"item": 16, "question": 35, "evidence": 80, "answer": 45, "fluency": 12, "consistency": 12}
_CELL_CHARACTERS = 4000


def with_items(answers: pl.DataFrame, experiment: str) -> pl.DataFrame:
    """(question_id, system, answer) get an `item`, which tells nothing of the system, nor does their order."""
    number = stable_hash(pl.lit(experiment), "question_id", "system") % 10**12
    items = answers.drop_nulls("answer").with_columns(item="i" + number.cast(pl.String).str.zfill(12))
    return items.sort("question_id", "item")


def sheet(items: pl.DataFrame) -> bytes:
    """A workbook of items(item, question, evidence, answer)."""
    import openpyxl
    from openpyxl.comments import Comment
    from openpyxl.styles import Alignment
    from openpyxl.worksheet.datavalidation import DataValidation

    book = openpyxl.Workbook()
    page, wrapped = book.active, Alignment(wrap_text=True, vertical="top")
    page.append(list(_WIDTHS))
    for heading, width in zip(page[1], _WIDTHS.values(), strict=True):
        page.column_dimensions[heading.column_letter].width = width
        heading.comment = Comment(SCALES[heading.value], "rahgnn") if heading.value in SCALES else None
    for row, texts in enumerate(items.select(list(_WIDTHS)[: -len(SCALES)]).rows(), 2):
        for column, text in enumerate(texts, 1):
            cell = page.cell(row, column, "\n".join(printable(line, _CELL_CHARACTERS) for line in text.split("\n")))
            # Text such as "=1+1" would be a formula. The prefix keeps it text after a rater has edited the cell.
            cell.data_type, cell.quotePrefix, cell.alignment = "s", True, wrapped
    page.freeze_panes = "A2"
    page.add_data_validation(
        DataValidation("list", '"1,2,3"', allow_blank=True, showErrorMessage=True, sqref=f"E2:F{len(items) + 2}")
    )
    book.save(data := io.BytesIO())
    return data.getvalue()


def summary(sheets: Sequence[Location], key: pl.DataFrame) -> pl.DataFrame:
    """Each system's number of ratings, mean and variance on each scale. `key` is (item, experiment, system)."""
    rows = pl.concat(read_sheet(place, ("item", "fluency", "consistency")) for place in dict.fromkeys(sheets))
    given = rows.unpivot(list(SCALES), index=["file", "line", "item"], variable_name="scale").drop_nulls("value")
    given = given.with_columns(rating=pl.col("value").cast(pl.Float64, strict=False)).join(key, on="item", how="left")
    faults = {
        "the rating is not 1, 2 or 3": ~pl.col("rating").is_in([1.0, 2.0, 3.0]).fill_null(False),
        "the item is from no sheet of this store's": pl.col("system").is_null(),
        "the item is rated twice": ~pl.struct("file", "item", "scale").is_first_distinct(),
    }
    for fault, test in faults.items():
        for file, line in given.filter(test).sort("file", "line").head(1)["file", "line"].rows():
            raise UserError(f"{file}, line {line}: {fault}.")
    if given.is_empty():
        raise UserError("The sheets hold no rating. Fill in fluency and consistency, from 1 to 3.")
    if given["experiment"].n_unique() > 1:
        raise UserError("The sheets are from different experiments. Give those of one.")
    rating = pl.col("rating")
    summed = given.group_by("system", "scale").agg(ratings=pl.len(), mean=rating.mean(), variance=rating.var(0))
    return summed.sort("system", "scale", descending=[False, True])

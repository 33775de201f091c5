import io

import openpyxl
import polars as pl
import pytest

from rahgnn.errors import UserError
from rahgnn.evaluation.ratings import sheet, summary, with_items
from rahgnn.location import Location

TEXTS = ['=HYPERLINK("x")', "+1", "007", "#N/A", "3/4", "好\x07"]
ITEMS = with_items(
    pl.DataFrame({"question_id": list("aabbcc"), "system": ["paag", "qs"] * 3, "answer": TEXTS}), "e"
).with_columns(question=pl.lit("=1+1"), evidence=pl.lit("-2\n@x"), experiment=pl.lit("e"))
KEY = ITEMS.select("item", "system", "experiment")
RATED = ITEMS.select(
    "item",
    "answer",
    fluency=pl.col("system").replace_strict({"paag": 3, "qs": 1}),
    consistency=pl.col("question_id").rank("dense"),
)


def test_the_sheet_names_no_system_and_its_cells_stay_text():
    rows = list(openpyxl.load_workbook(io.BytesIO(sheet(ITEMS))).active.iter_rows(min_row=2, max_col=4))
    assert {(cell.data_type, cell.quotePrefix) for row in rows for cell in row} == {("s", True)}
    assert {row[3].value for row in rows} == {*TEXTS[:-1], "好\ufffd"} and rows[0][2].value == "-2\n@x"
    assert not any(name in cell.value for row in rows for cell in row for name in ("paag", "qs"))


def test_a_questions_answers_come_in_no_fixed_order():
    answers = pl.DataFrame(
        {"question_id": [str(n // 2) for n in range(200)], "system": ["a", "b"] * 100, "answer": "x"}
    )
    assert 30 < (with_items(answers, "e")["system"][::2] == "a").sum() < 70


def test_filled_sheets_are_summed_up_however_they_were_saved(tmp_path):
    book = openpyxl.load_workbook(io.BytesIO(sheet(ITEMS)))
    for row, (_, _, fluency, consistency) in enumerate(RATED.rows(), 2):
        book.active.cell(row, 5, fluency), book.active.cell(row, 6, f" {consistency}")
    book.save(tmp_path / "one.xlsx")
    other = RATED.reverse().select("consistency", "item", "answer", Fluency=pl.lit(None))
    (tmp_path / "two.csv").write_bytes(other.write_csv(separator=";", line_terminator="\r\n").encode("utf-16"))
    found = summary([Location.of(tmp_path / name) for name in ("one.xlsx", "two.csv")], KEY)
    assert found.with_columns(pl.col("variance").round(3)).rows() == [
        ("paag", "fluency", 3, 3, 0),
        ("paag", "consistency", 6, 2, 0.667),
        ("qs", "fluency", 3, 1, 0),
        ("qs", "consistency", 6, 2, 0.667),
    ]


@pytest.mark.parametrize(
    ("rows", "says"),
    [
        (RATED.with_columns(fluency=4), "line 2: the rating is not 1, 2 or 3"),
        (RATED.with_columns(fluency=pl.lit("good")), "the rating is not"),
        (RATED.with_columns(item=pl.lit("i1")), "from no sheet"),
        (pl.concat([RATED, RATED]), "line 8: the item is rated twice"),
        (RATED.with_columns(fluency=None, consistency=None), "no rating"),
        (RATED.drop("fluency"), "no column fluency"),
    ],
)
def test_a_faulty_sheet_is_refused(tmp_path, rows, says):
    rows.write_csv(tmp_path / "sheet.csv")
    with pytest.raises(UserError, match=says):
        summary([Location.of(tmp_path / "sheet.csv")], KEY)

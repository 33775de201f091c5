import io
import pickle

import openpyxl
import pytest

from rahgnn.corpus import Tally
from rahgnn.errors import UserError
from tests.corpus.files import as_csv, as_lines, as_parquet, as_xlsx, read, skipped_lines

RUINED = "id ruined by a spreadsheet"


def test_html_is_undone_and_other_text_left_alone(tmp_path):
    meant = {
        "Tom &amp; Jo&#39;s &hellip; &#x597D;": "Tom & Jo's … 好",
        "twice &amp;quot;escaped&amp;quot;": 'twice "escaped"',
        "one<br>two<BR />three&lt;br&gt;four": "one\ntwo\nthree\nfour",
        '<p>a <a href="/x">link</a>&nbsp;here</p>': "a link here",
        "\u3000padded\r\nand\0 broken ": "padded\nand broken",
        "R&D &copyright; a<b and c>d <3 \ufffd": "R&D &copyright; a<b and c>d <3 \ufffd",
    }
    rows, _ = read(tmp_path, "reviews", as_parquet([["sku", "text"], *(["7", text] for text in meant)]), "parquet")
    assert [row[2] for row in rows] == list(meant.values())


@pytest.mark.parametrize(("suffix", "write"), [("csv", as_csv), ("parquet", as_parquet), ("xlsx", as_xlsx)])
def test_ids_are_text(tmp_path, suffix, write):
    ids = ["007", "7", "12345678901234567890", "1e5", "A.0", "b00x", "B00X"]
    rows, _ = read(tmp_path, "reviews", write([["sku", "text"], *([id, "fine"] for id in ids)]), suffix)
    assert [row[0] for row in rows] == ids


def test_a_number_shown_with_leading_zeros_keeps_them(tmp_path):
    book = openpyxl.load_workbook(io.BytesIO(as_xlsx([["sku", "text"], [7, "fine"]])))
    book.active["A2"].number_format = "0000"
    book.save(tmp_path / "book.xlsx")
    assert read(tmp_path, "reviews", (tmp_path / "book.xlsx").read_bytes(), "xlsx")[0][0][0] == "0007"


def test_a_long_json_number_keeps_its_digits(tmp_path):
    rows, _ = read(tmp_path, "reviews", as_lines([{"sku": 12345678901234567891, "text": "fine"}]), "jsonl")
    assert rows[0][0] == "12345678901234567891"


@pytest.mark.parametrize(
    ("suffix", "write", "id"),
    [("csv", as_csv, "1.03531E+12"), ("xlsx", as_xlsx, 12345678901234500), ("parquet", as_parquet, 1.2345e15)],
)
def test_an_id_that_lost_digits_is_said_to_be_ruined(tmp_path, suffix, write, id):
    rows, tally = read(tmp_path, "reviews", write([["sku", "text"], [id, "fine"]]), suffix)
    assert (rows, tally.skipped) == ([], {RUINED: 1})
    with pytest.raises(UserError, match=f"{RUINED}.*id column as text"):
        tally.refuse_if_many_malformed()


def test_a_review_outlives_its_own_ruined_id(tmp_path):
    assert read(tmp_path, "reviews", "sku,id,text\n7,2.04E+10,fine\n")[0] == [("7", None, "fine", None)]


def test_ratings_are_read_however_they_are_spelt(tmp_path):
    meant = {"5": 5, "4,5": 4.5, "star3": 3, "2.0 out of 5": 2, "１星": 1, "#DIV/0!": None, "inf": None, "": None}
    rows, _ = read(tmp_path, "reviews", as_csv([["sku", "text", "rating"], *(["7", "fine", r] for r in meant)]))
    assert [row[3] for row in rows] == list(meant.values())


def test_skipped_rows_are_recorded_by_line_and_reason_and_never_by_content(tmp_path):
    lines = [
        "Export",
        "sku,text",
        '7,"很好用的\n两行字"',
        "",
        "7,secret,extra",
        "7, ",
        ",secret",
        "7,此用户未填写评价内容",
    ]
    rows, tally = read(tmp_path, "reviews", "\r\n".join(lines).encode() + b"\r\n7,secret\xff\r\nsecret\r\n")
    assert [row[2] for row in rows] == ["很好用的\n两行字"]
    assert tally.rows == {"reviews": 5}
    assert skipped_lines(tally) == [
        (6, "wrong number of cells"),
        (7, "blank text"),
        (8, "no product id"),
        (9, "placeholder text"),
        (10, "bytes not in the file's encoding"),
        (11, "wrong number of cells"),
    ]
    assert b"secret" not in pickle.dumps(tally)


def test_a_few_malformed_rows_pass_and_many_stop_the_run(tmp_path):
    def tally_with(malformed):
        return read(tmp_path, "reviews", "sku,text\n" + "7,fine\n" * 100 + "7,\n" * 400 + "7,a,b\n" * malformed)[1]

    tally_with(10).refuse_if_many_malformed()
    with pytest.raises(UserError, match=r"40 of 540 rows of reviews .* wrong number of cells .*given\.csv, line 502"):
        tally_with(40).refuse_if_many_malformed()


def test_tallies_add_up_and_keep_only_a_few_examples(tmp_path):
    tallies = [read(tmp_path / str(n), "reviews", "sku,text\n7,fine\n" + "7,\n" * 9)[1] for n in range(3)]
    total = sum(tallies, Tally())
    assert (total.rows, total.skipped) == ({"reviews": 30}, {"blank text": 27})
    assert len(total.to_json()["skipped_examples"]) == 5

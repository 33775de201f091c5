import gzip
import json

import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

from rahgnn.corpus import Tally, open_corpus
from rahgnn.errors import UserError
from tests.corpus.files import (
    FORMS,
    SHOP,
    as_csv,
    as_lines,
    as_parquet,
    as_xlsx,
    assert_is_the_shop,
    opened,
    read,
    records,
    rows_of,
    save,
    save_shop,
    skipped_lines,
)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_tables(tmp_path, form):
    assert_is_the_shop(open_corpus(save_shop(tmp_path, form)))


def test_one_workbook_can_hold_a_sheet_for_each_table(tmp_path):
    assert_is_the_shop(open_corpus(None, dict.fromkeys(SHOP, save(tmp_path / "shop.xlsx", as_xlsx(**SHOP)))))


def test_one_json_object_can_hold_a_list_for_each_table(tmp_path):
    content = json.dumps({table: records(rows) for table, rows in SHOP.items()})
    assert_is_the_shop(open_corpus(None, dict.fromkeys(SHOP, save(tmp_path / "shop.json", content))))


def test_frames_have_the_stated_types_whatever_columns_the_file_lacks(tmp_path):
    [piece] = opened(tmp_path, "reviews", "sku,content\n7,fine\n").pieces("reviews")
    [frame] = piece.read(Tally())
    assert frame.schema == {"product_id": pl.String, "review_id": pl.String, "text": pl.String, "rating": pl.Float32}
    assert frame.rows() == [("7", None, "fine", None)]


def test_western_windows_text_keeps_its_accents(tmp_path):
    rows, _ = read(tmp_path, "reviews", "sku,text\n7,Café crème “très” bon\n".encode("cp1252"))
    assert rows[0][2] == "Café crème “très” bon"


def test_one_chinese_row_among_english_ones_is_enough_to_tell_gb18030(tmp_path):
    content = "sku,text\n" + "7,It works as well as the one I had before\n" * 300 + "8,质量很好，物流也快\n"
    assert read(tmp_path, "reviews", content.encode("gb18030"))[0][-1][2] == "质量很好，物流也快"


def test_utf8_is_read_as_such_after_a_long_ascii_start(tmp_path):
    rows, _ = read(tmp_path, "reviews", "sku,text\n" + "7,plain words only\n" * 20_000 + "8,很好\n")
    assert rows[-1][2] == "很好"


def test_quotes_in_unquoted_text_swallow_no_rows(tmp_path):
    texts = ['"Great" sound', '"never closed', 'a 12" cone', 'ends in 12" too', "plain"]
    rows, tally = read(tmp_path, "reviews", "sku\ttext\n" + "".join(f"7\t{text}\n" for text in texts), "tsv")
    assert [row[2] for row in rows] == texts
    assert not tally.skipped


def test_a_json_key_that_first_appears_late_is_still_read(tmp_path):
    asked = [{"sku": "7", "question": f"Number {n}, with some padding to fill the head?"} for n in range(5_000)]
    rows, _ = read(
        tmp_path, "questions", as_lines([*asked, {"sku": "8", "question": "Last?", "answer": "Yes"}]), "jsonl"
    )
    assert len(rows) == 5_001
    assert rows[-1][1:4] == ("8", "Last?", ["Yes"])


def test_half_a_surrogate_pair_is_dropped_and_a_whole_one_kept(tmp_path):
    texts = ["cut \ud83d", "\ude00 cut", "whole \ud83d\ude00"]
    rows, _ = read(tmp_path, "reviews", as_lines({"sku": "7", "text": text} for text in texts), "jsonl")
    assert [row[2] for row in rows] == ["cut", "cut", "whole 😀"]


def test_parquet_text_that_is_not_utf8_is_skipped(tmp_path):
    text = pa.array([b"fine", b"bro\xffken"]).view(pa.string())
    parquet.write_table(pa.table({"sku": pa.array(["7", "7"]).dictionary_encode(), "text": text}), tmp_path / "p")
    rows, tally = read(tmp_path, "reviews", (tmp_path / "p").read_bytes(), "parquet")
    assert rows == [("7", None, "fine", None)]
    assert skipped_lines(tally) == [(2, "bytes not in the file's encoding")]


def test_a_python_literal_is_never_run(tmp_path):
    trap = f"{{'sku': '7', 'text': open({str(tmp_path / 'ran')!r}, 'w').name}}"
    rows, tally = read(tmp_path, "reviews", f"{{'sku': '7', 'text': 'fine'}}\n{trap}\n", "json")
    assert len(rows) == 1
    assert skipped_lines(tally) == [(2, "not a JSON object")]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("suffix", "content", "message"),
    [
        ("parquet", as_parquet(SHOP["reviews"])[:-20], "damaged or cut short"),
        ("csv.gz", gzip.compress(as_csv(SHOP["reviews"]))[:-20], "damaged or cut short"),
        ("xlsx", as_xlsx(SHOP["reviews"])[:-200], "damaged or cut short"),
        ("json", json.dumps([{"sku": "7", "text": "fine"}] * 3)[:-1], "line 1, is not valid JSON .it ends too soon"),
        ("json", json.dumps([{"sku": "7", "text": "fine"}]) * 2, "another JSON document after line 1"),
        ("json", json.dumps({"data": [{"sku": "7", "text": "a"}], "page": 1}, indent=1) * 2, "another JSON document"),
        ("xls", b"\xd0\xcf\x11\xe0" + bytes(100), "old .xls workbook"),
        ("csv", bytes(range(128, 256)) + bytes(200), "not Parquet, xlsx or text"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 8 else "",
)
def test_an_unreadable_file_is_refused_by_name_and_cause(tmp_path, suffix, content, message):
    with pytest.raises(UserError, match=f"given.{suffix}.*{message}"):
        rows_of(opened(tmp_path, "reviews", content, suffix), "reviews")

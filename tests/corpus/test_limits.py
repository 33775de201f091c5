import gzip
import io
import zipfile

import pytest

from rahgnn.corpus.formats import streams
from rahgnn.corpus.limits import MAX_COLUMNS, MAX_LINE_BYTES, MAX_LITERAL_BYTES, MAX_NESTING, MAX_TEXT_CHARACTERS, MB
from rahgnn.errors import UserError
from tests.corpus.files import SHOP, as_csv, as_xlsx, read, skipped_lines

GOOD = '{"sku": "7", "text": "fine"}\n'


def test_a_text_is_taken_up_to_the_limit_and_refused_past_it(tmp_path):
    longest = "好" * MAX_TEXT_CHARACTERS
    rows, tally = read(tmp_path, "reviews", as_csv([["sku", "text"], ["7", longest], ["7", longest + "好"]]))
    assert [row[2] for row in rows] == [longest]
    assert skipped_lines(tally) == [(3, "text over the limit of 100,000 characters")]


@pytest.mark.parametrize(
    ("suffix", "start"),
    [
        ("csv", "sku,text\n7,"),
        ("csv", 'sku,text\n7,"'),
        ("jsonl", GOOD + '{"text": "'),
        ("json", f'[{GOOD},{{"text": "'),
    ],
)
def test_an_endless_line_is_refused(tmp_path, suffix, start):
    content = gzip.compress(start.encode() + b"a" * 3 * MAX_LINE_BYTES, 1)
    with pytest.raises(UserError, match="line 2, is over the limit of 8 MB"):
        read(tmp_path, "reviews", content, f"{suffix}.gz")


@pytest.mark.parametrize("quote", "\"'")
@pytest.mark.parametrize("depth", [MAX_NESTING, 500, 100_000])
def test_a_record_nested_past_the_limit_is_refused(tmp_path, quote, depth):
    def nested(levels):
        return f'{{"sku": "7", "text": "fine", "more": {"[" * levels}{"]" * levels}}}\n'.replace('"', quote)

    rows, tally = read(tmp_path, "reviews", nested(MAX_NESTING - 1) + nested(depth), "jsonl")
    assert len(rows) == 1
    assert skipped_lines(tally) == [(2, "nested over the limit of 32 levels")]


def test_a_document_nested_past_the_limit_is_refused(tmp_path):
    with pytest.raises(UserError, match="nested over the limit of 32"):
        read(tmp_path, "reviews", "[" * 100_000, "json")


def test_a_long_python_literal_is_refused_unparsed(tmp_path):
    _, tally = read(tmp_path, "reviews", GOOD + "{'more': [" + "1," * MAX_LITERAL_BYTES + "]}", "jsonl")
    assert skipped_lines(tally) == [(2, "not JSON, and over the limit of 1 MB for a Python literal")]


def test_too_many_columns_are_refused(tmp_path):
    with pytest.raises(UserError, match="limit of 16,384 columns"):
        read(tmp_path, "attributes", "sku" + ",a" * MAX_COLUMNS + "\n")


def test_a_workbook_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "MAX_UNPACKED_BYTES", MB)
    content = io.BytesIO(as_xlsx(SHOP["reviews"]))
    with zipfile.ZipFile(content, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet2.xml", b" " * MB)
    with pytest.raises(UserError, match="unpacks to more than the limit of 1 MB"):
        read(tmp_path, "reviews", content.getvalue(), "xlsx")

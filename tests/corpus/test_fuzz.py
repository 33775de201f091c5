"""Seeded properties. RAHGNN_FUZZ_ROUNDS makes the run longer."""

import gzip
import json
import os
import random
from contextlib import suppress

import pytest

from rahgnn.corpus import Tally, check_corpus
from rahgnn.corpus.formats.quoting import whole_rows
from rahgnn.corpus.tables import REQUIRED, SCHEMAS, TABLES
from rahgnn.errors import UserError
from tests.corpus.files import FORMS, SHOP, as_csv, as_lines, opened, read

ROUNDS = int(os.environ.get("RAHGNN_FUZZ_ROUNDS", 100))
SYNTAX = [*(bytes([byte]) for byte in b"\"',;\t\r\n{}[]:\\\0\xff&<= "), b"null", b"\\ud83d", b"\xef\xbb\xbf", b"1e999"]
SHAPES = [
    ("sku", "question", "answers", "split", "text", "rating", "key", "value", "category"),
    ("asin", "questions", "reviews", "attributes", "title"),
    ("asin", "questionText", "review_snippets", "answers", "category"),
    ("asin", "question", "candidate", "source", "answer"),
    ("asin", "salesRank", "title", "details", "categories"),
    ("article", "abstract", "reviews", "attributes", "first_cate"),
]


def damaged(content, rng):
    data = bytearray(content)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(data) + 1)
        same_size, other = rng.randbytes(1), rng.choice([*SYNTAX, b"", data[rng.randrange(at + 1) : at]])
        data[at : at + 1] = rng.choice([same_size, other])
    return bytes(data[: rng.choice([None, None, None, rng.randrange(len(data) + 1)])])


def any_value(rng, depth=0):
    kind = rng.randrange(6 if depth < 3 else 4)
    if kind < 4:
        return rng.choice(["7", "test", "attribute", "a: b", "", "['x']", "\ud83d", None, True, 7, 10**30, 1e300, 0.5])
    items = [any_value(rng, depth + 1) for _ in range(rng.randrange(3))]
    return items if kind == 4 else {rng.choice(["text", "key", "value", "answers", ""]): item for item in items}


def assert_result_or_clear_error(folder, table, content, suffix):
    with suppress(UserError):
        corpus = opened(folder, table, content, suffix)
        for piece in corpus.pieces(*TABLES):
            for frame in piece.read(Tally()):
                assert frame.schema == SCHEMAS[piece.table]
                assert all(cell.strip() and cell.encode() for name in REQUIRED[piece.table] for cell in frame[name])
        report = check_corpus(corpus)
        assert json.dumps(report.to_json(), allow_nan=False)
        assert all(line.isprintable() for line in report.lines())


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_a_damaged_file_ends_in_a_result_or_a_clear_error(tmp_path, seed):
    rng = random.Random(seed)
    table, form = rng.choice(TABLES), rng.choice(list(FORMS))
    content = FORMS[form](SHOP[table])
    if form.lower().endswith(".gz") and rng.random() < 0.5:
        content = gzip.decompress(content)
    assert_result_or_clear_error(tmp_path, table, damaged(content, rng), form)


@pytest.mark.parametrize("seed", range(ROUNDS // 2))
def test_records_of_any_shape_end_in_a_result_or_a_clear_error(tmp_path, seed):
    rng = random.Random(seed)
    keys = rng.choice(SHAPES)
    values = [{key: any_value(rng) for key in keys if rng.random() < 0.95} for _ in range(rng.randint(1, 4))]
    assert_result_or_clear_error(tmp_path, rng.choice(TABLES), as_lines(values, rng.choice([json.dumps, repr])), "json")


@pytest.mark.parametrize("seed", range(ROUNDS // 5))
def test_whatever_the_csv_module_writes_is_read_back(tmp_path, seed):
    rng = random.Random(seed)
    texts = ["".join(rng.choices("\"',;|\t\n\\ a好", k=rng.randrange(12))).strip() + "." for _ in range(20)]
    rows = [["sku", "text"], *(["7", text] for text in texts)]
    content = as_csv(rows, rng.choice(",;|\t"), rng.choice(["\n", "\r\n", "\r"]))
    assert [row[2] for row in read(tmp_path, "reviews", content)[0]] == texts


def test_rows_do_not_depend_on_where_a_block_ends():
    def texts(rows):
        return [rows.text[start:end] for start, end in zip(rows.starts, rows.ends, strict=True)]

    rng = random.Random(0)
    for _ in range(ROUNDS * 10):
        data = bytes(rng.choices(b'"",,\n\raa', k=rng.randrange(24)))
        cut = rng.randint(0, len(data))
        first = whole_rows(data[:cut], ",", last=False)
        second = whole_rows(first.rest + data[cut:] + b"\n", ",", last=True)
        assert texts(first) + texts(second) == texts(whole_rows(data + b"\n", ",", last=True)), (data, cut)
        assert not second.rest

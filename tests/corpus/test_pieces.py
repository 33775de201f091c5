import gzip
import json
import random

import pytest

from rahgnn.corpus import Tally, limits
from tests.corpus.files import as_csv, as_lines, as_parquet, opened, read, records, rows_of, skipped_lines

# Chosen to look like the ends of cells and rows.
AWKWARD = ['"', '""', ",", "\n", '",\n"', "\n7,x,y\n", "word", "质量很好，物流也快", " ", ";"]


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(limits, "PIECE_BYTES", 128_000)
    monkeypatch.setattr(limits, "BLOCK_BYTES", 50_001)


def awkward_reviews(seed, count=14_000):
    rng = random.Random(seed)
    texts = ("".join(rng.choices(AWKWARD, k=rng.randrange(1, 12))) + "." for _ in range(count))
    return [["sku", "id", "text"], *([f"p{rng.randrange(9)}", f"r{n}", text] for n, text in enumerate(texts))]


def assert_same(corpus, rows):
    assert rows_of(corpus, "reviews") == [(product, id, text.strip(), None) for product, id, text in rows[1:]]


@pytest.mark.parametrize(("seed", "end", "encoding"), [(0, "\n", "utf-8"), (1, "\r\n", "gb18030"), (2, "\r", "utf-8")])
def test_a_csv_with_line_breaks_in_cells_is_split_between_rows(tmp_path, seed, end, encoding):
    rows = awkward_reviews(seed)
    corpus = opened(tmp_path, "reviews", as_csv(rows, end=end, encoding=encoding))
    assert len(corpus.pieces("reviews")) >= 3
    assert all(list(piece.read(Tally())) for piece in corpus.pieces("reviews"))
    assert_same(corpus, rows)


@pytest.mark.parametrize(
    ("suffix", "write", "splits"),
    [
        ("jsonl", lambda rows: as_lines(records(rows)), True),
        ("parquet", lambda rows: as_parquet(rows, row_group_size=1000, compression="uncompressed"), True),
        ("csv.gz", lambda rows: gzip.compress(as_csv(rows), 0), False),
        ("txt", lambda rows: as_csv(rows, encoding="utf-16"), False),
        ("json", lambda rows: json.dumps(records(rows), ensure_ascii=False, indent=1), False),
    ],
)
def test_other_formats_give_each_row_once_whether_split_or_not(tmp_path, suffix, write, splits):
    rows = awkward_reviews(3)
    corpus = opened(tmp_path, "reviews", write(rows), suffix)
    assert (len(corpus.pieces("reviews")) > 1) == splits
    assert_same(corpus, rows)


def test_a_cell_full_of_what_looks_like_rows_is_not_cut(tmp_path):
    rows = [["sku", "id", "text"], *(["p", f"r{n}", "7,x,y\n" * 200 + "7,x,y"] for n in range(400))]
    assert_same(opened(tmp_path, "reviews", as_csv(rows)), rows)


def test_text_with_stray_quotes_everywhere_loses_no_row(tmp_path):
    rows = [["sku", "id", "text"], *(["p", f"r{n}", f'a {n}" cone'] for n in range(20_000))]
    assert_same(opened(tmp_path, "reviews", "".join(",".join(row) + "\n" for row in rows)), rows)


def test_a_line_number_counts_from_the_top_of_the_file_whichever_piece_holds_it(tmp_path):
    content = as_csv(awkward_reviews(4), end="\r\n") + b"p,r,too,many\r\n"
    tallies = []
    for piece in reversed(opened(tmp_path, "reviews", content).pieces("reviews")):
        tallies.append(Tally())
        list(piece.read(tallies[-1]))
    assert skipped_lines(sum(tallies, Tally())) == [(content.count(b"\n"), "wrong number of cells")]


def test_one_huge_row_group_comes_in_bounded_frames(tmp_path):
    content = as_parquet([["sku", "text"], *[["7", "fine"]] * 150_000], row_group_size=10**6)
    [piece] = opened(tmp_path, "reviews", content, "parquet").pieces("reviews")
    assert [frame.height for frame in piece.read(Tally())] == [65_536, 65_536, 18_928]


def test_json_lines_read_alike_on_the_quick_and_the_careful_path(tmp_path):
    values = [{"sku": 7, "id": None, "text": "2024-01-02", "rating": 4.5}, {"sku": 8, "id": "r", "text": "é\n好"}]
    quick, careful = (read(tmp_path, "reviews", as_lines(values, end=end), "jsonl")[0] for end in ("\n", "\n\n"))
    assert quick == careful == [("7", None, "2024-01-02", 4.5), ("8", "r", "é\n好", None)]

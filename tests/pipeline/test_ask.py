"""One typed question."""

import json
import subprocess
import sys

import polars as pl
import pytest

import rahgnn
from rahgnn.corpus import open_corpus
from rahgnn.corpus.piece import Piece
from rahgnn.corpus.products import rows_of
from rahgnn.sample.shop import write_shop


@pytest.fixture
def places(sample_run, tmp_path):
    write_shop(tmp_path, 2)
    return {"corpus": tmp_path, "store": str(sample_run[1].location)}


def test_ask_gives_the_answer_that_the_backfill_gave(sample_run):
    rows = pl.read_parquet(f"{sample_run[1].location}/answers/*.parquet").sort("confidence", descending=True)
    for row in rows.group_by(pl.col("question").str.contains(r"\p{Han}").alias("chinese")).head(1).to_dicts():
        asked = rahgnn.ask(row["question"], product=row["product_id"])
        assert (asked["answer"], asked["status"], asked["model"]) == (row["answer"], row["status"], row["model"])
        # In bfloat16 the last digits depend on the batch.
        assert asked["confidence"] == pytest.approx(row["confidence"], abs=0.02)
        assert asked["evidence"][0] == pytest.approx(row["evidence"][0], abs=0.05)


def test_the_command_prints_one_object_and_imports_no_ray(sample_run):
    command = [sys.executable, "-X", "importtime", "-m", "rahgnn", "ask", "--product", "p0", "What colour?", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    assert json.loads(done.stdout)["evidence"] and "synthetic sample shop" in done.stderr
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "torch" in imported and "ray" not in imported


def test_a_review_cannot_drive_the_terminal(places):
    review = {"product_id": ["new"], "text": ["The lid \x1b[2J\x07 is\nred"]}
    pl.DataFrame(review).write_parquet(places["corpus"] / "reviews.parquet")
    printed = str(rahgnn.ask("Is the lid red? \udcff", product=" new ", **places))
    assert "The lid \ufffd[2J\ufffd is red" in printed and "\x1b" not in printed


def test_a_known_product_with_an_empty_page_has_no_evidence(places):
    pl.DataFrame({"product_id": ["bare"]}).write_parquet(places["corpus"] / "products.parquet")
    asked = rahgnn.ask("Is it red?", product="bare", **places)
    assert (asked["answer"], asked["status"], asked["evidence"]) == (None, "no_evidence", [])


def test_mistakes_get_one_line(places, tmp_path):
    for question, product, changes, says in (
        ("Is it red?", "p9\n9", {}, "no product 'p9 9'"),
        (" <br> ", "p0", {}, "question is blank"),
        ("Is it red?", "p0", {"store": tmp_path / "new"}, "no model yet"),
    ):
        with pytest.raises(rahgnn.UserError, match=says) as caught:
            rahgnn.ask(question, product=product, **places | changes)
        assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("ids", "form", "rows_read"),
    [
        (["1", "2", '="7"', "3", "4", "5", "8", " 7"], "parquet", 4),
        ([1, None, 7, 3, 4, 5, 8, 7], "parquet", 4),
        ([1.0, 2.0, 7.0, 3.0, 4.0, 5.0, 8.0, 7.0], "parquet", 4),
        ([1, 2, 7, 3, 4, 5, 8, 7], "hive", 2),
        (["007", "2", "7.0", "3", "4", "5", "8", "7"], "csv", 8),
    ],
)
def test_a_products_rows_are_found_however_its_id_is_written(tmp_path, monkeypatch, ids, form, rows_read):
    pl.DataFrame({"product_id": ["7"], "question": ["Is it red?"]}).write_csv(tmp_path / "questions.csv")
    reviews = pl.DataFrame({"sku": ids, "text": list("abcdefgh")})
    if form == "hive":
        for (sku,), part in reviews.partition_by("sku", as_dict=True, include_key=False).items():
            part.write_parquet(tmp_path / f"reviews/sku={sku}/part.parquet", mkdir=True)
    elif form == "csv":
        reviews.write_csv(tmp_path / "reviews.csv")
    else:
        reviews.write_parquet(tmp_path / "reviews.parquet", row_group_size=2, use_pyarrow=True)
    read, seen = Piece.read, []
    monkeypatch.setattr(Piece, "read", lambda *given: (seen.append(len(rows)) or rows for rows in read(*given)))
    assert rows_of("7", open_corpus(str(tmp_path)), "reviews")["text"].to_list() == ["c", "h"]
    assert sum(seen) == rows_read

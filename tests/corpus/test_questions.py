import json
from collections import Counter

import polars as pl
import pytest

from rahgnn.corpus import Tally, answer_hash, read_questions, refuse_unmatched_ids
from rahgnn.errors import UserError
from rahgnn.hashing import derived_id
from tests.corpus.files import as_csv, as_lines, as_parquet, opened, read, records


def splits_of(tmp_path, products, stated=None):
    rows = zip(map(str, products), stated or [None] * len(products), strict=True)
    table = [["sku", "question", "answer", "split"], *([p, f"Number {n}?", "Yes", s] for n, (p, s) in enumerate(rows))]
    return read_questions(opened(tmp_path, "questions", as_csv(table)), Tally())


def test_a_missing_id_is_the_hash_of_product_and_text(tmp_path):
    rows, _ = read(tmp_path, "questions", "pid,问题,回答\n7,防水吗,防\n7, 防水吗 ,不防\n7,防水吗,防\n8,防水吗,\n")
    ids = pl.DataFrame({"product_id": ["7", "8"], "question": "防水吗"}).select(derived_id("question")).to_series()
    assert rows == [(ids[0], "7", "防水吗", ["防", "不防"], "train"), (ids[1], "8", "防水吗", [], None)]


@pytest.mark.parametrize("suffix", ["parquet", "jsonl", "json", "csv"])
def test_an_empty_list_of_answers_is_an_open_question(tmp_path, suffix):
    answers = [["Yes", "No, it's not"], [], None, [" "]]
    rows = [["id", "sku", "question", "answers"], *([f"q{n}", "7", "Is it?", a] for n, a in enumerate(answers))]
    content = {
        "parquet": as_parquet(rows),
        "jsonl": as_lines(records(rows)),
        "json": json.dumps(records(rows)),
        "csv": as_csv(rows),
    }
    assert [row[3] for row in read(tmp_path, "questions", content[suffix], suffix)[0]] == [answers[0], [], [], []]


def test_placeholders_leave_a_question_open_and_short_answers_do_not(tmp_path):
    placeholders, real = ["无回答", "暂无回答。", "NULL", "No answer yet", "Ask Later"], ["无", "None", "No", "[1]"]
    table = [["sku", "question", "answer"], *([f"p{n}", "Any?", a] for n, a in enumerate(placeholders + real))]
    rows, tally = read(tmp_path, "questions", as_csv(table), no_answer=["ask later"])
    assert [row[3] for row in rows] == [[]] * 5 + [[answer] for answer in real]
    assert not tally.skipped


def test_the_stores_own_answer_is_not_a_persons_after_a_round_trip(tmp_path):
    shown = pl.DataFrame({"question_id": ["q1", "q2"], "answer": "It's 5 cm & light, 很好。"})
    exported = "<p>It&#39;s ５ cm &amp;  light，很好</p>"
    table = [["id", "sku", "question", "answer"], *([id, "7", "Size?", exported] for id in ("q1", "q2", "q3"))]
    corpus = opened(tmp_path, "questions", as_csv([*table, ["q2", "7", "Size?", "It's 6 cm"]]))
    questions = read_questions(corpus, Tally(), shown.select("question_id", answer_hash=answer_hash(pl.col("answer"))))
    assert questions["answers"].to_list() == [[], ["It's 6 cm"], ["It's ５ cm &  light，很好"]]


@pytest.mark.parametrize("second", ["q1,7,Other?", "q1,8,This?"])
def test_one_id_on_two_questions_is_an_error(tmp_path, second):
    with pytest.raises(UserError, match="id q1 is on two different questions"):
        read(tmp_path, "questions", f"question_id,sku,question\nq1,7,This?\n{second}\n")


@pytest.mark.parametrize("content", ["", "sku,question\n", "sku,question\n7, \n"])
def test_a_corpus_without_questions_is_an_error(tmp_path, content):
    with pytest.raises(UserError, match="no questions"):
        read(tmp_path, "questions", content)


def test_products_split_about_80_10_10_and_stay_put_as_the_corpus_grows(tmp_path):
    before, after = (splits_of(tmp_path, list(range(count)) * 2) for count in (2_000, 3_000))
    by_product = before.select("product_id", "split").unique()
    assert by_product.height == 2_000
    assert Counter(by_product["split"]) == pytest.approx({"train": 1600, "validation": 200, "test": 200}, abs=40)
    assert by_product.join(after, on=["product_id", "split"], how="anti").is_empty()


def test_at_most_5000_are_held_out_for_each_split(tmp_path):
    assert Counter(splits_of(tmp_path, range(60_000))["split"]) == {"train": 50_000, "validation": 5_000, "test": 5_000}


@pytest.mark.parametrize("products", [[1, 2, 3], [1, 1, 1], [1, 1, 2], [1, 2, 3, 4, 5], [1] * 50 + [2, 3]])
def test_no_split_is_empty_given_three_answered_questions(tmp_path, products):
    assert set(splits_of(tmp_path, products)["split"]) == {"train", "validation", "test"}


def test_stated_splits_are_kept_and_only_missing_ones_are_drawn(tmp_path):
    def counts(*stated):
        return Counter(splits_of(tmp_path, range(len(stated)), stated)["split"])

    assert counts("Train", "dev", "TEST", None, None) == {"train": 3, "validation": 1, "test": 1}
    assert counts("train", "train", "test") == {"train": 1, "validation": 1, "test": 1}
    assert counts("train", "train", "val") == {"train": 2, "validation": 1}
    with pytest.raises(UserError, match=r"holds 'holdout'\. Use train, validation or test"):
        counts("train", "holdout")


def test_unmatched_ids_are_shown_from_each_side():
    asked = pl.Series(["SKU-7"] * 100)
    refuse_unmatched_ids(asked, 10, "7")
    with pytest.raises(UserError, match="questions have 'SKU-7' and the evidence has '7'"):
        refuse_unmatched_ids(asked, 1, "7")
    with pytest.raises(UserError, match="no review and no attribute"):
        refuse_unmatched_ids(asked, 0, None)

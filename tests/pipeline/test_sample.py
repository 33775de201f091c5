"""What a newcomer meets."""

import re

import polars as pl

from rahgnn.answer_table import ANSWERS
from rahgnn.sample.shop import make_shop
from tests.graphs import words_of
from tests.pipeline.conftest import rahgnn, rahgnn_json


def test_the_first_run_says_what_it_does_with_no_ray_noise(sample_run):
    done, _ = sample_run
    assert "synthetic sample shop" in done.stdout.splitlines()[0]
    assert "80 open questions: 80 generated" in done.stdout and done.stdout.count("  A: ") == 3
    assert [line for line in done.stderr.splitlines() if not re.fullmatch(r"[\w ]+: [\d,]+ of [\d,]+", line)] == []


def test_answers_are_as_the_contract_has_them(sample_run):
    _, store = sample_run
    names = store.files.names("answers")
    assert all(re.fullmatch(r"answers/[^/]+\.parquet", name) for name in names)
    assert all(store.files.read_table(name).schema == ANSWERS for name in names)
    answers = pl.read_parquet(f"{store.location}/answers/*.parquet")
    open_questions = make_shop()["questions"].filter(pl.col("answer").is_null())
    columns = ["question_id", "product_id", "question"]
    assert sorted(answers[columns].rows()) == sorted(open_questions[columns].rows())
    assert ((answers["status"] == "answered") == answers["reason"].is_null()).all()
    assert (answers["status"] == "answered").mean() > 0.8 and answers["confidence"].is_between(0, 1).all()
    assert not answers["answer"].str.contains(r"<unk>|\p{Han} | \p{Han}").any()


def test_nine_in_ten_test_answers_state_the_right_fact(sample_run, tmp_path):
    result = rahgnn_json("evaluate", "--out", tmp_path / "test.parquet")
    rows = pl.read_parquet(tmp_path / "test.parquet").join(make_shop()["questions"], on="question_id")
    right = [
        f" {' '.join(words_of(fact))} " in f" {' '.join(words_of(answer))} "
        for fact, answer in rows["fact", "answer"].rows()
    ]
    by_kind = rows.with_columns(right=pl.Series(right)).group_by("kind").agg(pl.col("right").mean())
    assert len(rows) == result["questions"] == 80 and len(by_kind) == 3
    assert by_kind["right"].min() >= 0.9, by_kind


def test_check_and_status_report_the_sample(sample_run):
    checked, status = rahgnn_json("check"), rahgnn_json("status")
    assert [checked[key] for key in ("questions", "open_questions", "reviews", "attributes")] == [1360, 80, 3400, 1020]
    assert sum(status["statuses"].values()) == 80
    assert [run["verb"] for run in status["runs"]][:2] == ["train", "backfill"]
    assert f"* {status['current_model']}" in rahgnn("status").stdout

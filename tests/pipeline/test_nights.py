"""One backfill after another, on real Ray."""

import json

import polars as pl
import pytest

from rahgnn.errors import UserError
from rahgnn.pipeline.backfill import backfill, trial
from rahgnn.pipeline.prepare import prepare
from rahgnn.store.answers import Published
from tests.pipeline.conftest import Shop
from tests.servers import AWS

ID = pl.col("question_id")


def opened(shop, sample_run):
    """Has the sample's model, and 136 questions that are all open."""
    shop.take_model(sample_run[1])
    shop.tables["questions"] = shop.tables["questions"].select(
        "question_id", "product_id", "question", answer=pl.lit(None, pl.String)
    )
    return shop


@pytest.fixture
def shop(shop, sample_run):
    return opened(shop, sample_run)


def night(shop, **options):
    result = backfill(shop.job(), **options)
    return result["generated"], result["kept"], result["removed"]


def append(shop, table, *rows):
    shop.tables[table] = pl.concat([shop.tables[table], pl.DataFrame(list(rows))], how="diagonal_relaxed")


def change(shop, question_id, **values):
    changed = {name: pl.when(question_id == ID).then(pl.lit(value)).otherwise(name) for name, value in values.items()}
    shop.tables["questions"] = shop.tables["questions"].with_columns(**changed)


def test_only_what_changed_is_generated(tmp_path, store_url, ray_capacity, sample_run):
    shop = opened(Shop(tmp_path, store_url, ray_capacity), sample_run)
    assert night(shop) == (136, 0, 0)
    files, first = shop.files("answers", "graphs"), shop.answers()

    shop.tables = {name: table.reverse() for name, table in shop.tables.items()}
    assert night(shop) == (0, 136, 0)
    assert shop.files("answers", "graphs") == files

    append(shop, "reviews", {"product_id": "p4", "review_id": "new", "text": "Delivery was by zeppelin."})
    assert night(shop) == (4, 132, 0)
    assert set(shop.answers().join(first, on=["question_id", "generated_at"], how="anti")["product_id"]) == {"p4"}

    shop.tables["reviews"] = shop.tables["reviews"].filter(pl.col("review_id") != "new")
    shop.tables["questions"] = shop.tables["questions"].filter(ID != "q0")
    change(shop, "q40", answer="A person says it is fine.")
    change(shop, "q50", question="What colour is it, please?")
    append(shop, "questions", {"question_id": "bare", "product_id": "unknown", "question": "Any good?"})
    assert night(shop) == (4 + 1 + 1, 129, 2)
    answers = shop.answers()
    assert sorted(answers["question_id"]) == sorted({*first["question_id"], "bare"} - {"q0", "q40"})
    assert answers.filter(question_id="bare")["status", "answer", "reason"].row(0) == (
        "no_evidence",
        None,
        "empty_page",
    )
    assert not any(
        "zeppelin" in str(pl.read_parquet(data).rows()) for data in shop.files("answers", "graphs", "drafts").values()
    )

    runs = shop.files("runs")
    assert not any(AWS["AWS_SECRET_ACCESS_KEY"].encode() in data for data in runs.values())
    last = json.loads(runs[max(runs)])
    assert (last["rows"]["reviews"], last["removed"], last["settings"]["store"]) == (340, 2, store_url)
    assert last["seconds"]["Answering"] > 0


def test_a_shown_answer_that_comes_back_in_the_export_is_not_a_persons(shop):
    night(shop)
    shown = shop.answers().filter(status="answered").row(0, named=True)
    change(shop, shown["question_id"], answer=f" {shown['answer']} ")
    assert night(shop) == (0, 136, 0)
    assert night(shop, force=True) == (136, 0, 0)


def test_a_shrunken_export_stops_the_night_and_changes_nothing(shop):
    night(shop)
    whole, files = dict(shop.tables), shop.files("answers", "graphs", "runs", "shown")
    for table, says in (
        ("questions", "68 questions, down from 136"),
        ("reviews", "170 reviews"),
        ("attributes", "51 attr"),
    ):
        shop.tables = whole | {table: whole[table].head(len(whole[table]) // 2)}
        with pytest.raises(UserError, match=says):
            night(shop)
        assert shop.files("answers", "graphs", "runs", "shown") == files

    shop.tables = whole | {"questions": whole["questions"].with_columns(question=pl.lit("Zzz?"))}
    with pytest.raises(UserError, match=r"Only 0 of \d+ answered rows"):
        night(shop)
    assert shop.files("answers").items() <= files.items()

    shop.tables = whole | {"questions": whole["questions"].head(20)}
    assert night(shop, allow_shrink=True) == (0, 20, 116)
    shop.tables["questions"] = whole["questions"].head(15)  # a handful
    assert night(shop) == (0, 15, 5)
    shop.tables["questions"] = whole["questions"].head(15).with_columns(answer=pl.lit("People have answered."))
    assert night(shop) == (0, 0, 15)
    assert len(shop.files("answers")) == 16


def test_a_crash_while_publishing_keeps_finished_work(shop, monkeypatch):
    replace = Published.replace

    def crash(published, number, drafts):
        if number == 5:
            raise MemoryError
        replace(published, number, drafts)

    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr(Published, "replace", crash)
        night(shop)
    assert night(shop) == (0, 136, 0)
    assert shop.answers()["question_id"].n_unique() == len(shop.answers()) == 136
    assert not shop.files("drafts")
    assert [run["outcome"] for run in shop.store.last_runs(2)] == ["failed: MemoryError", "ok"]


def test_a_limit_tries_a_few_and_publishes_nothing(shop):
    result = trial(shop.job(), 5)
    assert result["generated"] == len(result["examples"]) == 5
    assert not shop.files("answers", "graphs", "drafts", "trial", "shown")


def test_ids_that_do_not_match_stop_the_run(shop):
    shop.tables["questions"] = shop.tables["questions"].with_columns(product_id="sku-" + pl.col("product_id"))
    with pytest.raises(UserError, match="sku-p"):
        prepare(shop.job())
    assert not shop.files("graphs")

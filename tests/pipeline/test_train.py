"""Training on real Ray Train, at a small size."""

import shutil
from dataclasses import replace

import polars as pl
import pytest

from rahgnn.errors import RunError
from rahgnn.pipeline.backfill import backfill
from rahgnn.pipeline.train import train
from rahgnn.presets import PRESETS, Preset
from rahgnn.sample.shop import make_shop
from tests.backbones import write_tiny


@pytest.fixture(autouse=True)
def _small(monkeypatch):
    for name, preset in PRESETS.items():
        size = replace(preset.architecture, embedding=32, hidden=32, value_rank=8)
        monkeypatch.setitem(PRESETS, name, replace(preset, architecture=size))


def test_a_worse_model_becomes_current_only_when_promoted(shop, sample_run):
    shop.take_model(sample_run[1])
    good = shop.store.models.current()
    backfill(shop.job())
    shop.tables["reviews"] = shop.tables["reviews"].filter(pl.col("product_id") != "p0")
    for table in ("reviews", "attributes"):
        shop.tables[table] = shop.tables[table].filter(pl.col("product_id") != "p1")

    result = train(shop.job(model="rahgnn-paper", max_steps=5))
    assert (result["steps"], result["promoted"], result["threshold"]) == (5, False, None)
    assert shop.store.models.current() == good and not shop.files("training")
    left_out = result["left_out"]
    assert (left_out["no_evidence"], left_out["open"], left_out["test"], left_out["validation"]) == (4, 8, 8, 8)
    assert left_out["no_related_review"] >= 4 and sum(left_out.values()) + result["training_examples"] == 136

    shop.store.models.promote(shop.store.models.find("rahgnn-paper"))
    night = backfill(shop.job(), allow_shrink=True)
    assert (night["generated"], night["statuses"]["answered"]) == (8, 0)
    assert set(shop.answers()["model"]) == {result["model"]}


def test_the_vocabulary_is_the_training_splits_and_the_dictionary_stays_with_the_model(shop, tmp_path):
    (tmp_path / "words.txt").write_text("给妹妹买的\n目前很满意\n价格实惠\n已经是第二次购买了\n")
    shop.tables = make_shop(68)
    held_out = pl.col("split").ne_missing("train")
    marked = pl.col("question") + pl.when(held_out).then(pl.lit(" heldout")).otherwise(pl.lit(" trained"))
    shop.tables["questions"] = shop.tables["questions"].with_columns(question=marked)
    train(shop.job(max_steps=1, dictionary=str(tmp_path / "words.txt")))
    words = shop.store.models.parts(shop.store.models.current()).vocabulary().words
    assert "trained" in words and "目前很满意" in words and "heldout" not in words

    (tmp_path / "words.txt").unlink()
    assert backfill(shop.job(), force=True)["generated"] == 16
    lexicons = pl.concat(pl.read_parquet(data)["lexicon"] for data in shop.files("graphs").values())
    assert "目前很满意" in lexicons.explode()


def test_a_pretrained_model_trains_on_two_workers_and_backfills_without_its_source(shop, tmp_path):
    texts = [str(table.rows()) for table in shop.tables.values()]
    folders = {kind: write_tiny(tmp_path / "hub" / kind, kind, texts) for kind in ("t5", "reranker")}
    settings = {"model": "rahgnn-pretrained", "backbone": folders["t5"], "reranker": folders["reranker"]}
    result = train(shop.job(**settings, max_steps=2, workers=2))
    assert result["steps"] == 2 and "too few" in result["unproven"]
    shutil.rmtree(tmp_path / "hub")
    night = backfill(shop.job())
    assert (night["generated"], night["statuses"]["answered"]) == (8, 0)
    assert "model_error" not in shop.answers()["reason"]


def test_a_system_with_nothing_to_learn_is_stored_and_backfills(shop):
    assert train(shop.job(model="tfidf"))["steps"] == 0 and backfill(shop.job())["generated"] == 8
    assert all(row["answer"].lower() in row["evidence"][0]["text"].lower() for row in shop.answers().to_dicts())


def test_a_run_that_diverges_leaves_no_model(shop, monkeypatch):
    preset = PRESETS["rahgnn"]
    monkeypatch.setitem(PRESETS, "rahgnn", Preset(preset.architecture, replace(preset.recipe, rate=1e30)))
    with pytest.raises(RunError, match="diverged"):
        train(shop.job(max_steps=4), promote=True)
    assert not shop.files("models", "training")

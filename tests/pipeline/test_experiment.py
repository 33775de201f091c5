"""`rahgnn experiment` on real Ray."""

import openpyxl
import polars as pl
import pytest

import rahgnn
from rahgnn.pipeline.snapshot import data_digest


def test_it_compares_systems_does_only_what_is_missing_and_leaves_the_models_alone(shop, sample_run, tmp_path):
    shop.take_model(sample_run[1])
    models, out = shop.files("models"), tmp_path / "new/results"
    places = {"corpus": shop.job().config.corpus, "store": shop.store_url}
    budget = {**places, "max_steps": 2, "hidden": 16, "out": out}
    first = rahgnn.experiment(models=["paag", "imcp", "bm25"], **budget)
    earlier = {name: data for name, data in shop.files("experiments").items() if "/answers/" in name}
    second = rahgnn.experiment(models=["paag", "bm25"], seeds=2, **budget)
    assert [(one["trained"], one["kept"]) for one in (first, second)] == [(3, 0), (1, 2)]
    assert earlier.items() < shop.files("experiments").items()
    assert shop.files("models") == models and not shop.files("answers", "experiments/work")

    systems = {row["system"]: row for row in pl.read_parquet(out / "systems.parquet").to_dicts()}
    assert [(name, own["seeds"], own["steps"]) for name, own in systems.items()] == [
        ("bm25", [0], 0),
        ("imcp", [0], 2),
        ("paag", [0, 1], 2),
    ]
    assert systems["paag"]["parameters"] > systems["imcp"]["parameters"] > systems["bm25"]["parameters"] == 0
    assert systems["bm25"]["bleu1"] > 10 and "| `paag` | 2.02 |" in (out / "tables.md").read_text()
    assert set(pl.read_parquet(out / "categories.parquet")["category"]) <= set(shop.tables["products"]["category"])

    book = openpyxl.load_workbook(sheet := out / second["files"][-1])
    for row in book.active.iter_rows(min_row=2, max_col=5):
        row[4].value = 2
    book.save(sheet)
    assert rahgnn.experiment(models=["bm25"], **budget)["files"][-1] == sheet.name  # and it keeps the ratings
    rated = {row["system"]: row for row in rahgnn.ratings([sheet], **places)["ratings"]}
    assert (rated["bm25"]["ratings"], rated["bm25"]["mean"], rated["bm25"]["scale"]) == (8, 2, "fluency")


@pytest.mark.parametrize(
    ("given", "says"),
    [
        ({"model": "paag"}, "models="),
        ({"models": ["pag"]}, "--model: pag is not one of"),
        ({"tables": ["2"]}, "--table: 2 is not one of"),
        ({"hidden": 33}, "even"),
        ({"seeds": 0}, "1 or more"),
        ({"seeds": 2, "seed": 2**63 - 1}, "no room"),
    ],
)
def test_a_mistake_is_refused_before_any_work(given, says, tmp_path):
    with pytest.raises(rahgnn.UserError, match=says):
        rahgnn.experiment(corpus=tmp_path, store=tmp_path / "store", **given)


def test_questions_that_change_their_ids_make_another_experiment():
    graphs = pl.DataFrame({"question_id": ["a", "b"], "fingerprint": [1, 2], "split": "test", "answers": [["x"]] * 2})
    assert data_digest(graphs) == data_digest(graphs.reverse())
    assert data_digest(graphs) != data_digest(graphs.with_columns(pl.col("question_id").reverse()))

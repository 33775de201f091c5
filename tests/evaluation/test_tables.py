"""What an experiment runs, and how it is written up."""

import polars as pl
import pytest

from rahgnn.evaluation.scoring import Scorer
from rahgnn.evaluation.vectors import Vectors
from rahgnn.experiments.comparison import Comparison
from rahgnn.experiments.design import JD_BLEU, TABLES, contenders
from rahgnn.experiments.sweep import plot, sweep_points
from rahgnn.experiments.tables import markdown
from tests.graphs import PLAIN


def test_by_default_every_system_is_run_and_no_model_twice():
    wanted = contenders([], [], most_neighbours=20)
    assert set(JD_BLEU) <= {one.name for one in wanted}
    # Four depths with 2, 5, 10 and all edges, of which two are `rasig` and `rahgnn-paper`.
    assert len(wanted) == len({one.preset for one in wanted}) == 19 + 14
    assert [one.name for one in contenders(["critic"], ["paag", "bm25"], 20)] == [
        "paag",
        "bm25",
        "ragf",
        "ragfd",
        "ragfwd",
    ]


def test_the_tables_give_each_systems_mean_and_spread_and_users_text_stays_text():
    said = "the lid is made of oak"
    questions = pl.DataFrame({"question_id": ["q"], "answers": [[said]], "category": ["a|b <i>"]})
    runs = [(one.name, 0, said) for one in contenders([], ["rahgnn"], 3) + contenders([], [], 3)] + [("rag", 1, None)]
    answers = pl.DataFrame(runs, ["system", "seed", "answer"], orient="row").with_columns(
        question_id=pl.lit("q"), parameters=1234, steps=5, seconds=2.0, diverged=pl.col("answer").is_null()
    )
    comparison = Comparison(answers, Scorer(questions, PLAIN, Vectors.of(pl.Series([said]), PLAIN)))
    assert comparison.systems.filter(system="rag")["bleu", "spread"].row(0) == pytest.approx((50, 100 / 2**0.5))
    sweep = sweep_points(comparison.runs, 3)
    page = markdown(comparison, sweep, "About.")
    assert all(f"## {table.title}" in page for table in TABLES.values()) and "## Other systems" in page
    assert "| `rag` | 1.79 | 50.00 ± 70.71 |" in page and "| `rag` | 0, 1 (1 diverged) | 1,234 | 5 | 2 | 50% |" in page
    assert r"| a\|b \<i\> | 1 | 100.0, 100.0 |" in page
    assert len(sweep) == 8 and plot(sweep).startswith(b"\x89PNG") and sweep_points(comparison.runs, 9) is None


def test_every_point_of_the_sweep_is_of_one_seed():
    names = [one.name for one in contenders(["sweep"], [], 3)]
    runs = [{"system": "rahgnn-paper", "seed": 1, "bleu": 9}, *({"system": n, "seed": 0, "bleu": 1} for n in names)]
    assert sweep_points(pl.DataFrame(runs), 3)["bleu"].to_list() == [1] * 8

"""Times each verb and stage on a local corpus, beside public libraries and the machine's limit, and draws it.

python benchmarks/speed.py CORPUS [--model-from STORE] [--out speed.png]

It needs the `dev` extra, `bm25s` and a machine with nothing else running. Without a store to take the current
model from, it first trains the sample shop's. The last line printed is JSON.
"""

import argparse
import json
import logging
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from multiprocessing import get_context
from pathlib import Path

import bm25s
import jieba
import polars as pl
import rjieba
from matplotlib.figure import Figure
from peak import measured
from rank_bm25 import BM25Plus

from rahgnn.corpus import Corpus, Tally, open_corpus, read_questions
from rahgnn.corpus.products import rows_in
from rahgnn.graph_table import TOP_REVIEWS

RAHGNN = sys.executable, "-m", "rahgnn"
Product = tuple[list[str], list[str]]  # questions and reviews


def with_rank_bm25(product: Product) -> None:
    index = BM25Plus([jieba.lcut(text.lower()) for text in product[1]], delta=0)
    for question in product[0]:
        index.get_top_n(jieba.lcut(question.lower()), product[1], TOP_REVIEWS)


def with_bm25s(product: Product) -> None:
    questions, reviews = ([rjieba.cut(text.lower()) for text in texts] for texts in product)
    index = bm25s.BM25()
    index.index(reviews, show_progress=False)
    index.retrieve(questions, k=min(TOP_REVIEWS, len(reviews)), show_progress=False)


def some_products(folder: str, count: int) -> list[Product]:
    corpus = open_corpus(folder)
    asked = read_questions(corpus, Tally(), None).group_by("product_id").agg("question").sort("product_id").head(count)
    reviews = pl.concat(rows_in(asked["product_id"], piece) for piece in corpus.pieces("reviews"))
    return asked.join(reviews.group_by("product_id").agg("text"), on="product_id")["question", "text"].rows()


def _warm(retrieve: Callable[[Product], None]) -> None:
    jieba.setLogLevel(logging.ERROR)
    retrieve((["你好"], ["你好"]))


def library_rate(retrieve: Callable[[Product], None], products: list[Product]) -> float:
    """Reviews a second, on every core, from memory, and with no graph built."""
    _warm(retrieve)
    with get_context("fork").Pool() as pool:
        start = time.perf_counter()
        pool.map(retrieve, products, chunksize=1)
        return sum(len(reviews) for _, reviews in products) / (time.perf_counter() - start)


def new_reviews(corpus: Corpus, folder: Path) -> None:
    """Links to the corpus's reviews, and one more review for every hundredth product."""
    folder.mkdir()
    for number, file in enumerate(sorted({Path(str(piece.source.file)) for piece in corpus.pieces("reviews")})):
        (folder / f"{number}-{file.name}").symlink_to(file.resolve())
    products = read_questions(corpus, Tally())["product_id"].unique().sort().gather_every(100)
    products.to_frame().with_columns(text=pl.lit("A new review.")).write_parquet(folder / "new.parquet")


def timed_verbs(corpus: str, source: Path) -> dict[str, dict]:
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(source / "models", f"{scratch}/night/models")
        shutil.copy(source / "store.json", f"{scratch}/night")
        new_reviews(open_corpus(corpus), Path(scratch, "reviews"))
        night = ["backfill", "--store", f"{scratch}/night"]
        verbs = {
            "prepare": ["prepare", "--store", f"{scratch}/graphs"],
            "backfill": night,
            "unchanged night": night,
            "1% of products changed": [*night, "--reviews", f"{scratch}/reviews"],
        }
        return {name: measured(*RAHGNN, *verb, "--corpus", corpus, "--json") for name, verb in verbs.items()}


def draw(rates: dict[str, float], verbs: dict[str, dict], out: Path) -> None:
    figure = Figure((10, 3), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.bar_label(left.barh(list(rates), list(rates.values())), fmt="%.1f")
    left.set(xlabel="Questions a second")
    ends = [0.0] * len(verbs)
    for stage in dict.fromkeys(stage for verb in verbs.values() for stage in verb["seconds"]):
        seconds = [verb["seconds"].get(stage, 0) for verb in verbs.values()]
        right.barh(list(verbs), seconds, left=ends, label=stage)
        ends = [end + more for end, more in zip(ends, seconds, strict=True)]
    right.set(xlabel="Seconds")
    figure.legend(frameon=False, loc="outside right upper")
    for axes in (left, right):
        axes.invert_yaxis()
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(out, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--model-from", type=Path, metavar="STORE")
    parser.add_argument("--out", type=Path, default=Path("speed.png"))
    given = parser.parse_args()
    if not given.model_from:
        given.model_from = Path(measured(*RAHGNN, "run", "--json")["answers"]).parent
    products, verbs = some_products(given.corpus, 100), timed_verbs(given.corpus, given.model_from)
    # The libraries' time goes by reviews, and a hundred products have more or fewer than their share.
    questions_a_review = verbs["prepare"]["graphs"] / verbs["prepare"]["rows"]["reviews"]
    rates = {
        "rank_bm25 with jieba": library_rate(with_rank_bm25, products) * questions_a_review,
        "bm25s with rjieba": library_rate(with_bm25s, products) * questions_a_review,
        **{name: verb.get("open_questions", verb["graphs"]) / verb["wall"] for name, verb in verbs.items()},
    }
    draw(rates, verbs, given.out)
    found = {
        "cores": os.cpu_count(),
        "questions_per_s": {name: round(rate, 1) for name, rate in rates.items()},
        "seconds": {name: {"all": round(verb["wall"], 1), **verb["seconds"]} for name, verb in verbs.items()},
        "peak_gb": {name: verb["peak_gb"] for name, verb in verbs.items()},
        "shuffled_bytes": verbs["prepare"]["shuffled_bytes"],
        "model": measured(sys.executable, Path(__file__).with_name("model.py")),
    }
    print(json.dumps(found))


if __name__ == "__main__":
    main()

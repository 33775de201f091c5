"""How fast a store's model answers once it is loaded, and how well, in its quickest precision or in float32.

python benchmarks/loaded.py CORPUS STORE [--split validation] [--float32]

The store must hold the corpus's graphs. Each core has a process, as in a backfill.
"""

import argparse
import json
import os
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from threading import Barrier

import polars as pl
import pyarrow as pa
import torch

from rahgnn.answers.writer import Writer
from rahgnn.corpus import Tally, open_corpus, read_questions
from rahgnn.location import Location
from rahgnn.model.device import for_inference, take_device
from rahgnn.pipeline.cluster import WORKER_ENVIRONMENT
from rahgnn.pipeline.evaluate import scores
from rahgnn.store import Store
from rahgnn.systems import load


def answer(store: Store, questions: pl.DataFrame, float32: bool, loaded: Barrier) -> tuple[pa.Table, float]:
    parts, graphs = store.models.parts(card := store.models.find(None)), store.graphs.find(questions)
    model = load(card.architecture, parts.vocabulary(), parts.weights(), take_device(1))
    writer = Writer(card, model, torch.float32 if float32 else for_inference(model))
    loaded.wait()
    start = time.perf_counter()
    return writer.write(graphs), time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("store")
    parser.add_argument("--split", default="validation")
    parser.add_argument("--float32", action="store_true")
    given = parser.parse_args()
    questions = read_questions(open_corpus(given.corpus), Tally()).filter(split=given.split)
    store, cores, context = Store(Location.of(given.store)), len(os.sched_getaffinity(0)), get_context("spawn")
    os.environ.update(WORKER_ENVIRONMENT)
    with context.Manager() as manager, ProcessPoolExecutor(cores, context) as pool:
        loaded = manager.Barrier(cores)
        work = [pool.submit(answer, store, questions[core::cores], given.float32, loaded) for core in range(cores)]
        tables, seconds = zip(*(part.result() for part in work), strict=True)
    rows = pl.DataFrame(pa.concat_tables(tables)).join(questions, on="question_id")
    found = {"answers_per_s": len(rows) / max(seconds), **scores(rows)}
    print(json.dumps({"questions": len(rows), **{name: round(value, 2) for name, value in found.items()}}))


if __name__ == "__main__":
    main()

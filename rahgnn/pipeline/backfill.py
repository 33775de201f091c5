"""Brings `answers/` up to date: generate drafts for what changed, check the outcome, then publish file by file."""

import time
from collections.abc import Iterable
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from rahgnn.answer_table import DRAFTS, WRITTEN, Status
from rahgnn.corpus import Tally
from rahgnn.errors import RunError
from rahgnn.evidence.words import Segmenter
from rahgnn.model_card import ModelCard
from rahgnn.pipeline.inference import answer
from rahgnn.pipeline.job import Job
from rahgnn.pipeline.prepare import update_graphs
from rahgnn.pipeline.shrinkage import refuse_losing_answers, refuse_smaller_corpus
from rahgnn.store import Store
from rahgnn.store.answers import FILES, Published, file_of, status_counts
from rahgnn.store.graphs import Graphs
from rahgnn.store.lock import Lock

_KEY = ["question_id", "fingerprint", "model"]  # a row is up to date if these are
_IS_OPEN = pl.col("answers").list.len() == 0
_IS_ANSWERED = pl.col("status") == Status.ANSWERED.value
_EXAMPLES = 3


def backfill(job: Job, *, force: bool = False, allow_shrink: bool = False) -> dict[str, Any]:
    _, store = job.corpus, job.store
    store.models.find(None)
    with job.recorded("backfill") as result, job.hold_store("backfill") as lock:
        card, (questions, tally) = store.models.find(None), job.questions()

        def counts(read: Tally) -> dict[str, int]:
            return {"questions": len(questions), "reviews": read.rows["reviews"], "attributes": read.rows["attributes"]}

        def approve(read: Tally) -> None:
            if not allow_shrink:
                refuse_smaller_corpus(store.last_counts(), counts(read))

        prepared = update_graphs(job, questions, tally, _segmenter(card), store.graphs, approve, force=force)
        wanted = prepared.graphs.filter(_IS_OPEN).with_columns(model=pl.lit(card.id))
        published = Published(store.files)
        if force:
            store.drafts.clear()
        kept = published.rows.clear() if force else published.rows.join(wanted, on=_KEY, how="semi")
        stale = wanted.join(kept, on="question_id", how="anti")
        todo = stale.join(store.drafts.rows(), on=_KEY, how="anti")
        _keep_drafts(store, answer(job, todo, card, store.models.parts(card), "Answering"))
        fresh = _best(store.drafts.rows(), stale)
        if len(fresh) != len(stale):
            raise RunError("Another run has changed the store's graphs or drafts, so this one stops.")
        after = pl.concat([kept, fresh])

        if not allow_shrink:
            before = published.rows.filter(_IS_ANSWERED).join(questions.filter(~_IS_OPEN), on="question_id", how="anti")
            refuse_losing_answers(
                len(before), len(before.join(after.filter(_IS_ANSWERED), on="question_id", how="semi"))
            )
        removed = published.rows.join(wanted, on="question_id", how="anti")
        with job.progress.stage("Publishing"):
            examples = _publish(store, lock, published, kept, stale, removed)
            store.keep_counts(counts(prepared.tally))
            store.drafts.clear()
            if (products := job.products(wanted["product_id"].unique())) is not None:
                store.catalogue.write(products)
        result |= {
            **prepared.to_json(),
            "model": card.id,
            "open_questions": len(wanted),
            "generated": len(todo),
            "kept": len(wanted) - len(todo),
            "removed": len(removed),
            **_changes(published.rows, after),
            "statuses": status_counts(after),
            "statuses_before": status_counts(published.rows),
            "answers": str(store.location / "answers"),
            "examples": examples,
        }
    return result


def trial(job: Job, limit: int) -> dict[str, Any]:
    """Answers a few open questions, and publishes nothing."""
    _, store = job.corpus, job.store
    card, (questions, tally), graphs = store.models.find(None), job.questions(), Graphs(store.files, "trial")
    some = questions.filter(_IS_OPEN).sort(file_of(), "question_id").head(limit)
    drafts = [WRITTEN.empty_table()]
    with job.lock("trial", "backfill --limit"):
        try:
            if len(some):
                wanted = update_graphs(job, some, tally, _segmenter(card), graphs).graphs
                drafts += answer(job, wanted, card, store.models.parts(card), "Answering")
        finally:
            store.files.clear(graphs.folder)
    rows = pa.concat_tables(drafts)
    return {
        "model": card.id,
        "generated": len(rows),
        "kept": 0,
        "removed": 0,
        "examples": _examples(rows.select(DRAFTS.names), limit),
    }


def _changes(before: pl.DataFrame, after: pl.DataFrame) -> dict[str, int]:
    """How many rows are new, and how many of the others became `answered` or stopped being so."""
    both = after.join(before.select("question_id", was=_IS_ANSWERED), on="question_id")
    return {
        "new": len(after) - len(both),
        "now_answered": len(both.filter(_IS_ANSWERED & ~pl.col("was"))),
        "no_longer_answered": len(both.filter(~_IS_ANSWERED & pl.col("was"))),
    }


def _segmenter(card: ModelCard) -> Segmenter:
    return Segmenter(card.dictionary, card.stop_words)


def _keep_drafts(store: Store, tables: Iterable[pa.Table]) -> None:
    """Saves finished work as it comes: at once at first, then less often, up to every five minutes."""
    waiting, start, saved = [], time.monotonic(), 0.0
    try:
        for table in tables:
            waiting.append(table)
            if (now := time.monotonic() - start) - saved > min(now / 10, 300):
                store.drafts.add(pa.concat_tables(waiting))
                waiting, saved = [], now
    finally:
        if waiting:
            store.drafts.add(pa.concat_tables(waiting))


def _best(drafts: pl.DataFrame, stale: pl.DataFrame) -> pl.DataFrame:
    """One draft for each stale question: an up-to-date one, or else the record of the model's failure on it."""
    usable = drafts.join(stale.select("question_id", "model", wanted="fingerprint"), on=["question_id", "model"])
    usable = usable.filter((pl.col("fingerprint") == pl.col("wanted")) | (pl.col("fingerprint") == 0))
    return usable.sort("fingerprint").unique("question_id", keep="last").drop("wanted")


def _publish(
    store: Store, lock: Lock, published: Published, kept: pl.DataFrame, stale: pl.DataFrame, removed: pl.DataFrame
) -> list[dict[str, Any]]:
    """Rewrites only the files that change. Returns a few of the new rows."""
    touched = {number for rows in (stale, removed) for number in rows.select(file_of()).to_series().unique()}
    examples = DRAFTS.empty_table()
    for number in range(FILES):
        if number in touched or not published.exists(number):
            old, drafts = published.read(number), store.drafts.read(number)
            new = drafts.take(_best(pl.DataFrame(drafts.select(_KEY)).with_row_index(), stale)["index"].to_numpy())
            old = old.filter(pc.is_in(old["question_id"], kept["question_id"].to_arrow().cast(pa.string())))
            lock.confirm()
            store.shown.add(number, new)  # first, so that nothing is ever shown and not known to be ours
            published.replace(number, pa.concat_tables([old, new]))
            examples = pa.concat_tables([examples, new.sort_by("status").slice(0, 1)])
    return _examples(examples, _EXAMPLES)


def _examples(drafts: pa.Table, count: int) -> list[dict[str, Any]]:
    return drafts.sort_by("status").slice(0, count).drop_columns(["fingerprint", "generated_at"]).to_pylist()

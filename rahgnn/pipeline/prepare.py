"""The evidence stage: brings the store's graphs up to date with the corpus."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from rahgnn.corpus import Piece, Tally, refuse_unmatched_ids
from rahgnn.errors import RunError, UserError
from rahgnn.evidence.bm25 import query_words
from rahgnn.evidence.sift import SIFTED
from rahgnn.evidence.survey import Survey, survey
from rahgnn.evidence.words import Segmenter
from rahgnn.hashing import stable_hash
from rahgnn.pipeline.job import Job
from rahgnn.store.graphs import Graphs, shard_of

_SHARD_QUESTIONS = 512  # at most, on average: about 100 MB of sifted reviews at the paper's 2,364 a product
_TASK_BYTES = 32 << 20


@dataclass(frozen=True)
class Prepared:
    graphs: pl.DataFrame
    """The questions, joined with `Graphs.index`."""
    built: int
    shuffled_bytes: int
    tally: Tally

    def to_json(self) -> dict[str, Any]:
        counts = {"graphs": len(self.graphs), "built": self.built, "shuffled_bytes": self.shuffled_bytes}
        return counts | self.tally.to_json()


@dataclass(frozen=True)
class _Order:
    """What one shard's file is to hold."""

    name: str
    kept: list[str]
    stale: pl.DataFrame


def _build_shard(graphs: Graphs, segmenter: Segmenter, parts: list[_Order | bytes]) -> int:
    from rahgnn.evidence.graph import build_graphs  # SciPy is slow to import, and the driver does not need it

    order = next(part for part in parts if isinstance(part, _Order))
    sifted = pl.concat([SIFTED.to_frame(), *(pl.read_ipc(part) for part in parts if isinstance(part, bytes))])
    tables = [graphs.read(order.name, order.kept), *build_graphs(order.stale, sifted, segmenter)]
    graphs.write(order.name, pa.concat_tables(tables))
    return len(order.stale)


def _in_tasks(pieces: Sequence[Piece], cpus: int) -> list[list[Piece]]:
    """Joins small pieces, but leaves a few tasks for each CPU."""
    limit = min(_TASK_BYTES, max(1 << 20, sum(piece.size for piece in pieces) // (4 * cpus)))
    tasks: list[list[Piece]] = [[]]
    size = 0
    for piece in pieces:
        if tasks[-1] and size + piece.size > limit:
            tasks.append([])
            size = 0
        tasks[-1].append(piece)
        size += piece.size
    return tasks


def update_graphs(
    job: Job,
    questions: pl.DataFrame,
    tally: Tally,
    segmenter: Segmenter,
    graphs: Graphs,
    approve: Callable[[Tally], None] = lambda _: None,
    *,
    force: bool = False,
) -> Prepared:
    """The caller holds the store's lock. `approve` sees what was read before anything is written."""
    capacity = job.cluster
    from rahgnn.pipeline.tasks import Shuffle

    shards = max(4, 1 << ((len(questions) - 1) // _SHARD_QUESTIONS).bit_length())
    names = pl.Series([graphs.name(shard, shards) for shard in range(shards)])
    stored = graphs.index()
    reusable = stored.clear() if force else stored
    questions = questions.with_columns(product=pl.col("product_id").rank("dense") - 1, shard=shard_of(shards))
    questions = questions.with_columns(file=names.gather(questions["shard"])).join(
        reusable.select("question_id", "file", stored="fingerprint"), on=["question_id", "file"], how="left"
    )
    products = questions.select("product_id", "product", "shard").unique().sort("product")
    tasks, shuffle = _in_tasks(job.corpus.pieces("reviews", "attributes"), capacity.cpus), Shuffle(capacity)

    def scan(stale: pl.Series) -> tuple[Survey, np.ndarray]:
        """Fingerprints every product, and sifts the rows of these."""
        is_stale = pl.col("product").is_in(stale.implode())
        wanted = query_words(questions.filter(is_stale), segmenter).select("product", "word").unique()
        work = partial(survey, products.with_columns(stale=is_stale), wanted, segmenter)
        total, marks = Survey(tally), np.zeros(len(products), np.uint64)
        with job.progress.stage("Scanning reviews", len(tasks)) as advance:
            for found in shuffle.map(work, tasks, advance):
                total.absorb(found, marks)
        return total, marks

    # A product with a new question is known to be stale, so a first night needs one pass, as does a quiet one.
    new = questions.filter(pl.col("stored").is_null())["product"].unique()
    found, marks = scan(new)
    found.tally.refuse_if_many_malformed()
    page = marks[questions["product"]]
    refuse_unmatched_ids(questions["product_id"], int(np.count_nonzero(page)), found.evidence_id)
    approve(found.tally)
    questions = questions.with_columns(page=page).with_columns(
        fingerprint=stable_hash("product_id", "question", "page", pl.lit(segmenter.digest))
    )
    is_stale = pl.col("fingerprint").ne_missing(pl.col("stored"))
    changed = questions.filter(is_stale & ~pl.col("product").is_in(new.implode()))["product"].unique()
    if len(changed) and (scan(changed)[1] != marks).any():
        raise UserError("The corpus changed while it was being read. Run again once the export has finished.")

    held = dict(stored.group_by("file").len().rows())
    by_shard = questions.partition_by("shard", as_dict=True)
    orders = {}
    for shard, name in enumerate(names):
        own = by_shard.get((shard,), questions.clear())
        stale = own.filter(is_stale).select("question_id", "product_id", "question", "fingerprint", "product")
        if len(stale) or len(own) != held.get(name, 0):
            orders[shard] = _Order(name, own.filter(~is_stale)["question_id"].to_list(), stale.sort("product"))
    built = sum(len(order.stale) for order in orders.values())
    if orders:
        with job.progress.stage("Building graphs", built) as advance:
            for count in shuffle.reduce(partial(_build_shard, graphs, segmenter), orders):
                advance(count)
    graphs.files.clear(graphs.folder, keep=set(names).__contains__)
    index = graphs.index() if orders else stored
    asked = questions.select("question_id", "product_id", "answers", "split", "fingerprint", "file")
    ready = asked.join(index, on=["question_id", "fingerprint", "file"]).sort("file", "group", "question_id")
    if len(ready) != len(questions):
        raise RunError("Another run has rewritten the store's graphs, so this one stops.")
    return Prepared(ready, built, shuffle.bytes, found.tally)


def prepare(job: Job) -> dict[str, Any]:
    with job.recorded("prepare") as result:
        (questions, tally), segmenter = job.questions(), job.segmenter()
        with job.hold_store("prepare"):
            result |= update_graphs(job, questions, tally, segmenter, job.store.graphs).to_json()
    return result

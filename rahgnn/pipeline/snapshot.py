"""Copies a training run's examples out of the graphs, and chooses its vocabulary."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import polars as pl
import pyarrow as pa

from rahgnn.errors import UserError
from rahgnn.evidence.examples import add_counts, choose_vocabulary, count_words, with_answers
from rahgnn.evidence.words import Segmenter
from rahgnn.hashing import stable_hash
from rahgnn.pipeline.job import Job
from rahgnn.presets import Preset
from rahgnn.store.graphs import Graphs
from rahgnn.store.training import TrainingRun
from rahgnn.vocabulary import Borrowed


@dataclass(frozen=True)
class Examples:
    """The rows of each file of examples."""

    train: dict[str, int]
    validation: dict[str, int]


def choose(graphs: pl.DataFrame, preset: Preset) -> tuple[pl.DataFrame, dict[str, int]]:
    """The graphs to train and validate on, and why each other question is left out of training."""
    reasons = {
        "open": pl.col("split").is_null(),
        "test": pl.col("split") == "test",
        "no_evidence": pl.col("nodes") == 0,
        "validation": pl.col("split") == "validation",
        "no_related_review": ~pl.col("related") & preset.recipe.related_only,
    }
    graphs = graphs.with_columns(reason=pl.coalesce(pl.when(test).then(pl.lit(name)) for name, test in reasons.items()))
    left_out = dict(graphs["reason"].drop_nulls().value_counts().sort("reason").rows())
    chosen = graphs.filter(pl.col("reason").is_null() | (pl.col("reason") == "validation"))
    for split in ("train", "validation"):
        if split not in chosen["split"]:
            counts = ", ".join(f"{count:,} {reason}" for reason, count in left_out.items()) or "none"
            raise UserError(
                f"The {split} split has no answered question with evidence (left out: {counts}). "
                "Add questions that people have answered."
            )
    return chosen, left_out


def data_digest(graphs: pl.DataFrame) -> int:
    """Changes with any id, graph, split or person's answer."""
    return graphs.select(
        stable_hash("question_id", "fingerprint", "split", pl.col("answers").list.sort().list.join("\x1e")).sum()
    ).item()


def _copy_examples(
    graphs: Graphs, run: TrainingRun, segmenter: Segmenter, chosen: pl.DataFrame, *, counted: bool
) -> tuple[dict[str, dict[str, int]], list[pl.DataFrame]]:
    name = chosen["file"][0]
    table, files, counts = graphs.read(name, chosen["question_id"].to_list()), {}, []
    for (split,), own in chosen.partition_by("split", as_dict=True).items():
        examples = with_answers(table, own.select("question_id", answer="answers").explode("answer"), segmenter)
        files[split] = {run.write_examples(split, name.rpartition("/")[2], examples): len(examples)}
        if counted and split == "train":
            counts.append(count_words(examples, segmenter))
    return files, counts


def take_examples(
    job: Job,
    run: TrainingRun,
    chosen: pl.DataFrame,
    segmenter: Segmenter,
    preset: Preset,
    start: Callable[[], tuple[Borrowed, bytes]] | None,
) -> Examples:
    """`start` fetches a pretrained backbone, with its weights."""
    if note := run.note("examples"):
        return Examples(**note)
    from rahgnn.pipeline.tasks import spread

    pretrained = start and start()
    copy = partial(_copy_examples, job.store.graphs, run, segmenter, counted=not start)
    shards = chosen.select("question_id", "answers", "split", "file").partition_by("file")
    files: dict[str, dict[str, int]] = {"train": {}, "validation": {}}
    counts: list[pl.DataFrame] = []
    with job.progress.stage("Copying examples", len(shards)) as advance:
        for written, counted in spread(job.cluster, copy, shards):
            for split, rows in written.items():
                files[split] |= rows
            counts += counted
            counts = [add_counts(counts)] if len(counts) > 32 else counts
            advance(1)
    if pretrained:
        run.parts.write_vocabulary(pretrained[0])
        run.write_start(pretrained[1])
    else:
        run.parts.write_vocabulary(choose_vocabulary(add_counts(counts), preset))
    run.write_note("examples", files)
    return Examples(**files)


def _copy_graphs(
    source: Graphs, target: Graphs, segmenter: Segmenter, wanted: pl.DataFrame, *, decoys: bool
) -> pl.DataFrame:
    from rahgnn.evidence.decoys import decoys_of  # SciPy is slow to import

    groups = wanted.group_by("file", "group").agg("question_id").rows()
    table = pa.concat_tables(source.read(file, questions, group) for file, group, questions in groups)
    more = [decoys_of(table, dict(wanted.select("question_id", "answers").rows()), segmenter)] if decoys else []
    target.write(f"{target.folder}/{wanted['file'][0].rpartition('/')[2]}", pa.concat_tables([table, *more]))
    best = pl.col("nodes").list.first().struct.field("text")
    return pl.DataFrame(table.select(["question_id", "nodes"])).select("question_id", quote=best)


def take_graphs(job: Job, wanted: pl.DataFrame, target: Graphs, segmenter: Segmenter, *, decoys: bool) -> pl.DataFrame:
    """Copies some graphs, and perhaps adds decoys, to be answered once training is over.

    Returns where they are, with `answers` and the best match as `quote`. A decoy has neither.
    """
    from rahgnn.pipeline.tasks import spread

    copy = partial(_copy_graphs, job.store.graphs, target, segmenter, decoys=decoys)
    target.files.clear(target.folder)
    with job.progress.stage("Copying examples"):
        quotes = pl.concat(spread(job.cluster, copy, wanted.partition_by("file")))
    known = wanted.select("question_id", "answers").join(quotes, on="question_id")
    return target.index().join(known, on="question_id", how="left")

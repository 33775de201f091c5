"""Trains and compares several systems on one copy of the evidence. It touches neither `models/` nor `answers/`."""

import hashlib
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from rahgnn.errors import UserError
from rahgnn.evidence.words import Segmenter
from rahgnn.experiments.design import Budget, Contender, contenders, refuse_unknown
from rahgnn.graph_table import owners, unnest
from rahgnn.location import Location
from rahgnn.pipeline.contest import Entry, run_all
from rahgnn.pipeline.evaluate import refuse_missing_split, scorer_for
from rahgnn.pipeline.fit import Plan
from rahgnn.pipeline.job import Job
from rahgnn.pipeline.out import make_folder
from rahgnn.pipeline.prepare import update_graphs
from rahgnn.pipeline.snapshot import choose, data_digest, take_examples, take_graphs
from rahgnn.pipeline.train import fetch_pretrained
from rahgnn.pipeline.write_up import pages_to_rate, write_up
from rahgnn.presets import PRESETS
from rahgnn.schedule import Schedule
from rahgnn.store.experiments import Experiment
from rahgnn.store.graphs import Graphs


def experiment(
    job: Job, tables: Sequence[str], models: Sequence[str], seeds: int, budget: Budget, split: str, out: str | None
) -> dict[str, Any]:
    refuse_unknown(tables, models)
    if budget.hidden and budget.hidden % 2:
        raise UserError(f"--hidden is {budget.hidden}. Give an even number: each direction of an encoder has half.")
    if job.config.seed + seeds > 2**63:
        raise UserError(f"--seed {job.config.seed} leaves no room for {seeds} seeds. Give a smaller one.")
    config, folder = job.config, make_folder(Location.of(out)) if out else None
    with job.recorded("experiment") as result:
        (questions, tally), segmenter, store = job.questions(), job.segmenter(), job.store
        refuse_missing_split(questions, split)
        with job.lock("experiment", "experiment"):
            with job.hold_store("experiment"):  # only while the graphs are read, so that nights go on
                graphs = update_graphs(job, questions, tally, segmenter, store.graphs).graphs
                known = graphs.drop_nulls("split")
                settings = data_digest(known), split, budget, PRESETS, config.backbone, config.reranker
                own = Experiment(store.files, hashlib.sha256(repr(settings).encode()).hexdigest()[:16])
                own.clear_work(own=False)
                neighbours, finished = _most_neighbours(job, known), own.finished()
                wanted = _runs(contenders(tables, models, neighbours), config.seed, seeds)
                missing = {name: run for name, run in wanted.items() if name not in finished}
                scored = known.filter(split=split)
                entries = _entries(job, own, missing, budget, graphs, scored, questions, segmenter)
                scorer, pages = scorer_for(job, graphs, split, segmenter), pages_to_rate(store.graphs, scored)
            if entries:
                run_all(job, entries, len(scored))
            with job.progress.stage("Comparing systems"):
                result |= write_up(own, scorer, pages, neighbours, _about(len(scored), split, budget), folder)
            own.clear_work(own=True)
        result |= {"questions": len(scored), "trained": len(missing), "kept": len(wanted) - len(missing)}
    return result


def _runs(wanted: list[Contender], first: int, seeds: int) -> dict[str, tuple[Contender, int]]:
    """By name. A system with nothing to learn needs no second seed."""
    return {
        f"{contender.name}-seed-{seed}": (contender, seed)
        for contender in wanted
        for seed in (range(first, first + seeds) if contender.preset.recipe.epochs else [0])
    }


def _neighbours_in(graphs: Graphs, wanted: pl.DataFrame) -> int:
    table = graphs.read(wanted["file"][0], wanted["question_id"].to_list())
    sizes = unnest(table["nodes"])[1]
    return int(
        np.bincount(owners(np.repeat(sizes, sizes))[unnest(table["edges"])[0].to_numpy() > 0], minlength=1).max()
    )


def _most_neighbours(job: Job, graphs: pl.DataFrame) -> int:
    from rahgnn.pipeline.tasks import spread

    shards = graphs.select("file", "question_id").partition_by("file")
    return max(spread(job.cluster, partial(_neighbours_in, job.store.graphs), shards))


def _entries(
    job: Job,
    own: Experiment,
    runs: dict[str, tuple[Contender, int]],
    budget: Budget,
    graphs: pl.DataFrame,
    scored: pl.DataFrame,
    questions: pl.DataFrame,
    segmenter: Segmenter,
) -> list[Entry]:
    """Copies what the runs need out of the graphs. All the papers' systems share one set of examples."""
    if not runs:
        return []
    target, entries = own.work("scored").graphs("graphs"), []
    take_graphs(job, scored, target, segmenter, decoys=False)
    threads = job.cluster.side_by_side(len(runs), job.config.workers).threads
    for name, (contender, seed) in runs.items():
        preset = budget.applied(contender.preset)
        size, recipe = preset.architecture, preset.recipe
        source = own.work(f"examples-{recipe.related_only:d}{size.copy:d}{size.pretrained:d}{recipe.least_products}")
        start = partial(fetch_pretrained, job.config, questions) if size.pretrained else None
        examples = take_examples(job, source, choose(graphs, preset)[0], segmenter, preset, start)
        schedule = Schedule.of(recipe, sum(examples.train.values()), budget.max_steps)
        plan = Plan(own.work(name), preset, examples, schedule, seed, threads)
        entries.append(Entry(own, name, contender.name, plan, source, target, segmenter))
    # The slowest first, so that the last to end do not keep the others' CPUs idle for long.
    return sorted(entries, key=lambda one: (-one.plan.schedule.steps, -one.plan.preset.architecture.layers))


def _about(questions: int, split: str, budget: Budget) -> str:
    size, optimiser = budget.applied(PRESETS["rahgnn-paper"]).architecture, ", AdamW" * budget.adamw
    steps = f", and at most {budget.max_steps:,} steps" if budget.max_steps else ""
    return (
        f"On {questions:,} {split} questions, with hidden size {size.hidden}, embeddings of {size.embedding}, "
        f"a vocabulary of up to {size.vocabulary:,} words{optimiser}{steps}."
    )

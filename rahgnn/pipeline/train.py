"""Trains a model, scores it on validation, and decides whether it becomes the current one."""

import hashlib
from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import cache, partial
from typing import Any

import polars as pl

from rahgnn.config import Config
from rahgnn.errors import UserError, needing_pretrained
from rahgnn.evidence.words import Segmenter
from rahgnn.hashing import stable_hash
from rahgnn.model_card import ModelCard
from rahgnn.pipeline.evaluate import answer_beside_people, scores
from rahgnn.pipeline.fit import Plan, fit
from rahgnn.pipeline.job import Job
from rahgnn.pipeline.prepare import update_graphs
from rahgnn.pipeline.snapshot import choose, data_digest, take_examples, take_graphs
from rahgnn.presets import PRESETS
from rahgnn.schedule import Schedule
from rahgnn.store.graphs import Graphs
from rahgnn.store.training import TrainingRun
from rahgnn.vocabulary import Borrowed

_SPELLING_SAMPLE = 2000  # questions


def train(job: Job, *, promote: bool = False) -> dict[str, Any]:
    config, preset = job.config, PRESETS[job.config.model]
    with job.recorded("train") as result:
        if not preset.architecture.pretrained and {"backbone", "reranker"} & config.model_fields_set:
            raise UserError(f"{config.model} has no backbone and no reranker. Add --model rahgnn-pretrained.")
        (questions, tally), segmenter, store = job.questions(), job.segmenter(), job.store
        if questions["split"].is_null().all():
            raise UserError("No question in the corpus has a person's answer, so there is nothing to train on.")
        start = cache(partial(fetch_pretrained, config, questions)) if preset.architecture.pretrained else None
        if start and not store.files.names(TrainingRun.home):  # a run that resumes needs no hub
            start()  # to refuse a wrong name before any other work
        crew = job.cluster.training(config.workers)
        with job.lock("training", "train") as lock:
            with job.hold_store("train"):  # only while the graphs are read, so that nights go on during training
                prepared = update_graphs(job, questions, tally, segmenter, store.graphs)
                chosen, left_out = choose(prepared.graphs, preset)
                run = TrainingRun(store.files, _key(job, chosen))
                run.clear_others()
                examples = take_examples(job, run, chosen, segmenter, preset, start)
                validation = rivals_validation = _take_validation(job, prepared.graphs, run.graphs("graphs"), segmenter)
                rival = store.models.current()
                if rival and (theirs := Segmenter(rival.dictionary, rival.stop_words)) != segmenter:
                    graphs = update_graphs(job, questions, tally, theirs, store.graphs).graphs
                    rivals_validation = _take_validation(job, graphs, run.graphs("rival-graphs"), theirs)

            schedule = Schedule.of(preset.recipe, sum(examples.train.values()), config.max_steps)
            plan = Plan(run, preset, examples, schedule, config.seed, crew.threads)
            history = fit(plan, crew, job.progress)
            card = _add_model(job, plan, segmenter, validation)
            run.write_curves(card.steps, "validation", card.validation)
            if (rival := store.models.current()) and rival.id != card.id:
                rows = answer_beside_people(
                    job, rivals_validation.drop_nulls("answers"), rival, store.models.parts(rival)
                )
                result["rival"] = {"model": rival.id, **scores(rows)}
            promoted = promote or "rival" not in result or _rank(card.validation) >= _rank(result["rival"])
            lock.confirm()
            if promoted:
                store.models.promote(card)
            run.clear()
        result |= {
            **prepared.to_json(),
            **history,
            "model": card.id,
            "workers": crew.workers,
            "training_examples": sum(examples.train.values()),
            "left_out": left_out,
            "validation": card.validation,
            "threshold": card.threshold,
            "at_threshold": next((asdict(cut) for cut in card.quality if cut.confidence == card.threshold), None),
            "unproven": card.unproven,
            "promoted": promoted,
            "tensorboard": str(store.location / run.curves),
        }
    return result


def _take_validation(job: Job, graphs: pl.DataFrame, target: Graphs, segmenter: Segmenter) -> pl.DataFrame:
    return take_graphs(job, graphs.filter(split="validation"), target, segmenter, decoys=True)


def fetch_pretrained(config: Config, questions: pl.DataFrame) -> tuple[Borrowed, bytes]:
    with needing_pretrained():
        from rahgnn.model.pretrained.fetching import fetch
    some = questions.filter(split="train").sort(stable_hash("question_id")).head(_SPELLING_SAMPLE)
    texts = some.select(pl.concat_list("question", "answers").explode()).to_series().to_list()
    return fetch(config.backbone, None if config.reranker.lower() == "none" else config.reranker, texts)


def _key(job: Job, chosen: pl.DataFrame) -> str:
    config = job.config
    data = data_digest(chosen)
    settings = (
        config.model,
        PRESETS[config.model],
        config.seed,
        config.max_steps,
        data,
        config.backbone,
        config.reranker,
    )
    return f"{config.model}-{hashlib.sha256(repr(settings).encode()).hexdigest()[:16]}"


def _rank(validation: dict[str, float]) -> tuple[float, float]:
    return validation["bleu"], validation["chrf"]


def card_of(name: str, id: str, plan: Plan, segmenter: Segmenter) -> ModelCard:
    """Of a run that has ended, before calibration."""
    history = plan.run.note("outcome")
    return ModelCard(
        id=id,
        name=name,
        trained_at=datetime.now(UTC).isoformat(timespec="seconds"),
        architecture=plan.preset.architecture,
        recipe=plan.preset.recipe,
        seed=plan.seed,
        steps=history["steps"],
        losses=tuple(history["validations"]),
        dictionary=segmenter.dictionary,
        stop_words=segmenter.stop_words,
    )


def _add_model(job: Job, plan: Plan, segmenter: Segmenter, validation: pl.DataFrame) -> ModelCard:
    from rahgnn.pipeline.calibrate import calibrated  # SciPy is slow to import, and a mistake is refused without it

    config, run, weights = job.config, plan.run, plan.run.parts.weights()
    # Named by its weights: training the same model again does not make the next backfill start over.
    id = f"{config.model}-{hashlib.sha256(weights + f'{run.key}{config.precision}'.encode()).hexdigest()[:8]}"
    card = replace(card_of(config.model, id, plan, segmenter), precision=config.precision)
    card = calibrated(card, answer_beside_people(job, validation, card, run.parts), segmenter)
    parts = job.store.models.parts(card)
    parts.write_weights(weights)
    parts.write_vocabulary(run.parts.vocabulary())
    job.store.models.add(card)
    return card

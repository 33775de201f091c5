"""Scores a new model on validation, and fits its confidence and its threshold."""

from dataclasses import replace

import numpy as np
import polars as pl

from rahgnn.answer_table import Reason
from rahgnn.errors import RunError
from rahgnn.evaluation.agreement import agreements, recall
from rahgnn.evaluation.calibration import FEWEST_ANSWERS, fit_confidence, fit_threshold, quality_curve
from rahgnn.evidence.words import Segmenter
from rahgnn.model_card import ModelCard
from rahgnn.pipeline.evaluate import scores


def calibrated(card: ModelCard, rows: pl.DataFrame, segmenter: Segmenter) -> ModelCard:
    """`rows` are its answers to the validation questions and their decoys, with `signals`, `answers` and `quote`."""
    if (rows["reason"] == Reason.MODEL_ERROR.value).sum() > len(rows) / 2:
        raise RunError(
            "The trained model fails on most validation questions, so it was not kept. See the workers' logs."
        )
    real = rows.filter(pl.col("answers").is_not_null())
    own, quoting = scores(real), scores(real.with_columns(answer="quote"))["bleu"]
    card = replace(card, validation=own | {"quoting_bleu": quoting})

    written = rows.drop_nulls("answer")
    people = written["answers"].fill_null([]).to_list()
    agrees = np.array(agreements(written["question"].to_list(), written["answer"].to_list(), people, segmenter), bool)
    showable = (written["reason"] == Reason.UNPROVEN_MODEL.value).to_numpy()  # only the threshold is in their way
    threshold = None
    if len(written):
        signals = np.array(written["signals"].to_list())
        passed = recall(real["question"].to_list(), real["answers"].to_list(), segmenter)
        calibration = fit_confidence(signals, agrees, passed)
        right = agrees[showable] / passed  # each that agrees also stands for some right ones that do not
        confidences = np.array([calibration.confidence(row) for row in signals.tolist()])[showable]
        if own["bleu"] > quoting:
            threshold = fit_threshold(confidences, right, card.precision)
        curve = quality_curve(confidences, right, len(rows), threshold)
        card = replace(card, calibration=calibration, threshold=threshold, quality=curve)
    return card if threshold is not None else replace(card, unproven=_why_unproven(card, len(real), len(rows)))


def _why_unproven(card: ModelCard, questions: int, with_decoys: int) -> str:
    other = "a larger --backbone" if card.architecture.pretrained else "--model rahgnn-pretrained"
    more = f"Train it for longer, on more answered questions, or with {other}."
    if questions < FEWEST_ANSWERS:
        return f"{questions} validation questions are too few to tell when it is right. Add more answered questions."
    if card.validation["bleu"] <= (quoting := card.validation["quoting_bleu"]):
        return f"It is no better than quoting the best-matching review, which scores BLEU {quoting:.1f}. {more}"
    best = max((cut.right for cut in card.quality if round(cut.shown * with_decoys) >= FEWEST_ANSWERS), default=0)
    return (
        f"Of its {FEWEST_ANSWERS} or more surest validation answers at best {best:.0%} seem right, which is too few to "
        f"trust it to --precision {card.precision:g}. {more}"
    )

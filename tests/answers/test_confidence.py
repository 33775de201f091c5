import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from rahgnn.evaluation.agreement import agreements, recall
from rahgnn.evaluation.calibration import fit_confidence, fit_threshold, quality_curve
from rahgnn.evidence.decoys import DECOY, decoys_of
from rahgnn.model_card import Calibration, ModelCard
from rahgnn.pipeline.calibrate import calibrated
from rahgnn.presets import Architecture, Recipe
from rahgnn.sample.shop import make_shop
from tests.graphs import PLAIN, graphs_of, words_of


def test_an_answer_agrees_only_if_its_facts_are_the_persons():
    cases = [
        ("How does the lid feel?", "The lid feels sticky.", "The lid feels sticky.", True),
        ("How does the lid feel?", "The lid feels soft.", "The lid feels rough.", False),
        ("How does the base feel?", "It is smooth.", "The base feels smooth.", True),
        ("How many fit?", "It holds 12 small cards.", "It holds 21 small cards.", False),
        ("Is it waterproof?", "Yes, it is waterproof.", "Yes, it is.", True),
        ("Is it waterproof?", "Yes, it is waterproof.", "It isn't waterproof.", False),
        ("Is it waterproof?", "No, it is not.", "It isn't waterproof.", True),
        ("Is it waterproof?", "Yes.", "No, it is not.", False),
        ("Is it waterproof?", "It is waterproof.", "Ask the seller.", False),
        ("Is it waterproof?", "Yes, it is blue.", "Yes, it is.", False),
        ("Can it stay out?", "A customer says that it is used indoors or outdoors.", "It is for outdoor use.", True),
        ("防水吗？", "可以防水", "不防水", False),
        ("杂志装得下吗？", "可以放15本杂志。", "可以放15本杂志", True),
        ("杂志装得下吗？", "可以放12本杂志。", "可以放15本杂志", False),
    ]
    questions, answers, people, expected = zip(*cases, strict=True)
    assert agreements(questions, answers, [[text] for text in people], PLAIN) == list(expected)
    assert agreements(["Colour?"] * 2, ["Red."] * 2, [["Blue.", "Red."], []], PLAIN) == [True, False]


def test_confidence_is_the_chance_of_being_right():
    random = np.random.default_rng(0)
    signals = random.normal([5, -3, 1], [2, 0.5, 0], (5000, 3))
    chance = expit(signals @ [1, -2, 0] - 11)
    calibration = fit_confidence(signals, random.random(5000) < chance)
    assert np.abs([calibration.confidence(row) for row in signals] - chance).max() < 0.05


def test_the_threshold_is_where_precision_is_still_met():
    confidences, first = np.linspace(1, 0.505, 100), np.arange(100) < 40
    assert (confidences >= fit_threshold(confidences, first, 0.8)).sum() == 49  # 40 right, and one wrong allowed for
    assert (confidences >= fit_threshold(confidences, first, 0.95)).sum() == 41
    assert fit_threshold(confidences, np.arange(100) % 2 == 0, 0.8) is None
    assert fit_threshold(confidences[:19], first[:19], 0.8) is None
    assert fit_threshold(np.where(np.arange(100) < 90, 0.7, 0.1), np.arange(100) < 90, 0.8) == 0.5
    assert fit_threshold(confidences[:0], first[:0], 0.8) is None


def test_the_quality_curve_counts_what_each_threshold_would_show():
    random = np.random.default_rng(0)
    confidences = random.random(777).round(2)
    right = random.random(777) < confidences
    threshold = fit_threshold(confidences, right, 0.8)
    curve = quality_curve(confidences, right, 1000, threshold)
    assert threshold in [cut.confidence for cut in curve] and len(curve) <= 51 and curve[-1].shown == 0.777
    for cut in curve:
        shown = confidences >= cut.confidence
        assert (cut.shown, cut.right) == pytest.approx((shown.sum() / 1000, right[shown].mean()))
    assert quality_curve(confidences[:0], right[:0], 5, None) == ()


def test_a_decoy_has_a_page_but_not_the_fact():
    shop = make_shop(60, seed=2)
    questions = shop["questions"].drop_nulls("answer")
    graphs = graphs_of(questions, shop["reviews"], shop["attributes"])
    decoys = decoys_of(graphs, {id: [answer] for id, answer in questions["question_id", "answer"].rows()}, PLAIN)
    facts = dict(questions["question_id", "fact"].rows())
    assert 0.1 < len(decoys) / len(graphs) < 0.3
    for decoy in decoys.to_pylist():
        assert decoy["nodes"] and not set(words_of(facts[decoy["question_id"].removeprefix(DECOY)])) <= set(
            decoy["lexicon"]
        )
    assert not len(decoys_of(graphs.slice(0, 0), {}, PLAIN))


@pytest.mark.parametrize(
    ("questions", "share_right", "quote", "why"),
    [
        (100, 0.5, "no idea", None),
        (10, 1, "no idea", "too few"),
        (100, 0.1, "no idea", "at best 50%"),
        (100, 1, None, "quoting"),
    ],
)
def test_nothing_is_answered_on_trust(questions, share_right, quote, why):
    about = {"id": "m", "name": "rahgnn", "trained_at": "", "seed": 0, "steps": 0, "dictionary": (), "stop_words": ()}
    rows = [
        {
            "question": "Colour?",
            "answer": f"It is the shade{n if n < share_right * questions else 'x'}.",
            "answers": [f"It is the shade{n}."],
            "quote": quote or f"It is the shade{n}.",
            "reason": "unproven_model",
            "signals": [-n / questions],
        }
        for n in range(questions)
    ]
    card = calibrated(ModelCard(**about, architecture=Architecture(), recipe=Recipe()), pl.DataFrame(rows), PLAIN)
    assert (card.threshold is None) == bool(why) and (why in card.unproven if why else card.unproven is None)


@pytest.mark.parametrize(("pairs", "differing", "expected"), [(40, 0, 1), (40, 10, 0.75), (40, 40, 0.65), (19, 19, 1)])
def test_the_allowance_for_wording_is_how_often_people_agree(pairs, differing, expected):
    people = [[f"It is shade{n}.", f"Colour: {'tint' if n < differing else 'shade'}{n}"] for n in range(pairs)]
    assert recall(["Colour?"] * (pairs + 9), people + [["Red."]] * 9, PLAIN) == expected
    assert Calibration(bias=0, weights=(), recall=expected).confidence([]) == 0.5 / expected

import math

import numpy as np
import polars as pl
import pytest
import sacrebleu
from scipy import stats

from rahgnn.evaluation.metrics import answer_counts, bleu_of, bleu_scores, distinct
from rahgnn.evaluation.scoring import Scorer
from rahgnn.evaluation.significance import paired_bootstrap, paired_t_test
from rahgnn.evaluation.vectors import Vectors
from tests.graphs import PLAIN

RANDOM = np.random.default_rng(0)
PEOPLE = [" ".join(RANDOM.choice(list("abcdefgh"), 10)) for _ in range(60)]
REFERENCES = [[text] for text in PEOPLE]


def spoilt(share, seed):
    random = np.random.default_rng(seed)
    return [" ".join("z" if random.random() < share else word for word in text.split()[:9]) for text in PEOPLE]


def test_bleu_is_sacrebleus_and_the_geometric_mean_of_its_orders():
    answers = spoilt(0.2, 0)
    found = bleu_scores(answers, REFERENCES, "13a")
    assert found["bleu"] == pytest.approx(sacrebleu.corpus_bleu(answers, [PEOPLE]).score)
    assert found["bleu"] == pytest.approx(stats.gmean([found[f"bleu{order}"] for order in (1, 2, 3, 4)]))
    assert bleu_of(answer_counts(answers, REFERENCES)[1].sum(0)) == pytest.approx(found["bleu"])
    assert bleu_scores(["a b c d"], [["b a d c"]], "13a")["bleu2"] == 0
    short = bleu_scores(["a b c z"], [["a b c d e"]], "13a")
    assert [short["bleu1"], short["bleu2"]] == pytest.approx(
        [100 * math.exp(-0.25) * share for share in (3 / 4, 2 / 3)]
    )


def test_distinct_pools_the_answers():
    answers = [["a", "b", "a"], ["a", "b"], []]
    assert [distinct(answers, order) for order in (1, 2, 3, 4)] == [2 / 5, 2 / 3, 1, 0]


def test_the_embedding_metrics_on_vectors_worked_out_by_hand():
    vectors = Vectors({"x": 0, "y": 1, "z": 2}, np.array([[1, 0], [0, 1], [0.6, -0.8]]))
    # Sums (1, 1) and (1.6, -0.8); best matches 1 and 0, and 1 and 0.6; extrema (1, 1) and (1, -0.8).
    expected = [0.8 / math.sqrt(2 * 3.2), (0.5 + 0.8) / 2, 0.2 / math.sqrt(2 * 1.64)]
    assert vectors.scores(["x", "y", "unknown"], [["x", "z"]]) == pytest.approx(expected)
    assert vectors.scores(["x", "y"], [["z"], ["y", "x"]]) == pytest.approx([1, 1, 1])
    assert vectors.scores([], [["x"]]).tolist() == [0, 0, 0]


def test_word_vectors_are_fixed_and_bring_together_words_that_are_used_together():
    topics = RANDOM.integers(60, size=1500)
    texts = pl.Series([" ".join(f"t{topic}w{word}" for word in RANDOM.integers(9, size=5)) for topic in topics])
    one, other = Vectors.of(texts, PLAIN), Vectors.of(texts, PLAIN)
    np.testing.assert_allclose(one.table, other.table, atol=1e-3)
    assert one.scores(["t1w1"], [["t1w2"]])[0] > 0.3 > abs(one.scores(["t1w1"], [["t2w2"]])[0])


def test_chinese_is_scored_by_character_and_by_word_and_categories_apart():
    questions = pl.DataFrame(
        {"question_id": ["a", "b"], "answers": [["电池很耐用"], ["声音很大"]], "category": ["甲", None]}
    )
    scorer = Scorer(questions, PLAIN, Vectors.of(pl.Series(["电池很耐用", "声音很大"]), PLAIN))
    answers = scorer.answers_in(pl.DataFrame({"question_id": ["b", "a"], "answer": ["声音很大", "电池很耐热"]}))
    found = scorer.scores(answers)
    assert (found["bleu1"], found["word_bleu1"], found["coverage"]) == (round(800 / 9, 2), 80, 1)
    assert [(row["category"], row["questions"], row["bleu1"]) for row in scorer.by_category(answers)] == [("甲", 1, 80)]
    assert scorer.scores([None, "声音"])["coverage"] == 0.5


def test_the_tests_tell_a_real_gap_from_luck():
    def system(share, *seeds):
        return [
            np.stack(part)
            for part in zip(*(answer_counts(spoilt(share, seed), REFERENCES) for seed in seeds), strict=True)
        ]

    good, as_good, worse = system(0.2, 1, 2), system(0.2, 3), system(0.4, 4)
    gaps = good[0].mean(0) - as_good[0][0]
    expected = 2 * stats.t.sf(abs(gaps.mean()) / gaps.std(ddof=1) * len(gaps) ** 0.5, len(gaps) - 1)
    assert paired_t_test(good[0], as_good[0]) == pytest.approx(expected)
    for test, part in ((paired_t_test, 0), (paired_bootstrap, 1)):
        assert test(good[part], worse[part]) < 0.002 and test(good[part], good[part]) == 1
    assert paired_bootstrap(good[1], as_good[1]) == pytest.approx(expected, abs=0.2)

"""Whether two systems' answers to the same questions differ by more than the choice of questions would explain.

A system has a row for each seed. Both tests are two-sided, and give a p-value.
"""

import numpy as np

from rahgnn.evaluation.metrics import bleu_of

_RESAMPLES = 1000


def paired_t_test(one: np.ndarray, other: np.ndarray) -> float:
    """On each answer's own BLEU, [seed, question], averaged over seeds."""
    from scipy.stats import ttest_rel  # slow to import

    gaps = one.mean(0) - other.mean(0)
    if gaps.std() == 0:  # the statistic is then undefined
        return float(len(gaps) < 2 or gaps[0] == 0)
    return float(ttest_rel(one.mean(0), other.mean(0)).pvalue)


def paired_bootstrap(one: np.ndarray, other: np.ndarray) -> float:
    """On corpus BLEU, averaged over seeds, from `answer_counts` [seed, question, 10]."""
    questions = one.shape[1]
    drawn = np.random.default_rng(0).multinomial(questions, np.full(questions, 1 / questions), _RESAMPLES)
    weights = np.vstack([np.ones(questions), drawn])

    def bleus(counts: np.ndarray) -> np.ndarray:
        return np.mean([list(map(bleu_of, (weights @ seed).astype(int).tolist())) for seed in counts], 0)

    observed, resampled = np.split(bleus(one) - bleus(other), [1])
    return float(((np.abs(resampled - resampled.mean()) >= np.abs(observed)).sum() + 1) / (_RESAMPLES + 1))

"""Confidence, quality against the share of answers shown, and where on that curve the line for `answered` is drawn."""

import numpy as np
from scipy import optimize, special

from rahgnn.model_card import Calibration, Cut

FEWEST_ANSWERS = 20
_MOST_CUTS = 50
_EVENS = 0.5
_PENALTY = 2.0  # on standardised weights: a validation split may have only a hundred questions


def fit_confidence(signals: np.ndarray, right: np.ndarray, recall: float = 1.0) -> Calibration:
    """Logistic regression of right [answer] on signals [answer, signal]."""
    mean, spread = signals.mean(0), signals.std(0).clip(min=0.02)
    inputs = np.column_stack([np.ones(len(right)), (signals - mean) / spread])
    penalty = np.append(0.1, np.full(len(mean), _PENALTY))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = inputs @ weights
        value = (np.logaddexp(0, logits) - right * logits).sum() + penalty @ weights**2 / 2
        return value, inputs.T @ (special.expit(logits) - right) + penalty * weights

    bias, *weights = optimize.minimize(loss, np.zeros(inputs.shape[1]), jac=True, method="L-BFGS-B").x
    return Calibration(
        bias=float(bias - weights @ (mean / spread)), weights=tuple((weights / spread).tolist()), recall=recall
    )


def _cuts(confidences: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A line under each distinct confidence, midway to the next: the answers above it, and how many are right."""
    lowered, group = np.unique(-confidences, return_inverse=True)
    lines = -(lowered + np.append(lowered[1:], lowered[-1:])) / 2
    return (
        np.maximum(lines, _EVENS * (-lowered >= _EVENS)),
        np.bincount(group).cumsum(),
        np.minimum(np.bincount(group, right).cumsum(), np.bincount(group).cumsum()),
    )


def fit_threshold(confidences: np.ndarray, right: np.ndarray, precision: float) -> float | None:
    """The lowest confidence that shows enough answers at that precision, with one more wrong answer allowed for."""
    confidence, shown, good = _cuts(confidences, right)
    # Good answers above the line must not pay for a run of those that are more likely wrong than right.
    enough = (good >= precision * (shown + 1)) & (shown >= FEWEST_ANSWERS) & (confidence >= min(_EVENS, precision))
    return float(confidence[enough][-1]) if enough.any() else None


def quality_curve(
    confidences: np.ndarray, right: np.ndarray, questions: int, threshold: float | None
) -> tuple[Cut, ...]:
    """Evenly spaced cuts, and the threshold's own. `questions` also counts those whose answer no threshold shows."""
    confidence, shown, good = _cuts(confidences, right)
    spaced = np.isin(np.arange(1, len(shown) + 1), np.ceil(np.linspace(0, len(shown), _MOST_CUTS + 1)))
    return tuple(
        Cut(confidence=float(confidence[at]), shown=float(shown[at] / questions), right=float(good[at] / shown[at]))
        for at in np.flatnonzero(spaced | (confidence == threshold))
    )

"""Quality against the share of answers shown, and where on that curve the line for `answered` is drawn."""

from collections.abc import Sequence

import numpy as np

from rahgnn.model_card import Cut

CLOSE_CHRF, PRECISION, FEWEST_ANSWERS = 50, 0.8, 20
_MOST_CUTS = 50


def _surest_first(confidences: Sequence[float], chrf: Sequence[float]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each answer's confidence, whether it is close to a person's, and how many are shown if it is the last."""
    order = np.argsort(confidences)[::-1]
    return np.asarray(confidences)[order], np.asarray(chrf)[order] >= CLOSE_CHRF, np.arange(1, len(order) + 1)


def fit_threshold(confidences: Sequence[float], chrf: Sequence[float]) -> float | None:
    """The lowest confidence from which enough validation answers, and 80% of them, are close to a person's."""
    confidence, close, shown = _surest_first(confidences, chrf)
    # The line ends on a close answer, so that good ones above do not pay for a run of poor ones below.
    enough = np.flatnonzero((close.cumsum() >= PRECISION * shown) & (shown >= FEWEST_ANSWERS) & close)
    return float(confidence[enough[-1]]) if len(enough) else None


def quality_curve(confidences: Sequence[float], chrf: Sequence[float], questions: int) -> tuple[Cut, ...]:
    """Evenly spaced cuts, and the threshold's own. `questions` also counts those whose answer no threshold shows."""
    confidence, close, shown = _surest_first(confidences, chrf)
    spaced = np.isin(shown, np.ceil(np.linspace(0, len(shown), _MOST_CUTS + 1)))
    chosen = np.unique(confidence[spaced | (confidence == fit_threshold(confidences, chrf))])[::-1]
    counts = [int((confidence >= least).sum()) for least in chosen]  # equally sure answers are shown together
    return tuple(
        Cut(confidence=float(least), shown=count / questions, close=float(close[:count].mean()))
        for least, count in zip(chosen, counts, strict=True)
    )

"""Where the line for `answered` is drawn."""

from collections.abc import Sequence

import numpy as np

CLOSE_CHRF, PRECISION, FEWEST_ANSWERS = 50, 0.8, 20


def fit_threshold(confidences: Sequence[float], chrf: Sequence[float]) -> float | None:
    """The lowest confidence from which enough validation answers, and 80% of them, are close to a person's."""
    order = np.argsort(confidences)[::-1]
    shown = np.arange(1, len(order) + 1)
    close = np.asarray(chrf)[order] >= CLOSE_CHRF
    # The line ends on a close answer, so that good ones above do not pay for a run of poor ones below.
    enough = np.flatnonzero((close.cumsum() >= PRECISION * shown) & (shown >= FEWEST_ANSWERS) & close)
    return float(confidences[order[enough[-1]]]) if len(enough) else None

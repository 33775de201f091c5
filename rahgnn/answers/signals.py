"""What confidence is worked out from. A stored model's calibration depends on their order."""

import math

from rahgnn.model.generated import Generated

_LEAST_LOG_CHANCE = -8.0


def signals_of(generated: Generated, words: list[str], asked: list[str], question: str, cited: str) -> list[float]:
    """`asked` are the question's content words, and `cited` is the first citation. All text is folded."""
    new = [word for word in words if word[0].isalnum() and word not in question]
    return [
        max(generated.mean_log_chance, _LEAST_LOG_CHANCE),
        max(generated.least_log_chance, _LEAST_LOG_CHANCE),
        generated.relevance,
        float(generated.drew_on.max()),
        sum(word in cited for word in asked) / max(1, len(asked)),
        sum(word in cited for word in new) / max(1, len(new)),
        math.log1p(len(new)),
        math.log1p(len(asked)),
    ]

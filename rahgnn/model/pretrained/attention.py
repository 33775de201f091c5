"""Attention under which a question's beams share one copy of the evidence's keys and values."""

from typing import Any

import transformers
from torch import Tensor, nn

_SDPA = transformers.AttentionInterface()["sdpa"]


def _attend(module: nn.Module, query: Tensor, key: Tensor, value: Tensor, mask: Any, **options: Any) -> tuple[Any, Any]:
    """In search, `query` is [graph * beam, head, 1, width] and the evidence's keys have a row for each graph."""
    beam = len(query) // len(key)
    if beam == 1:
        return _SDPA(module, query, key, value, mask, **options)
    together = query.unflatten(0, (-1, beam)).squeeze(3).transpose(1, 2)
    found, _ = _SDPA(module, together, key, value, mask if mask is None else mask[::beam], **options)
    return found.flatten(0, 1)[:, None], None


SHARED = "beams_share_evidence"
transformers.AttentionInterface.register(SHARED, _attend)
transformers.AttentionMaskInterface.register(SHARED, transformers.AttentionMaskInterface()["sdpa"])

"""Subword tokens, and batches of them with little padding."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from tokenizers import Encoding, Tokenizer
from torch import Tensor
from torch.nn import functional as F

from rahgnn.model.grids import rows_of
from rahgnn.vocabulary import Pretrained

_GROUP_TOKENS = {"cpu": 1024, "cuda": 1 << 16}


def tokenizer_of(model: Pretrained) -> Tokenizer:
    tokenizer = Tokenizer.from_str(model.tokenizer)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True  # a shopper's "[SEP]" is text
    return tokenizer


def lost_share(texts: Sequence[str], encodings: Sequence[Encoding], unknown: int | None) -> float:
    """The share of the characters that became the unknown token."""
    lost = (
        end - start
        for encoding in encodings
        for token, (start, end) in zip(encoding.ids, encoding.offsets, strict=True)
        if token == unknown
    )
    return sum(lost) / max(1, sum(map(len, texts)))


def padded(rows: Sequence[Sequence[int]], fill: int) -> Tensor:
    lengths = np.array([len(row) for row in rows])
    return rows_of(np.array([token for row in rows for token in row]), lengths, fill)[:, : lengths.max()]


def by_length(
    lengths: list[int], device: torch.device, work: Callable[[Tensor, int], Tensor], tokens: float = 1
) -> Tensor:
    """Calls `work(rows, longest)` on groups of rows of like length, and joins its results [row, place, ...].

    `tokens` scales the size of a group.
    """
    order, results, at = sorted(range(len(lengths)), key=lambda row: -lengths[row]), [], 0
    while at < len(order):
        longest = lengths[order[at]]
        rows = order[at : (at := at + max(1, int(tokens * _GROUP_TOKENS[device.type]) // longest))]
        results.append(work(torch.tensor(rows, device=device), longest))
    places = results[0].shape[1]
    joined = torch.cat([F.pad(part, (0, 0) * (part.ndim - 2) + (0, places - part.shape[1])) for part in results])
    return joined[torch.tensor(order, device=device).argsort()]

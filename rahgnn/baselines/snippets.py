"""RAGE's input: the question's words, and a memory of the words in review snippets that are near the question."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from torch import Tensor

from rahgnn.graph_table import TAGS, unnest
from rahgnn.model.grids import Tensors, rows_of
from rahgnn.model.texts import Lexicons
from rahgnn.vocabulary import Vocabulary

_SNIPPETS, _SNIPPET_WORDS = 10, 10  # so the memory has at most 100 words


@dataclass(frozen=True)
class Snippets(Tensors):
    words: Tensor  # [graph, word] of the question
    tags: Tensor
    real: Tensor
    remembered: Tensor  # [graph, item]: words
    share: Tensor  # [graph, item]: of the snippets, those that hold it; zero for padding
    origin: list[np.ndarray]  # the best review that holds each


def _snippets(reviews: list[list[int]], asked: np.ndarray, spoken: np.ndarray) -> dict[int, list[int]]:
    """By review: its run of words with most of the question's. Reviews with none serve only if all are so."""
    found = {}
    for at, review in enumerate(reviews[:_SNIPPETS]):
        if words := [word for word in review if spoken[word]]:
            window = np.ones(min(len(words), _SNIPPET_WORDS))
            start = int(np.convolve(asked[words], window, "valid").argmax())
            found[at] = words[start : start + len(window)]
    return {at: words for at, words in found.items() if asked[words].any()} or found


def snippets_of(graphs: pa.Table, vocabulary: Vocabulary) -> Snippets:
    lexicons = Lexicons(graphs, vocabulary)
    tags = lexicons.terms % len(TAGS)
    spoken, entries, shares, origin = tags != TAGS.index("w"), [], [], []
    for start, reviews in zip(lexicons.starts, graphs["review_words"].to_pylist(), strict=True):
        snippets = _snippets(reviews, lexicons.asked[start:], spoken[start:])
        holders = Counter(word for words in snippets.values() for word in dict.fromkeys(words))
        best = {word: at for at, words in reversed(snippets.items()) for word in words}
        entries += [start + word for word in holders]
        shares += [count / len(snippets) for count in holders.values()]
        origin.append(np.array([best[word] for word in holders], np.int64))
    words, lengths = unnest(graphs["question_words"])
    asked, sizes = np.repeat(lexicons.starts, lengths) + words.to_numpy(), np.array([len(own) for own in origin])
    return Snippets(
        rows_of(lexicons.ids[asked], lengths),
        rows_of(tags[asked], lengths),
        rows_of(np.ones(len(asked), bool), lengths),
        rows_of(lexicons.ids[entries], sizes),
        rows_of(np.array(shares, np.float32), sizes),
        origin,
    )

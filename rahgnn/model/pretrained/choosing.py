"""Which of a graph's nodes the backbone reads. It costs far more a word than RAHGNN's encoders, so they are few."""

from collections import OrderedDict
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor, nn

from rahgnn.graph_table import nodes_of
from rahgnn.model.pretrained.tokens import by_length, padded, tokenizer_of
from rahgnn.vocabulary import Pretrained

_CANDIDATE_REVIEWS, _CANDIDATE_ATTRIBUTES, _CHOSEN = 20, 12, 4
_PAIR_TOKENS = 96
_REMEMBERED = 500_000  # questions: training meets each once an epoch


class Choice(NamedTuple):
    nodes: list[int]  # best first
    relevance: list[float]  # the reranker's logit, or else the logarithm of the BM25 score


class Page(NamedTuple):
    question: str
    texts: list[str]
    scores: list[float]
    reviews: int
    edges: np.ndarray  # [node, node]


def pages_of(graphs: pa.Table) -> list[Page]:
    pages = []
    for question, nodes, reviews, edges in zip(
        graphs["question"], nodes_of(graphs), graphs["review_words"], graphs["edges"], strict=True
    ):
        texts, scores = ([node[field] for node in nodes] for field in ("stated", "score"))
        matrix = edges.values.to_numpy().reshape(len(nodes), len(nodes))
        pages.append(Page(question.as_py(), texts, scores, len(reviews), matrix))
    return pages


def _candidates(page: Page) -> list[int]:
    """Reviews and attributes by turns, those that match the question first."""
    reviews, attributes = range(page.reviews), range(page.reviews, len(page.texts))
    turns = chain(*zip_longest(reviews[:_CANDIDATE_REVIEWS], attributes[:_CANDIDATE_ATTRIBUTES]))
    return sorted((node for node in turns if node is not None), key=lambda node: not page.scores[node])


def _with_neighbour(page: Page, ranked: list[tuple[int, float]]) -> Choice:
    """The best few, BM25's best among them, and the review that shares most words with the very best: it may say
    the rest, as in the paper's Figure 1."""
    chosen = dict(ranked[:_CHOSEN])
    if page.scores[0] and 0 not in chosen:
        chosen.popitem()
        chosen[0] = dict(ranked)[0]
    if (best := ranked[0][0]) < page.reviews and (links := page.edges[best, : page.reviews]).any():
        chosen.setdefault(neighbour := int(links.argmax()), dict(ranked).get(neighbour, ranked[-1][1]))
    return Choice(list(chosen), list(chosen.values()))


class Chooser:
    def __init__(self, reranker: nn.Module | None, about: Pretrained | None) -> None:
        self._reranker, self._known = reranker, OrderedDict[int, Choice]()
        if about:
            self._tokenizer = tokenizer_of(about)
            self._tokenizer.enable_truncation(_PAIR_TOKENS)

    def choose(self, pages: list[Page]) -> list[Choice]:
        keys = [hash((page.question, *page.texts)) for page in pages]
        new = {key: page for key, page in zip(keys, pages, strict=True) if key not in self._known}
        for (key, page), ranked in zip(new.items(), self._ranked(list(new.values())), strict=True):
            self._known[key] = _with_neighbour(page, ranked)
        choices = [self._known[key] for key in keys]
        while len(self._known) > _REMEMBERED:
            self._known.popitem(last=False)
        return choices

    def _ranked(self, pages: list[Page]) -> list[list[tuple[int, float]]]:
        candidates = [(page, _candidates(page)) for page in pages]
        if self._reranker is None or not pages:
            return [[(node, float(np.log1p(page.scores[node]))) for node in nodes] for page, nodes in candidates]
        scores = iter(self._score([(page.question, page.texts[node]) for page, nodes in candidates for node in nodes]))
        return [sorted(((node, next(scores)) for node in nodes), key=lambda pair: -pair[1]) for _, nodes in candidates]

    @torch.no_grad()
    def _score(self, pairs: list[tuple[str, str]]) -> list[float]:
        reranker, encodings = self._reranker, self._tokenizer.encode_batch(pairs)
        assert reranker is not None
        device = next(reranker.parameters()).device
        ids, kinds, real = (
            padded([getattr(encoding, field) for encoding in encodings], 0).to(device)
            for field in ("ids", "type_ids", "attention_mask")
        )

        def score(rows: Tensor, longest: int) -> Tensor:
            inputs = {"input_ids": ids, "token_type_ids": kinds, "attention_mask": real}
            return reranker(**{name: value[rows, :longest] for name, value in inputs.items()}).logits[:, -1:].float()

        return by_length([len(encoding.ids) for encoding in encodings], device, score)[:, 0].tolist()

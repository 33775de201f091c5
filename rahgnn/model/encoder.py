"""The information encoder (§4.1): question, reviews and attributes become the graph's first nodes."""

from collections.abc import Collection
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rahgnn.graph_table import REVIEW_WORDS, TAGS
from rahgnn.model.additive import grown, pair_scores
from rahgnn.model.batch import PARTS, Batch
from rahgnn.model.grids import rounded
from rahgnn.model.lstm import BiLSTM
from rahgnn.model.matches import MATCH_FEATURES
from rahgnn.model.texts import Mentions, Texts
from rahgnn.presets import Architecture

_MATCH_ELEMENTS = {"cpu": 1 << 20, "cuda": 1 << 28}  # of the pairs held at once: on a CPU, what fits its cache


@dataclass(frozen=True)
class Read:
    """By part."""

    terms: dict[str, Tensor]  # [term, embedding]
    states: dict[str, Tensor]  # [token, hidden]
    finals: dict[str, Tensor]  # [text, hidden]
    graphs: int

    @property
    def question(self) -> Tensor:
        """[graph, hidden]."""
        return self.finals["question"][: self.graphs]


def softmax_by_node(scores: Tensor, words: Mentions) -> Tensor:
    """[mention] -> [mention], summing to one within each node."""
    scores = scores.float()
    blank = scores.new_zeros(len(words.starts))
    weights = (
        scores - blank.scatter_reduce(0, words.node, scores.detach(), "amax", include_self=False)[words.node]
    ).exp()
    return weights / blank.index_add(0, words.node, weights).index_select(0, words.node)


def pool(states: Tensor, weights: Tensor, words: Mentions) -> Tensor:
    """Each node's weighted sum of its words' states. [token, width], [mention] -> [node, width]."""
    return F.embedding_bag(words.token, states.float(), words.starts, mode="sum", per_sample_weights=weights)


def mean_embedding(terms: Tensor, texts: Texts, words: Mentions) -> Tensor:
    """[term, embedding] -> [node, embedding]."""
    return F.embedding_bag(texts.terms[words.token], terms.float(), words.starts, mode="mean")


@torch.no_grad()
def best_matches(review: Tensor, question: Tensor, v: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
    """For each review word r, the best score v·tanh(r + q) among its question's words q, and which word that is."""
    words, most = batch.review_words, _MATCH_ELEMENTS[v.device.type]
    scores, winners, first = [v[:0]], [words.token[:0]], 0
    for tokens, length in zip(words.token.split(words.per_graph), batch.question_lengths, strict=True):
        asked = grown(question[first : first + length])
        rows = grown(review.index_select(0, tokens)).split(max(1, most // asked.numel()))
        best, which = torch.cat([pair_scores(some, asked, v) for some in rows]).max(1)
        scores.append(best)
        winners.append(first + which)
        first += length
    return torch.cat(scores), torch.cat(winners)


class ReviewEncoder(nn.Module):
    def __init__(self, size: Architecture) -> None:
        super().__init__()
        self.from_review = nn.Linear(size.hidden, size.hidden, bias=False)
        self.from_question = nn.Linear(size.hidden, size.hidden, bias=False)
        self.v = nn.Parameter(torch.randn(size.hidden) * size.hidden**-0.5)
        self.asked_bonus = nn.Parameter(torch.ones(())) if size.word_match else None

    def forward(self, read: Read, batch: Batch) -> Tensor:
        """Question-aware pooling. -> [review, hidden]."""
        words, states = batch.review_words, read.states["review"]
        review, question = self.from_review(states), self.from_question(read.states["question"])
        scores, winner = best_matches(review, question, self.v, batch)
        if torch.is_grad_enabled():
            # Only the winning pair has a gradient. This is v·tanh(pair), less a constant that softmax ignores.
            pair = review.index_select(0, words.token).float() + question.float().index_select(0, winner)
            with torch.autocast(pair.device.type, enabled=False):
                scores = pair.mul_(2).sigmoid_() @ (2 * self.v)
        if self.asked_bonus is not None:
            scores = scores + self.asked_bonus * words.asked
        return pool(states, softmax_by_node(scores, words), words)


class AttributeEncoder(nn.Module):
    """The key-value memory. W_v is the low-rank product `combine(from_key(k) * from_value(v))`."""

    def __init__(self, size: Architecture) -> None:
        super().__init__()
        self.key_match = nn.Linear(size.hidden, size.hidden, bias=False)
        self.from_key = nn.Linear(size.hidden, size.value_rank)
        self.from_value = nn.Linear(size.hidden, size.value_rank)
        self.combine = nn.Linear(size.value_rank, size.hidden, bias=False)
        nn.init.ones_(self.from_key.bias)  # so that the value reaches the node from the first step

    def forward(self, key_states: Tensor, values: Tensor, question: Tensor, batch: Batch) -> Tensor:
        """[key token, hidden], [value text, hidden], [graph, hidden] -> [attribute, hidden]."""
        words = batch.key_words
        query = self.key_match(question).index_select(0, words.graph[words.node])
        scores = (key_states.index_select(0, words.token).float() * query).sum(-1) * question.shape[1] ** -0.5
        # The product is linear in the key, so the keys can be pooled before it.
        key = pool(key_states, softmax_by_node(scores, words), words)
        return self.combine(self.from_key(key) * self.from_value(values.index_select(0, batch.value_words.text)))


class Reader(nn.Module):
    """Embeddings, and a Bi-LSTM for each part that `reads` names."""

    def __init__(self, size: Architecture, words: int, reads: Collection[str], longest: int = REVIEW_WORDS) -> None:
        super().__init__()
        self.word = nn.Embedding(words, size.embedding)
        self.tag = nn.Embedding(len(TAGS), size.embedding)
        self.position = nn.Embedding(longest, size.embedding)
        for table, spread in ((self.word, 0.7), (self.tag, 0.3), (self.position, 0.1)):
            nn.init.normal_(table.weight, std=spread)
        self.dropout = nn.Dropout(size.dropout)
        self.readers = nn.ModuleDict(
            {str(at): BiLSTM(size.embedding, size.hidden) for at, part in enumerate(PARTS) if part in reads}
        )

    def read(self, batch: Batch) -> Read:
        parts: list[Texts] = [batch.questions, batch.reviews, batch.keys, batch.values]
        # One look-up for all parts, since each look-up's gradient is a table of the vocabulary's size.
        words = torch.cat([part.words for part in parts])
        terms = self.word(words) + self.tag(torch.cat([part.tags for part in parts]))
        terms = self.dropout(terms).split([len(part.words) for part in parts])
        states, finals = {}, {}
        for key, reader in self.readers.items():
            at = int(key)
            states[PARTS[at]], finals[PARTS[at]] = reader(terms[at], self.position.weight, parts[at])
        return Read(dict(zip(PARTS, terms, strict=True)), states, finals, len(batch.question_lengths))


class Encoder(Reader):
    def __init__(self, size: Architecture, words: int) -> None:
        super().__init__(size, words, ["question", *["review"] * size.reviews, *["key", "value"] * size.attributes])
        self.reviews = ReviewEncoder(size) if size.reviews else None
        self.attributes = AttributeEncoder(size) if size.attributes else None
        self.match = nn.Linear(MATCH_FEATURES, size.hidden, bias=False) if size.word_match else None

    def forward(self, batch: Batch) -> tuple[Tensor, Read]:
        """The first nodes, [node, hidden]."""
        read = self.read(batch)
        reviews = attributes = read.question.new_zeros(rounded(0), read.question.shape[1])  # the spare places
        if self.reviews:
            reviews = self.reviews(read, batch)
        if self.attributes:
            attributes = self.attributes(read.states["key"], read.finals["value"], read.question, batch)
        nodes = self.dropout(torch.cat([reviews.float(), attributes.float()]))
        return nodes + self.match(batch.node_match) if self.match else nodes, read

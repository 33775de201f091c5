"""Choosing the node to answer from. This is not in the paper.

A few thousand answers are too few to teach the decoder's attention where to look by their likelihood alone. So a
selector is taught directly, and its choice is the prior of that attention, and through it of copying.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rahgnn.model.batch import IGNORED, MATCH_FEATURES, Batch, Sources
from rahgnn.model.lstm import tanh
from rahgnn.model.reasoning import MASKED
from rahgnn.presets import Architecture

_WIDTH = 128
_FEATURE_GAIN = 4.0  # so that the few weights on features can grow as fast as the many on states
_NEAR_BEST = 0.85


class Selector(nn.Module):
    def __init__(self, size: Architecture) -> None:
        super().__init__()
        self.dropout = nn.Dropout(size.dropout)
        self.node, self.question = nn.Linear(size.hidden, _WIDTH), nn.Linear(size.hidden, _WIDTH)
        self.on_features = nn.Linear(MATCH_FEATURES, 1, bias=False)
        nn.init.constant_(self.on_features.weight, 0.1)

    def forward(self, nodes: Tensor, question: Tensor, batch: Batch) -> Tensor:
        """[node, hidden], [graph, hidden] -> the log chance of each node, [graph, node]."""
        query = tanh(self.question(self.dropout(question))).index_select(0, batch.nodes.node_graph)
        scores = (self.node(self.dropout(nodes)) * query).sum(-1, keepdim=True) * _WIDTH**-0.5
        scores = scores + _FEATURE_GAIN * self.on_features(batch.node_match).float()
        grid = batch.nodes.node_grid
        return torch.where(grid.real, grid.take(scores)[..., 0], MASKED).log_softmax(-1)


@torch.no_grad()
def overlap(answers: Tensor, words: Tensor, previous: Tensor, owner: Tensor, real: Tensor) -> Tensor:
    """How much of each answer [graph, step] each node holds: [graph, node].

    A node scores for each word and pair of words that it shares with the answer: more for those that few other nodes
    hold, and half for those that the question holds. `words`, `previous` and `owner` are as in `Sources`.
    """
    nodes, before = real.shape[1], F.pad(answers, (1, -1), value=IGNORED - 1)
    alone = (words[..., None] == answers[:, None]) & (answers != IGNORED)[:, None]
    shared = torch.cat([alone, alone & (previous[..., None] == before[:, None])], -1).float()
    owner = owner.clamp(max=nodes)[..., None].expand_as(shared)
    held = shared.new_zeros(len(real), nodes + 1, shared.shape[2]).scatter_add_(1, owner, shared).clamp_(max=1)
    held, asked = held.split([nodes, 1], 1)
    rarity = ((real.sum(1)[:, None, None] + 1) / held.sum(1, keepdim=True).clamp(min=1)).log()
    return (held * rarity * (1 - asked / 2)).sum(-1)


def supporting_nodes(answers: Tensor, sources: Sources, real: Tensor) -> Tensor:
    """The nodes that a person's answer most likely drew on: [graph, node], as booleans."""
    scores = overlap(answers, sources.word.masked_fill(~sources.real, IGNORED), sources.previous, sources.owner, real)
    return real & (scores >= _NEAR_BEST * scores.amax(1, keepdim=True))


def selection_loss(choice: Tensor, supporting: Tensor) -> Tensor:
    """Any one of the supporting nodes is a right choice."""
    return -torch.where(supporting, choice, MASKED).logsumexp(1).sum()

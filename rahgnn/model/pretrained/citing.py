"""Which of the nodes that it read an answer drew on."""

import torch
from torch import Tensor
from torch.nn import functional as F

from rahgnn.model.grids import IGNORED
from rahgnn.model.pretrained.prompts import Prompts


def drew_on(answers: Tensor, prompts: Prompts, relevance: Tensor) -> Tensor:
    """[graph, step], [graph, node] -> a weight for each node, by its place in the whole graph."""
    weights = ((_overlap(answers, prompts) + relevance) / 2).softmax(-1)
    return weights.new_zeros(len(weights), int(prompts.origin.max()) + 1).scatter_add_(1, prompts.origin, weights)


def _overlap(answers: Tensor, prompts: Prompts) -> Tensor:
    """A node scores for each token and pair of tokens that it shares with the answer: more for those that few other
    nodes hold, and half for those that the question holds. -> [graph, node]."""
    real = prompts.nodes.node_grid.real
    alone = (prompts.ids[..., None] == answers[:, None]) & (answers != IGNORED)[:, None]
    shared = torch.cat([alone, alone & F.pad(alone, (1, -1, 1, -1))], -1).float()
    owner = prompts.owner[..., None].expand_as(shared)
    held = shared.new_zeros(len(real), real.shape[1] + 2, shared.shape[2]).scatter_add_(1, owner, shared).clamp_(max=1)
    held, asked, _ = held.split([real.shape[1], 1, 1], 1)
    rarity = ((real.sum(1)[:, None, None] + 1) / held.sum(1, keepdim=True).clamp(min=1)).log()
    return (held * rarity * (1 - asked / 2)).sum(-1)

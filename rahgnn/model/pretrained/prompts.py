"""From pages and their chosen nodes to the tensors that the backbone reads."""

from dataclasses import dataclass

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from rahgnn.model.batch import Nodes, lay_out
from rahgnn.model.grids import IGNORED, Tensors
from rahgnn.model.pretrained.choosing import Choice, Page
from rahgnn.model.pretrained.tokens import padded

_QUESTION_TOKENS, _BEST_TOKENS, _OTHER_TOKENS = 64, 96, 40
_CHARACTERS_A_TOKEN = 16  # a text is clipped to this many for each token kept, before it is cut


@dataclass(frozen=True)
class Prompts(Tensors):
    """The question, then the chosen nodes, best first. A node's number is its place in `nodes`."""

    ids: Tensor  # [graph, token], IGNORED past the end
    lengths: list[int]
    owner: Tensor  # [graph, token]: its node, or for the question the width of `nodes`, or that and one for the rest
    nodes: Nodes  # the graph of the chosen nodes
    origin: Tensor  # [graph, node]: its place in the whole graph
    relevance: Tensor  # [graph, node]


def prompts_of(pages: list[Page], choices: list[Choice], tokenizer: Tokenizer, end: int) -> Prompts:
    def tokens(label: str, text: str, most: int) -> list[int]:
        return tokenizer.encode(f"{label}: {text[: most * _CHARACTERS_A_TOKEN]}", add_special_tokens=False).ids[:most]

    kept = [sorted(choice.nodes) for choice in choices]  # reviews first, as `Nodes` has them
    nodes = lay_out(
        np.array([len(own) for own in kept]),
        np.array([sum(node < page.reviews for node in own) for page, own in zip(pages, kept, strict=True)]),
        np.concatenate([page.edges[np.ix_(own, own)].ravel() for page, own in zip(pages, kept, strict=True)]),
    )
    width, ids, owners = nodes.node_grid.real.shape[1], [], []
    origin, relevance = np.zeros((len(pages), width), np.int64), np.zeros((len(pages), width), np.float32)
    for row, (page, choice, own) in enumerate(zip(pages, choices, kept, strict=True)):
        parts = [(width, tokens("question", page.question, _QUESTION_TOKENS))]
        for rank, node in enumerate(choice.nodes):
            parts.append(
                (own.index(node), tokens("evidence", page.texts[node], _OTHER_TOKENS if rank else _BEST_TOKENS))
            )
            origin[row, own.index(node)], relevance[row, own.index(node)] = node, choice.relevance[rank]
        parts.append((width + 1, [end]))
        ids.append([token for _, part in parts for token in part])
        owners.append([owner for owner, part in parts for _ in part])
    return Prompts(
        padded(ids, IGNORED),
        [len(row) for row in ids],
        padded(owners, width + 1),
        nodes,
        torch.from_numpy(origin),
        torch.from_numpy(relevance),
    )

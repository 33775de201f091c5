"""How each node's words meet the question's. This is not in the paper."""

import numpy as np
import torch
from torch import Tensor

from rahgnn.graph_table import TAGS, owners, places
from rahgnn.model.grids import tensor_of
from rahgnn.model.texts import Lexicons, Part

MATCH_FEATURES = 8


def match_features(lexicons: Lexicons, question: Part, review: Part, key: Part, value: Part) -> Tensor:
    """For each node: the share of the asked words that it holds; that share by rarity on the page; the same against the
    best node's; whether it holds any; one over its rank; pairs of words in common; its length; whether it has a number.
    """
    reviews, size, graphs = len(review.graph), len(lexicons.ids), len(lexicons.sizes)
    graph = np.concatenate([review.graph, key.graph])
    node = np.concatenate([review.node, reviews + key.node, reviews + value.node])
    entry = np.concatenate([review.entries, key.entries, value.entries])

    def by_node(nodes: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(nodes, weights, len(graph))

    holder, held = np.divmod(np.unique((node * size + lexicons.stems[entry])[lexicons.asked[entry]]), size)
    wanted = np.unique(lexicons.stems[question.entries[question.asked]])
    entry_graph = owners(lexicons.sizes)
    rarity = np.log(
        (np.bincount(graph, minlength=graphs)[entry_graph] + 1.5) / (np.bincount(held, minlength=size) + 0.5)
    )
    count, weight = by_node(holder), by_node(holder, rarity[held])
    best = np.zeros(graphs)
    np.maximum.at(best, graph, weight)
    pairs = np.isin(entry[:-1] * size + entry[1:], question.entries[:-1] * size + question.entries[1:])
    features = [
        count / np.bincount(entry_graph[wanted], minlength=graphs).clip(min=1)[graph],
        weight / np.bincount(entry_graph[wanted], rarity[wanted], graphs).clip(min=1e-6)[graph],
        weight / best.clip(min=1e-6)[graph],
        count > 0,
        (count > 0) / (1 + np.concatenate([places(review.counts), places(key.counts)])),
        np.log1p(by_node(node[1:][pairs & (node[:-1] == node[1:])])),
        np.log(by_node(node)) / 4,
        by_node(node, lexicons.terms[entry] % len(TAGS) == TAGS.index("m")) > 0,
    ]
    return torch.cat([tensor_of(rows) for rows in np.split(np.stack(features, 1).astype(np.float32), [reviews])])

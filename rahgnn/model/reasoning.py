"""Multi-type text reasoning (§4.2).

A node is in two of the three subgraphs: that of its own kind, and the review-attribute one. So `subgraph` below
is two wide, and the subgraph that a node is not in needs no mask.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from rahgnn.model.batch import Nodes
from rahgnn.model.grids import masked_softmax
from rahgnn.model.lstm import tanh
from rahgnn.presets import Architecture


class Reasoned(NamedTuple):
    n: Tensor  # [node, 3 * hidden], or twice that with the subgraphs concatenated
    g: Tensor  # [node, hidden]
    alpha: Tensor  # [graph, node, subgraph, neighbour]: node-level attention
    beta: Tensor  # [node, subgraph, 1]: semantic-level attention


def joined(g: Tensor, u: Tensor) -> Tensor:
    return torch.cat([g * u, g.expand_as(u), u], -1)


class Layer(nn.Module):
    def __init__(self, inputs: int, size: Architecture) -> None:
        super().__init__()
        hidden, self.subgraphs = size.hidden, 1 if size.subgraphs == "own" else 2
        self.review = nn.Linear(inputs, hidden) if size.reviews else None
        self.attribute = nn.Linear(inputs, hidden) if size.attributes else None
        self.norm = nn.LayerNorm(hidden)
        self.relation = nn.Linear(hidden, hidden, bias=False)
        self.semantic = nn.Linear(3 * hidden, hidden) if size.subgraphs == "integrated" else None
        self.scale = hidden**-0.5

    def forward(self, nodes: Tensor, residual: Tensor, question: Tensor, graph: Nodes) -> Reasoned:
        """From [node, inputs], [node, hidden] and [node, hidden]."""
        reviews, attributes = nodes.tensor_split([graph.first_attribute])
        either: Any = self.review or self.attribute  # for the spare places of a kind that is not read
        projected = torch.cat([(self.review or either)(reviews), (self.attribute or either)(attributes)])
        g = self.norm(projected + residual)
        narrow = g.to(projected.dtype)
        u, alpha = self.neighbour_summary(narrow, graph)
        if self.semantic is None:
            return Reasoned(joined(narrow[:, None], u).flatten(1), g, alpha, torch.ones_like(u[..., :1]))
        beta = self.subgraph_weights(self.semantic, narrow, u, question)
        # The weights sum to one, so the weighted sum of [g×u; g; u] is that of u, joined with g.
        return Reasoned(joined(narrow, (beta * u).sum(1)), g, alpha, beta)

    def neighbour_summary(self, g: Tensor, graph: Nodes) -> tuple[Tensor, Tensor]:
        """Node-level attention. [node, hidden] -> u [node, subgraph, hidden], zero with no neighbour, and α."""
        rows = graph.node_grid.take(g)
        scores = (graph.node_grid.take(self.relation(g)) @ rows.mT).float() * self.scale
        weights = masked_softmax(scores[:, :, None], graph.edges[:, :, : self.subgraphs])
        return (weights.flatten(1, 2) @ rows).view(-1, self.subgraphs, g.shape[1]).index_select(
            0, graph.node_place
        ), weights

    def subgraph_weights(self, semantic: nn.Module, g: Tensor, u: Tensor, question: Tensor) -> Tensor:
        """Semantic-level attention. -> β [node, subgraph, 1]."""
        scores = (tanh(semantic(joined(g[:, None], u))) * question[:, None]).sum(-1, keepdim=True)
        return (scores * self.scale).softmax(1).to(u.dtype)


class Reasoning(nn.Module):
    def __init__(self, size: Architecture) -> None:
        super().__init__()
        wide = size.hidden * (6 if size.subgraphs == "concatenated" else 3)
        self.layers = nn.ModuleList(Layer(wide if n else size.hidden, size) for n in range(size.layers))
        self.narrow = nn.Linear(wide, size.hidden)
        self.norm = nn.LayerNorm(size.hidden)

    def forward(self, nodes: Tensor, question: Tensor, graph: Nodes) -> Tensor:
        """[node, hidden], [graph, hidden] -> [node, hidden]."""
        g = nodes
        question = question.float().index_select(0, graph.node_graph)
        for layer in self.layers:
            nodes, g, _, _ = layer(nodes, g, question, graph)
        return self.norm(self.narrow(nodes) + g)

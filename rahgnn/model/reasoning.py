"""Multi-type text reasoning (§4.2).

A node is in two of the three subgraphs: that of its own kind, and the review-attribute one. So `subgraph` below
is two wide, and the subgraph that a node is not in needs no mask.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from rahgnn.model.batch import Nodes
from rahgnn.model.lstm import tanh
from rahgnn.presets import Architecture

MASKED = -1e9


class Reasoned(NamedTuple):
    n: Tensor  # [node, 3 * hidden]
    g: Tensor  # [node, hidden]
    alpha: Tensor  # [graph, node, subgraph, neighbour]: node-level attention
    beta: Tensor  # [node, subgraph, 1]: semantic-level attention


def joined(g: Tensor, u: Tensor) -> Tensor:
    return torch.cat([g * u, g.expand_as(u), u], -1)


class Layer(nn.Module):
    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.review = nn.Linear(inputs, hidden)
        self.attribute = nn.Linear(inputs, hidden)
        self.norm = nn.LayerNorm(hidden)
        self.relation = nn.Linear(hidden, hidden, bias=False)
        self.semantic = nn.Linear(3 * hidden, hidden)
        self.scale = hidden**-0.5

    def forward(self, nodes: Tensor, residual: Tensor, question: Tensor, graph: Nodes) -> Reasoned:
        """From [node, inputs], [node, hidden] and [node, hidden]."""
        reviews, attributes = nodes.tensor_split([graph.first_attribute])
        projected = torch.cat([self.review(reviews), self.attribute(attributes)])
        g = self.norm(projected + residual)
        narrow = g.to(projected.dtype)
        u, alpha = self.neighbour_summary(narrow, graph)
        beta = self.subgraph_weights(narrow, u, question)
        # The weights sum to one, so the weighted sum of [g×u; g; u] is that of u, joined with g.
        return Reasoned(joined(narrow, (beta * u).sum(1)), g, alpha, beta)

    def neighbour_summary(self, g: Tensor, graph: Nodes) -> tuple[Tensor, Tensor]:
        """Node-level attention. [node, hidden] -> u [node, subgraph, hidden], zero with no neighbour, and α."""
        rows = graph.node_grid.take(g)
        scores = (graph.node_grid.take(self.relation(g)) @ rows.mT).float() * self.scale
        weights = torch.where(graph.edges, scores[:, :, None], MASKED).softmax(-1) * graph.edges
        return (weights.flatten(1, 2) @ rows).view(-1, 2, g.shape[1]).index_select(0, graph.node_place), weights

    def subgraph_weights(self, g: Tensor, u: Tensor, question: Tensor) -> Tensor:
        """Semantic-level attention. -> β [node, subgraph, 1]."""
        scores = (tanh(self.semantic(joined(g[:, None], u))) * question[:, None]).sum(-1, keepdim=True)
        return (scores * self.scale).softmax(1).to(u.dtype)


class Reasoning(nn.Module):
    def __init__(self, size: Architecture) -> None:
        super().__init__()
        self.layers = nn.ModuleList(Layer(size.hidden * (3 if n else 1), size.hidden) for n in range(size.layers))
        self.narrow = nn.Linear(3 * size.hidden, size.hidden)
        self.norm = nn.LayerNorm(size.hidden)

    def forward(self, nodes: Tensor, question: Tensor, graph: Nodes) -> Tensor:
        """[node, hidden], [graph, hidden] -> [node, hidden]."""
        g = nodes
        question = question.float().index_select(0, graph.node_graph)
        for layer in self.layers:
            nodes, g, _, _ = layer(nodes, g, question, graph)
        return self.norm(self.narrow(nodes) + g)

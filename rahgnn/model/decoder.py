"""The answer decoder (§4.3). `place` is a beam in search, and a time step when a whole answer is given."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rahgnn.model.batch import Tensors
from rahgnn.model.lstm import tanh
from rahgnn.model.reasoning import MASKED
from rahgnn.presets import Architecture


@dataclass(frozen=True)
class Attended(Tensors):
    """What an attention looks at: [graph, item, ...]."""

    items: Tensor
    keys: Tensor
    real: Tensor


@dataclass(frozen=True)
class State(Tensors):
    """The decoder after a word: [graph, place, ...]."""

    hidden: Tensor
    cell: Tensor
    context: Tensor
    attention: Tensor  # log weights of the nodes, then of the question's words


class Attention(nn.Module):
    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.key = nn.Linear(hidden, hidden, bias=False)
        self.query = nn.Linear(hidden, hidden, bias=False)
        self.z = nn.Parameter(torch.randn(hidden) * hidden**-0.5)

    def forward(self, hidden: Tensor, over: Attended) -> tuple[Tensor, Tensor]:
        """[graph, place, hidden] -> context [graph, place, hidden] and log weights [graph, place, item]."""
        # z·tanh(x) is 2z·sigmoid(2x), less a constant that the softmax ignores. The keys come doubled.
        scores = (over.keys[:, None] + 2 * self.query(hidden)[:, :, None]).sigmoid_() @ (2 * self.z)
        weights = torch.where(over.real[:, None], scores.float(), MASKED).log_softmax(-1)
        return weights.exp() @ over.items, weights

    def over(self, items: Tensor, real: Tensor) -> Attended:
        keys = 2 * self.key(items)
        return Attended(items.to(keys.dtype), keys, real)


class Decoder(nn.Module):
    def __init__(self, size: Architecture, spoken: int) -> None:
        super().__init__()
        self.start = nn.Linear(2 * size.hidden, size.hidden)
        self.gates = nn.Linear(3 * size.hidden + size.embedding, 4 * size.hidden)
        self.on_graph = Attention(size.hidden)
        self.on_question = Attention(size.hidden)
        self.balance = nn.Linear(size.hidden, 1)
        self.dropout = nn.Dropout(size.dropout)
        self.output = nn.Linear(3 * size.hidden, size.embedding)
        self.words = nn.Linear(size.embedding, spoken)

    def begin(self, question: Tensor, graph: Attended) -> State:
        """d_0, with one place. The sum of the nodes is normalised, as a graph has from 1 to 114 of them."""
        total = (graph.items.float() * graph.real[..., None]).sum(1)
        hidden = self.start(torch.cat([question.float(), F.layer_norm(total, total.shape[1:])], -1))[:, None]
        zeros = torch.zeros_like(hidden)
        return State(hidden, zeros.float(), zeros.repeat(1, 1, 2), zeros[..., :0])

    def step(self, word: Tensor, state: State, graph: Attended, question: Attended) -> State:
        """Reads the embedded word [graph, place, embedding], and attends with the new state."""
        dtype = state.hidden.dtype
        inputs = torch.cat([state.context, word.to(dtype), state.hidden], -1)
        enter, keep, candidate, show = self.gates(inputs).float().chunk(4, -1)
        cell = keep.sigmoid() * state.cell + enter.sigmoid() * tanh(candidate)
        hidden = (show.sigmoid() * tanh(cell)).to(dtype)
        (from_graph, on_nodes), (from_question, on_words) = (
            self.on_graph(hidden, graph),
            self.on_question(hidden, question),
        )
        gamma = self.balance(hidden).sigmoid()
        context = torch.cat([gamma * from_graph, (1 - gamma) * from_question], -1)
        return State(hidden, cell, context, torch.cat([on_nodes, on_words], -1))

    def features(self, state: State) -> Tensor:
        """[d_t; c_t], from which both o_t and the copier's choices are made."""
        return self.dropout(torch.cat([state.hidden, state.context], -1))

    def logits(self, features: Tensor) -> Tensor:
        return self.words(self.output(features)).float()

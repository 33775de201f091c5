"""The answer decoder (§4.3). `place` is a beam in search, and a time step when a whole answer is given."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from rahgnn.model.grids import MASKED, Tensors
from rahgnn.model.lstm import tanh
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
        """Padding is made zero, so that a row with nothing real gives no context."""
        keys = 2 * self.key(items)
        return Attended(items.to(keys.dtype) * real[..., None], keys, real)


class Decoder(nn.Module):
    def __init__(self, size: Architecture, spoken: int, starts: int, *, on_graph: bool = True) -> None:
        """It starts from that many vectors, and attends to the question and, if `on_graph`, to the evidence."""
        super().__init__()
        self.contexts = 1 + on_graph
        self.start = nn.Linear(starts * size.hidden, size.hidden)
        self.gates = nn.Linear((1 + self.contexts) * size.hidden + size.embedding, 4 * size.hidden)
        if on_graph:
            self.on_graph = Attention(size.hidden)
        self.on_question = Attention(size.hidden)
        if on_graph:
            self.balance = nn.Linear(size.hidden, 1)
        self.dropout = nn.Dropout(size.dropout)
        self.output = nn.Linear((1 + self.contexts) * size.hidden, size.embedding)
        self.words = nn.Linear(size.embedding, spoken)

    def begin(self, *starts: Tensor) -> State:
        """d_0, with one place, from vectors [graph, hidden]."""
        hidden = self.start(torch.cat([start.float() for start in starts], -1))[:, None]
        zeros = torch.zeros_like(hidden)
        return State(hidden, zeros.float(), zeros.repeat(1, 1, self.contexts), zeros[..., :0])

    def step(self, word: Tensor, state: State, graph: Attended | None, question: Attended) -> State:
        """Reads the embedded word [graph, place, embedding], and attends with the new state."""
        dtype = state.hidden.dtype
        inputs = torch.cat([state.context, word.to(dtype), state.hidden], -1)
        enter, keep, candidate, show = self.gates(inputs).float().chunk(4, -1)
        cell = keep.sigmoid() * state.cell + enter.sigmoid() * tanh(candidate)
        hidden = (show.sigmoid() * tanh(cell)).to(dtype)
        from_question, on_words = self.on_question(hidden, question)
        if graph is None:
            return State(hidden, cell, from_question, on_words)
        from_graph, on_nodes = self.on_graph(hidden, graph)
        gamma = self.balance(hidden).sigmoid()
        context = torch.cat([gamma * from_graph, (1 - gamma) * from_question], -1)
        return State(hidden, cell, context, torch.cat([on_nodes, on_words], -1))

    def features(self, state: State) -> Tensor:
        """[d_t; c_t], from which both o_t and the copier's choices are made."""
        return self.dropout(torch.cat([state.hidden, state.context], -1))

    def logits(self, features: Tensor) -> Tensor:
        return self.words(self.output(features)).float()

"""The answer decoder (§4.3). `place` is a beam in search, and a time step when a whole answer is given."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rahgnn.model.additive import grown, pair_scores
from rahgnn.model.grids import MASKED, Tensors
from rahgnn.model.lstm import tanh
from rahgnn.presets import Architecture


@dataclass(frozen=True)
class Attended(Tensors):
    """What an attention looks at: [graph, item, ...]."""

    items: Tensor
    keys: Tensor  # `grown`
    real: Tensor


@dataclass(frozen=True)
class State(Tensors):
    """The decoder after a word: [graph, place, ...]."""

    hidden: Tensor
    cell: Tensor
    context: Tensor
    attention: Tensor  # log weights of the nodes, then of the question's words


class _AllSteps(torch.autograd.Function):
    """Zeros [graph, step, output] that take the gradient of a weight's products with each of `inputs`."""

    @staticmethod
    def forward(ctx: Any, weight: Tensor, inputs: list[Tensor], graphs: int, steps: int) -> Tensor:
        ctx.inputs = inputs
        return weight.new_zeros(graphs, steps, len(weight))

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor, None, None, None]:
        inputs = torch.cat(ctx.inputs, 1).flatten(0, 1)
        return (outer[0].flatten(0, 1).T.to(inputs.dtype) @ inputs).float(), None, None, None


def for_steps(linear: nn.Linear, graphs: int, steps: int, dtype: torch.dtype) -> Callable[[Tensor], Tensor]:
    """`linear`, to call once a step on [graph, 1, input]. Its weight's gradient is one product, not one a step."""
    seen: list[Tensor] = []
    weight, biases = (
        linear.weight.detach().to(dtype),
        (_AllSteps.apply(linear.weight, seen, graphs, steps) + linear.bias).split(1, 1),
    )

    def step(inputs: Tensor) -> Tensor:
        seen.append(inputs.detach())
        return F.linear(inputs, weight) + biases[len(seen) - 1]

    return step


class Attention(nn.Module):
    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.key = nn.Linear(hidden, hidden, bias=False)
        self.query = nn.Linear(hidden, hidden, bias=False)
        self.z = nn.Parameter(torch.randn(hidden) * hidden**-0.5)

    def forward(self, hidden: Tensor, over: Attended) -> tuple[Tensor, Tensor]:
        """[graph, place, hidden] -> context [graph, place, hidden] and log weights [graph, place, item]."""
        scores = pair_scores(grown(self.query(hidden)), over.keys, self.z)
        weights = torch.where(over.real[:, None], scores, MASKED).log_softmax(-1)
        return weights.exp() @ over.items, weights

    def over(self, items: Tensor, real: Tensor, shift: Tensor | float = 0) -> Attended:
        """`shift` is added to the keys. Padding is made zero, so that a row with nothing real gives no context."""
        keys = self.key(items)
        return Attended(items.to(keys.dtype) * real[..., None], grown(keys + shift), real)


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

    def step(
        self,
        word: Tensor,
        state: State,
        graph: Attended | None,
        question: Attended,
        gates: Callable[[Tensor], Tensor] | None = None,
    ) -> State:
        """Reads the embedded word [graph, place, embedding], and attends with the new state."""
        dtype = state.hidden.dtype
        inputs = torch.cat([state.context, word.to(dtype), state.hidden], -1)
        enter, keep, candidate, show = (gates or self.gates)(inputs).float().chunk(4, -1)
        cell = keep.sigmoid() * state.cell + enter.sigmoid() * tanh(candidate)
        hidden = (show.sigmoid() * tanh(cell)).to(dtype)
        from_question, on_words = self.on_question(hidden, question)
        if graph is None:
            return State(hidden, cell, from_question, on_words)
        from_graph, on_nodes = self.on_graph(hidden, graph)
        gamma = self.balance(hidden).sigmoid()
        context = torch.cat([gamma * from_graph, (1 - gamma) * from_question], -1)
        return State(hidden, cell, context, torch.cat([on_nodes, on_words], -1))

    def follow(self, words: Tensor, first: State, graph: Attended | None, question: Attended) -> State:
        """The states after each of the embedded words [graph, step, embedding], with a place for each step."""
        gates = (
            for_steps(self.gates, len(words), words.shape[1], first.hidden.dtype) if torch.is_grad_enabled() else None
        )
        states = [first]
        for word in words.split(1, 1):
            states.append(self.step(word, states[-1], graph, question, gates))
        return State(*(torch.cat([getattr(step, field.name) for step in states[1:]], 1) for field in fields(State)))

    def features(self, state: State) -> Tensor:
        """[d_t; c_t], from which both o_t and the copier's choices are made."""
        return self.dropout(torch.cat([state.hidden, state.context], -1))

    def logits(self, features: Tensor) -> Tensor:
        return self.words(self.output(features)).float()

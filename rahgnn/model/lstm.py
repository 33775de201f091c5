"""A Bi-LSTM over texts of unequal length, with no padding and a hand-written backward pass.

`nn.LSTM` on packed sequences is several times slower to train on a CPU, and it multiplies every token's embedding
by the input weights. Here that is done once for each distinct term and position, and looked up.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rahgnn.model.texts import Texts

Product = Callable[[Tensor, Tensor], None]  # adds to the gates what the state gives them


def tanh(x: Tensor) -> Tensor:
    """In float32, by way of the sigmoid, whose CPU kernel is five to ten times as fast as `torch.tanh`'s."""
    return 2 * torch.sigmoid(2 * x.float()) - 1


def _advance(gates: Tensor, cell: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """One step, in place. The candidate's quarter of `gates` comes doubled, so one sigmoid serves all four."""
    enter, keep, candidate, show = gates.sigmoid_().chunk(4, -1)
    cell = (keep * cell).addcmul_(enter, candidate.mul_(2).sub_(1))
    squashed = (2 * cell).sigmoid_().mul_(2).sub_(1)
    return show * squashed, cell, squashed


def _recur(
    table: Tensor,
    weight: Tensor,
    reads: Tensor,
    sizes: list[int],
    tape: list[Any] | None,
    products: Sequence[Product] = (),
) -> Tensor:
    """table [direction * row, 4 * width], weight [direction, width, 4 * width] -> states [direction, slot, width]."""
    states = table.new_empty(2, reads.shape[1], weight.shape[1])
    state, cell = table.new_zeros(2, sizes[0], weight.shape[1]), table.new_zeros(2, sizes[0], 1, dtype=torch.float32)
    for step, (read, out) in enumerate(zip(reads.split(sizes, 1), states.split(sizes, 1), strict=True)):
        size = read.shape[1]
        gates = F.embedding_bag(read.flatten(0, 1), table, mode="sum").unflatten(0, (2, size))
        if step and products:
            for direction, add_product in enumerate(products):
                add_product(gates[direction], state[direction, :size])
        elif step:
            gates.baddbmm_(state[:, :size].contiguous(), weight)
        gates, before = gates.float(), cell[:, :size]
        state, cell, squashed = _advance(gates, before)
        state = out.copy_(state)
        if tape is not None:
            tape.append((gates.to(table.dtype), before, squashed))
    return states


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, table: Tensor, weight: Tensor, reads: Tensor, sizes: list[int]) -> Tensor:
        ctx.tape, ctx.sizes, ctx.rows = [], sizes, len(table)
        states = _recur(table, weight, reads, sizes, ctx.tape)
        ctx.save_for_backward(weight, reads, states)
        return states

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor, Tensor, None, None]:
        weight, reads, states = ctx.saved_tensors
        d_table = weight.new_zeros(ctx.rows, weight.shape[2], dtype=torch.float32)
        d_weight = torch.zeros_like(weight, dtype=torch.float32)
        d_state, d_cell = (d_table.new_zeros(2, ctx.sizes[0], weight.shape[1]) for _ in range(2))
        steps, back = states.split(ctx.sizes, 1), weight.mT.contiguous()
        for step, d_out, read in reversed(
            list(zip(range(len(steps)), outer[0].split(ctx.sizes, 1), reads.split(ctx.sizes, 1), strict=True))
        ):
            gates, before, squashed = ctx.tape.pop()
            size, gates = read.shape[1], gates.float()
            enter, keep, candidate, show = gates.chunk(4, -1)
            d_h = d_state[:, :size] + d_out
            d_c = d_cell[:, :size].add_(torch.ops.aten.tanh_backward(d_h * show, squashed))
            d_gates = torch.cat([d_c * candidate, d_c * before, d_c * enter, d_h * squashed], -1)
            d_c.mul_(keep)
            candidate.add_(1).mul_(0.5)  # back to the sigmoid that it was made from
            d_gates.chunk(4, -1)[2].mul_(2)
            d_gates = torch.ops.aten.sigmoid_backward(d_gates, gates)
            for rows in read.unbind(-1):
                d_table.index_add_(0, rows.flatten(), d_gates.flatten(0, 1))
            if step:
                d_gates = d_gates.to(weight.dtype)
                d_state[:, :size] = d_gates @ back
                d_weight += steps[step - 1][:, :size].mT.contiguous() @ d_gates
        return d_table.to(weight.dtype), d_weight.to(weight.dtype), None, None


class BiLSTM(nn.Module):
    """Gates are in `nn.LSTM`'s order: input, forget, candidate, output."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        width = hidden // 2
        self.input_weight = nn.Parameter(torch.randn(2, inputs, 4 * width) * inputs**-0.5)
        self.state_weight = nn.Parameter(torch.randn(2, width, 4 * width) * 0.5 * width**-0.5)
        self.bias = nn.Parameter(torch.tensor([0.0, 1, 0, 0]).repeat_interleave(width).repeat(2, 1, 1))
        self.products: list[Product] = []  # for each direction, in place of the state's product with its weight
        self.doubling: Tensor
        self.register_buffer("doubling", torch.tensor([1.0, 1, 2, 1]).repeat_interleave(width), persistent=False)

    def forward(self, terms: Tensor, positions: Tensor, texts: Texts) -> tuple[Tensor, Tensor]:
        """Embeddings [term, inputs] and [position, inputs] -> states [token, hidden], and finals [text, hidden]."""
        table = torch.cat([terms, positions]).expand(2, -1, -1) @ (self.input_weight * self.doubling)
        table[:, len(terms) :] += self.bias * self.doubling
        reads = texts.reads + table.shape[1] * torch.arange(2, device=table.device)[:, None, None]
        inputs = table.flatten(0, 1), (self.state_weight * self.doubling).to(table.dtype), reads, texts.sizes
        states = _Recurrence.apply(*inputs) if torch.is_grad_enabled() else _recur(*inputs, None, self.products)
        return F.embedding(texts.slots, states.flatten(0, 1)).flatten(1), F.embedding(
            texts.final, states.flatten(0, 1)
        ).flatten(1)

"""Batched beam search. A question's search never depends on the others in its batch."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from rahgnn.model.grids import IGNORED, rounded
from rahgnn.vocabulary import END, UNKNOWN


def forbid(chances: Tensor, said: Tensor) -> Tensor:
    """Rules out an unknown word, a blank answer and three words said before. `said` [..., word] opens with two ENDs."""
    chances[..., UNKNOWN] = 0
    if said.shape[-1] == 2:
        chances[..., END] = 0
        return chances
    before = said.unfold(-1, 3, 1)
    repeats = (before[..., :2] == said[..., None, -2:]).all(-1)
    return chances.scatter_(-1, torch.where(repeats, before[..., 2], UNKNOWN), 0)


def beam_search(model: Any, memory: Any, graphs: int, beam: int) -> Tensor:
    """-> output numbers [graph, step], closed by END unless the answer ran out of words, then IGNORED.

    Beams compete by their mean log chance a word. A search ends when its best beam has ended. `model` has
    `next_word`, and `memory` and the state in its `first` are `Tensors` with a row for each graph.
    """
    most = model.architecture.answer_words + 1
    rows = torch.arange(graphs, device=model.device)
    answers = rows.new_full((len(rows), most), END)
    state = memory.first.map(lambda part: part.expand(-1, beam, -1))
    said = rows.new_full((len(rows), beam, 2), END)
    total = F.pad(torch.zeros_like(rows[:, None], dtype=torch.float32), (0, beam - 1), value=-torch.inf)
    length, ended, done = torch.zeros_like(total), torch.zeros_like(total, dtype=torch.bool), rows < 0
    for step in range(most):
        chances, state = model.next_word(said[..., -2:], state, memory)
        chance, word = forbid(chances, said).topk(beam)
        # A beam that has ended has one way on: unchanged.
        gain = torch.where(ended[..., None], F.pad(total.new_zeros(1), (0, beam - 1), value=-torch.inf), chance.log())
        totals, length = total[..., None] + gain, length + ~ended
        best = (totals / length[..., None]).flatten(1).topk(beam).indices
        parent = torch.arange(len(rows), device=rows.device)[:, None], best // beam
        word = word.masked_fill(ended[..., None], END).flatten(1).gather(1, best)
        total, length, ended = totals.flatten(1).gather(1, best), length[parent], word == END
        said, state = torch.cat([said[parent], word[..., None]], -1), state.map(lambda part: part[parent])  # noqa: B023

        answers[rows, : step + 1] = torch.where(done[:, None], answers[rows, : step + 1], said[:, 0, 2:])
        done = done | ended[:, 0]
        left = int((~done).sum())
        if not left:
            break
        if rounded(left) < len(rows):
            kept = done.int().argsort(stable=True)[: rounded(left)]
            memory, state = (held.map(lambda part: part[kept]) for held in (memory, state))  # noqa: B023
            rows, said, total, length, ended, done = (part[kept] for part in (rows, said, total, length, ended, done))
    answers = answers[:, : step + 1]
    return answers.masked_fill((answers == END).cumsum(1) - (answers == END).int() > 0, IGNORED)

"""Batched beam search. A question's search never depends on the others in its batch."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from rahgnn.model.grids import IGNORED, rounded
from rahgnn.vocabulary import END, UNKNOWN

_STEPS_A_LOOK = {"cpu": 1, "cuda": 4}  # at which searches have ended: the host has to wait for a GPU to tell it


def forbid(chances: Tensor, said: Tensor) -> Tensor:
    """Rules out an unknown word, a blank answer and three words said before. `said` [..., word] opens with two ENDs."""
    chances[..., UNKNOWN] = 0
    if said.shape[-1] == 2:
        chances[..., END] = 0
        return chances
    before = said.unfold(-1, 3, 1)
    repeats = (before[..., :2] == said[..., None, -2:]).all(-1)
    return chances.scatter_(-1, torch.where(repeats, before[..., 2], UNKNOWN), 0)


def beam_search(model: Any, memory: Any, graphs: int, beam: int) -> tuple[Tensor, Tensor]:
    """-> output numbers [graph, step], and the log chance of each.

    An answer is closed by END unless it ran out of words. After that come IGNORED, with a log chance of zero.

    Beams compete by their mean log chance a word. A search ends when its best beam has ended. `model` has
    `next_word`, and `memory` and the state in its `first` are `Tensors` with a row for each graph.
    """
    most = model.architecture.answer_words + 1
    rows = torch.arange(graphs, device=model.device)
    answers = rows.new_full((len(rows), most), END)
    log_chances = torch.zeros_like(answers, dtype=torch.float32)
    state = memory.first.map(lambda part: part.expand(-1, beam, -1))
    said = rows.new_full((len(rows), beam, 2), END)
    total = F.pad(torch.zeros_like(rows[:, None], dtype=torch.float32), (0, beam - 1), value=-torch.inf)
    gains = total.new_zeros(len(rows), beam, 0)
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
        gains = torch.cat([gains[parent], gain.flatten(1).gather(1, best)[..., None]], -1)

        for found, now in ((answers, said[:, 0, 2:]), (log_chances, gains[:, 0])):
            found[rows, : step + 1] = torch.where(done[:, None], found[rows, : step + 1], now)
        done = done | ended[:, 0]
        if (step + 1) % _STEPS_A_LOOK[model.device.type]:
            continue
        left = int((~done).sum())
        if not left:
            break
        if rounded(left) < len(rows):
            kept = done.int().argsort(stable=True)[: rounded(left)]
            memory, state = (held.map(lambda part: part[kept]) for held in (memory, state))  # noqa: B023
            rows, said, gains = rows[kept], said[kept], gains[kept]
            total, length, ended, done = total[kept], length[kept], ended[kept], done[kept]
    answers = answers[:, : step + 1]
    is_past = (answers == END).cumsum(1) - (answers == END).int() > 0
    return answers.masked_fill(is_past, IGNORED), log_chances[:, : step + 1]

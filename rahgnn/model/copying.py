"""Copying words from the question and the evidence. This is not in the paper."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from rahgnn.model.batch import PARTS, Sources
from rahgnn.model.grids import MASKED, Grid, Tensors
from rahgnn.presets import Architecture

_KEY_WIDTH = 128  # every source word's key is read at every step, so it is kept narrow
_RUN_GAIN = 4.0


@dataclass(frozen=True)
class Copyable(Tensors):
    keys: Tensor  # [graph, source, key]
    sources: Sources


class Copier(nn.Module):
    """A source word scores by its own state, by the decoder's attention to its node, and by continuing a run."""

    def __init__(self, size: Architecture) -> None:
        super().__init__()
        self.keys = nn.ModuleList(nn.Linear(size.hidden, _KEY_WIDTH, bias=False) for _ in PARTS)
        self.kind = nn.Embedding(2 * len(PARTS), _KEY_WIDTH)
        nn.init.normal_(self.kind.weight, std=0.3)
        self.query = nn.Linear(3 * size.hidden, _KEY_WIDTH)
        self.choices = nn.Linear(3 * size.hidden, 3)  # whether to copy; what a run of one word, and of two, is worth
        self.sureness = nn.Parameter(torch.zeros(2))

    def over(self, states: dict[str, Tensor], sources: Sources) -> Copyable:
        keys = torch.cat([key(states[part]) for key, part in zip(self.keys, PARTS, strict=True)])
        kinds = self.kind.weight.to(keys.dtype)
        return Copyable(
            Grid(sources.token, sources.real).take(keys) + Grid(sources.kind, sources.real).take(kinds), sources
        )

    def forward(self, features: Tensor, attention: Tensor, last_two: Tensor, over: Copyable) -> tuple[Tensor, Tensor]:
        """-> the chance of generating [graph, place, 1], and of copying each source word [graph, place, source].

        `last_two` is [graph, place, 2]: the two output numbers before this one.
        """
        sources, choices = over.sources, self.choices(features).float()
        scores = ((self.query(features) * _KEY_WIDTH**-0.5) @ over.keys.mT).float()
        scores = scores + attention.gather(2, sources.owner[:, None].expand_as(scores))
        follows = sources.previous[:, None] == last_two[..., 1:]
        follows_two = follows & (sources.previous.roll(1, 1)[:, None] == last_two[..., :1])
        worth = _RUN_GAIN * choices[..., 1:].sigmoid()
        scores = scores.addcmul(worth[..., :1], follows).addcmul(worth[..., 1:], follows_two)
        weights = torch.where(sources.real[:, None], scores, MASKED).softmax(-1)
        # A run under way is a reason to go on copying.
        running = torch.stack([(weights * run).sum(-1) for run in (follows, follows_two)], -1)
        copying = (choices[..., :1] + _RUN_GAIN * (running * (0.25 + self.sureness)).sum(-1, keepdim=True)).sigmoid()
        return 1 - copying, copying * weights

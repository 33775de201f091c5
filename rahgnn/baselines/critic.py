"""PAAG's consistency discriminator. It reads hidden sequences, not words, so its gradient reaches the decoder."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rahgnn.presets import Architecture

MOST_WEIGHT, PENALTY = 0.01, 10.0


class Scorer(nn.Module):
    def __init__(self, size: Architecture) -> None:
        super().__init__()
        self.convolution = nn.Linear(2 * size.embedding, size.hidden)
        self.score = nn.Linear(size.hidden, 1)

    def forward(self, sequence: Tensor, facts: Tensor, real: Tensor) -> Tensor:
        """D. [graph, step, embedding], m + c^r [graph, hidden], [graph, step] -> [graph]."""
        pairs = F.pad(sequence * real[..., None], (0, 0, 0, 1)).unfold(1, 2, 1).flatten(2)
        pooled = (self.convolution(pairs).relu() * real[..., None]).amax(1)
        return self.score((pooled + facts).relu())[:, 0]


class Critic(nn.Module):
    def __init__(self, size: Architecture) -> None:
        super().__init__()
        self.kind = size.critic
        self.reader = nn.LSTM(size.embedding, size.hidden, batch_first=True)
        self.narrow = nn.Linear(size.hidden, size.embedding)
        self.scorer = Scorer(size)
        self.constrain()

    def losses(
        self, outputs: Tensor, factless: Tensor, reference: Tensor, facts: Tensor, real: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The generator's and the critic's, each [graph]. Neither has a gradient for the other's weights.

        `outputs` are the decoder's, `factless` the decoder's without evidence, and `reference` a person's words.
        """
        # Were their lengths free, the critic would move the reference away for ever, and the decoder run after it.
        reference = self.narrow(self.reader(reference)[0])
        outputs, factless, reference = (F.normalize(one, dim=-1) for one in (outputs, factless, reference))
        fixed = {name: value.detach() for name, value in self.scorer.named_parameters()}
        fooling = torch.func.functional_call(self.scorer, fixed, (outputs, facts, real))
        outputs = outputs.detach()
        generated, without_facts, true = (self.scorer(one, facts, real) for one in (outputs, factless, reference))
        # The two negatives weigh a half each, or the critic's bias would fall for ever.
        if self.kind == "plain":
            return F.softplus(-fooling), (F.softplus(generated) + F.softplus(without_facts)) / 2 + F.softplus(-true)
        loss = (generated + without_facts) / 2 - true
        if self.kind == "penalised":
            loss = loss + PENALTY * self.penalty(outputs, reference.detach(), facts, real)
        return -fooling, loss

    def penalty(self, outputs: Tensor, reference: Tensor, facts: Tensor, real: Tensor) -> Tensor:
        """(‖∇D‖ - 1)², at a random point between the two sequences."""
        between = reference.lerp(outputs, torch.rand_like(outputs[:, :1, :1])).requires_grad_()
        (slope,) = torch.autograd.grad(self.scorer(between, facts, real).sum(), between, create_graph=True)
        return (slope.flatten(1).norm(dim=1) - 1).square()

    @torch.no_grad()
    def constrain(self) -> None:
        if self.kind == "clipped":
            for weight in self.scorer.parameters():
                weight.clamp_(-MOST_WEIGHT, MOST_WEIGHT)

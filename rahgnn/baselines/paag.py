"""PAAG (Gao et al., WSDM 2019): a review reader with gated fusion, an attribute memory, and a critic."""

from dataclasses import replace

import torch
from torch import Tensor, nn

from rahgnn.baselines.critic import Critic
from rahgnn.model.batch import Batch
from rahgnn.model.decoder import Decoder
from rahgnn.model.encoder import Read, Reader, ReviewEncoder, mean_embedding
from rahgnn.model.generator import log_chances, with_side_loss
from rahgnn.model.grids import IGNORED, masked_softmax
from rahgnn.model.recurrent import Memory, Recurrent
from rahgnn.presets import Architecture
from rahgnn.vocabulary import Vocabulary


class Paag(Recurrent):
    def __init__(self, size: Architecture, vocabulary: Vocabulary) -> None:
        super().__init__(size, vocabulary)
        self.encoder = Reader(size, len(vocabulary.words), ["question", "review"])
        self.reviews = ReviewEncoder(size)
        self.fusion = nn.Linear(size.hidden, size.hidden, bias=False)
        self.key_match = nn.Linear(size.embedding, size.hidden, bias=False)
        self.value = nn.Linear(size.embedding, size.hidden, bias=False)
        self.decoder = Decoder(size, vocabulary.spoken, starts=3)
        self.critic = Critic(size) if size.critic else None

    def facts(self, read: Read, batch: Batch) -> tuple[Memory, Tensor]:
        """With the fused review c^r and the attribute memory m, as [graph, 2, hidden]."""
        grid, reviews = batch.nodes.node_grid, self.reviews(read, batch)
        keys = mean_embedding(read.terms["key"], batch.keys, batch.key_words)
        values = mean_embedding(read.terms["value"], batch.values, batch.value_words)
        items = grid.take(torch.cat([reviews, self.value(values).float()]))
        matching = grid.take(torch.cat([self.fusion(reviews), self.key_match(keys)]))
        is_review = grid.index < batch.nodes.first_attribute
        kinds = torch.stack([is_review, ~is_review], 1) & grid.real[:, None]
        facts = masked_softmax(read.question[:, None] @ matching.mT, kinds) @ items
        return self.remember(batch, read, list(facts.unbind(1)), self.decoder.on_graph.over(items, kinds[:, 0])), facts

    def encode(self, batch: Batch) -> Memory:
        return self.facts(self.encoder.read(batch), batch)[0]

    def _outputs(self, answers: Tensor, memory: Memory) -> Tensor:
        """d^o, [graph, step, embedding]."""
        return self.decoder.output(self.decoder.features(self.follow(answers, memory)))

    def forward(self, batch: Batch, answers: Tensor) -> Tensor:
        read = self.encoder.read(batch)
        memory, facts = self.facts(read, batch)
        outputs = self._outputs(answers, memory)
        loss = -log_chances(self.decoder.words, outputs, answers).sum()
        if not (self.critic and self.training):
            return loss
        with torch.no_grad():
            assert memory.graph
            blank = replace(memory.graph, items=torch.zeros_like(memory.graph.items))
            factless = self._outputs(answers, self.remember(batch, read, [torch.zeros_like(facts[:, 0])] * 2, blank))
            reference = self.embed(answers.clamp(min=0), memory)
        with torch.autocast(self.device.type, enabled=False):
            sequences = outputs.float(), factless.float(), reference.float()
            fooling, judging = self.critic.losses(*sequences, facts.detach().float().sum(1), real := answers != IGNORED)
        # An answer's score counts once against the likelihood of all its words. Once a word, it would drown that.
        return with_side_loss(loss, fooling / real.sum(1) + judging, answers)

    def clipped_together(self) -> list[list[nn.Parameter]]:
        """Apart, or the penalty's large gradient would shrink the generator's steps."""
        generators = [value for name, value in self.named_parameters() if not name.startswith("critic.")]
        return [generators, list(self.critic.parameters())] if self.critic else [generators]

    def after_step(self) -> None:
        if self.critic:
            self.critic.constrain()

"""A system that writes its answer word by word, from a vocabulary of the shop's own."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from torch import Tensor
from torch.nn import functional as F

from rahgnn.model.batch import collate, targets
from rahgnn.model.generated import Generated, generated
from rahgnn.model.grids import IGNORED, rounded
from rahgnn.model.search import beam_search
from rahgnn.model.system import System
from rahgnn.vocabulary import END, Vocabulary


@dataclass(frozen=True)
class Reading:
    """What the model makes of given answers."""

    log_chance: Tensor  # [graph, step], zero past the end
    drew_on: Tensor  # [graph, step, item]: a copied word's sources, and a generated word's attention


def words_before(answers: Tensor) -> Tensor:
    """[graph, step] -> [graph, step, 2]: the two output numbers before each."""
    return F.pad(answers.clamp(min=0), (2, 0), value=END)[:, :-1].unfold(1, 2, 1)


def log_chances(logits: Callable[[Tensor], Tensor], features: Tensor, words: Tensor) -> Tensor:
    """Of words [graph, step] under `logits` of features [graph, step, width]; zero where a word is IGNORED."""
    flat = words.flatten()
    # Most places are padding. Counting them on a GPU would wait for it, so there they are all worked out.
    rows = (
        (flat == IGNORED).int().argsort(stable=True)[: rounded(int((flat != IGNORED).sum())) if flat.is_cpu else None]
    )
    losses = F.cross_entropy(logits(features.flatten(0, 1)[rows]), flat[rows], ignore_index=IGNORED, reduction="none")
    return -losses.new_zeros(len(flat)).index_copy(0, rows, losses).view_as(words)


def with_side_loss(loss: Tensor, side: Tensor, answers: Tensor) -> Tensor:
    """Has the gradient of `side` [graph], once for each word, and the value of `loss` alone, for the curves."""
    side = (side * (answers != IGNORED).sum(1)).sum()
    return loss + (side - side.detach())


class Generator(System):
    """A batch has `origin`, and a memory has `first`, the state that search starts from."""

    vocabulary: Vocabulary

    def encode(self, batch: Any) -> Any:
        """The memory: all that decoding needs, with a row for each graph in every tensor."""
        raise NotImplementedError

    def next_word(self, last_two: Tensor, state: Any, memory: Any) -> tuple[Tensor, Any]:
        """One step of search. [graph, beam, 2] -> the chance of each output number, [graph, beam, output]."""
        raise NotImplementedError

    def read(self, answers: Tensor, memory: Any) -> Reading:
        """Scores answers [graph, step], each word given those before it."""
        raise NotImplementedError

    def relevance(self, drew_on: Tensor, batch: Any) -> Tensor:
        """[graph]: how well what an answer drew on meets the question, if the system can tell."""
        return drew_on.new_zeros(len(drew_on))

    def collate(self, graphs: pa.Table) -> Any:
        return collate(graphs, self.vocabulary, self.architecture)

    def targets(self, examples: pa.Table) -> Tensor:
        return targets(examples, self.vocabulary, self.architecture.answer_words, copy=self.architecture.copies)

    def forward(self, batch: Any, answers: Tensor) -> Tensor:
        """The negative log-likelihood, summed over all words."""
        return -self.read(answers, self.encode(batch)).log_chance.sum()

    def generate(self, graphs: pa.Table) -> list[Generated]:
        batch, vocabulary = self.collate(graphs).to(self.device), self.vocabulary
        memory = self.encode(batch)
        answers, chances = beam_search(self, memory, len(graphs), self.architecture.beam)

        def word(number: int, lexicon: pa.ListScalar) -> str:
            spoken = vocabulary.spoken
            return vocabulary.words[number] if number < spoken else lexicon[number - spoken].as_py()

        said = [
            [word(number, lexicon) for number in numbers if number > END]
            for numbers, lexicon in zip(answers.tolist(), graphs["lexicon"], strict=True)
        ]
        drew_on = F.normalize((self.read(answers, memory).drew_on * (answers > END)[..., None]).sum(1), p=1)
        by_node = [
            np.bincount(nodes, weights[: len(nodes)], 1)
            for nodes, weights in zip(batch.origin, drew_on.float().cpu().numpy(), strict=True)
        ]
        return generated(said, answers, chances, by_node, self.relevance(drew_on, batch))

    def nodes_read(self, batch: Any) -> list[np.ndarray]:
        """Where each graph's nodes in the batch are in the whole graph."""
        return batch.origin

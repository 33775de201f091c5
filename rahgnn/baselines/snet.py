"""S-Net (Tan et al., 2018), as PAAG's authors adapt it: extract by ranking the reviews, then generate."""

from torch import Tensor, nn

from rahgnn.baselines.ranker import Ranker
from rahgnn.model.batch import Batch
from rahgnn.model.decoder import Decoder
from rahgnn.model.encoder import Reader, mean_embedding
from rahgnn.model.generator import with_side_loss
from rahgnn.model.grids import masked_softmax
from rahgnn.model.recurrent import Memory, Recurrent
from rahgnn.presets import Architecture
from rahgnn.vocabulary import Vocabulary


class Snet(Recurrent):
    def __init__(self, size: Architecture, vocabulary: Vocabulary) -> None:
        super().__init__(size, vocabulary)
        self.encoder = Reader(size, len(vocabulary.words), ["question", "review"])
        self.ranker = Ranker(size)
        self.widen = nn.Linear(size.embedding, size.hidden, bias=False)
        self.decoder = Decoder(size, vocabulary.spoken, starts=2)

    def _ranked(self, batch: Batch) -> tuple[Memory, Tensor]:
        read, grid = self.encoder.read(batch), batch.nodes.node_grid
        ratings = self.ranker(read, batch)
        words = grid.take(self.widen(mean_embedding(read.terms["review"], batch.reviews, batch.review_words)))
        evidence = masked_softmax(ratings, grid.real)[..., None] * words
        return self.remember(batch, read, [evidence.sum(1)], self.decoder.on_graph.over(evidence, grid.real)), ratings

    def encode(self, batch: Batch) -> Memory:
        return self._ranked(batch)[0]

    def forward(self, batch: Batch, answers: Tensor) -> Tensor:
        """The ranker learns the softmax of BM25's scores."""
        memory, ratings = self._ranked(batch)
        ranking = -(masked_softmax(batch.node_scores, batch.nodes.node_grid.real) * ratings.log_softmax(1)).sum(1)
        return with_side_loss(-self.read(answers, memory).log_chance.sum(), ranking, answers)

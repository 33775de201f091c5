"""The query-based summariser (Hasselqvist et al., 2017): the joined reviews are its document."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rahgnn.graph_table import NODE, nest, owners, places, unnest, with_columns
from rahgnn.model.batch import Batch
from rahgnn.model.copying import Copyable
from rahgnn.model.decoder import Decoder
from rahgnn.model.encoder import Reader
from rahgnn.model.generator import log_chances
from rahgnn.model.grids import IGNORED, Grid
from rahgnn.model.recurrent import Memory, Recurrent
from rahgnn.presets import Architecture
from rahgnn.vocabulary import UNKNOWN, Vocabulary

DOCUMENT_WORDS = 400
_COMMON_SHARE = 0.1  # of the vocabulary: these are generated, and any other word is copied if the document has it
_FIRST_REVIEW_KIND = 2  # of `Sources.kind`


def _with_one_review(graphs: pa.Table) -> tuple[pa.Table, list[np.ndarray]]:
    """The reviews joined, best first, as the only node; and for each graph, the review that each word is from."""
    texts, counts = unnest(graphs["review_words"])
    words, lengths = unnest(texts)
    sizes, has = np.bincount(owners(counts)[owners(lengths)], minlength=len(graphs)), counts > 0
    kept, sizes = places(sizes) < DOCUMENT_WORDS, sizes.clip(max=DOCUMENT_WORDS)
    nodes = pa.array([{"hash": number, "score": 0} for number in range(has.sum())], NODE)
    none = nest(texts[:0], np.zeros_like(counts))
    joined = with_columns(
        graphs,
        review_words=nest(nest(words.filter(kept), sizes[has]), has),
        key_words=none,
        value_words=none,
        nodes=nest(nodes, has),
        edges=nest(np.zeros(has.sum(), np.uint8), has),
    )
    return joined, np.split(np.repeat(places(counts), lengths)[kept], sizes.cumsum()[:-1])


class Pointer(nn.Module):
    """As `Copier`, but all of the chance of copying goes to the most attended word."""

    def __init__(self, size: Architecture) -> None:
        super().__init__()
        self.switch = nn.Linear(3 * size.hidden, 1)

    def forward(self, features: Tensor, attention: Tensor, _: Tensor, over: Copyable) -> tuple[Tensor, Tensor]:
        real = over.sources.real[:, None]
        pointed = F.one_hot(attention[..., : real.shape[2]].argmax(-1), real.shape[2]) & real
        copied = self.switch(features).float().sigmoid() * pointed
        return 1 - copied.sum(-1, keepdim=True), copied


class Qs(Recurrent):
    copier: Pointer

    def __init__(self, size: Architecture, vocabulary: Vocabulary) -> None:
        super().__init__(size, vocabulary)
        self.encoder = Reader(size, len(vocabulary.words), ["question", "review"], DOCUMENT_WORDS)
        self.to_attention = nn.Linear(size.hidden, size.hidden, bias=False)
        self.decoder = Decoder(size, vocabulary.spoken, starts=2)
        self.copier = Pointer(size)

    def collate(self, graphs: pa.Table) -> Batch:
        joined, reviews = _with_one_review(graphs)
        batch = super().collate(joined)
        # Sources begin with the question's words, to which the decoder gives no weight here.
        origin = [np.pad(own, (asked, 0)) for own, asked in zip(reviews, batch.question_lengths, strict=True)]
        return replace(batch, origin=origin)

    def encode(self, batch: Batch) -> Memory:
        read, sources, grid = self.encoder.read(batch), batch.sources, batch.nodes.node_grid
        assert sources
        real = sources.real & (sources.kind >= _FIRST_REVIEW_KIND)
        states = Grid(sources.token, real).take(torch.cat([read.states["question"], read.states["review"]]))
        document = self.decoder.on_graph.over(states, real, self.to_attention(read.question)[:, None])
        final = read.finals["review"][batch.review_words.text[grid.index[:, 0]]] * grid.real[:, :1]
        question = self.decoder.on_question.over(read.question[:, None], torch.ones_like(real[:, :1]))
        own_place = torch.arange(real.shape[1], device=self.device).expand_as(real)
        copyable = Copyable(states[..., :0], replace(sources, real=real, owner=own_place))
        return Memory(self.decoder.begin(read.question, final), document, question, batch.input_ids, copyable)

    def forward(self, batch: Batch, answers: Tensor) -> Tensor:
        """The switch is told when to copy, and the attention then where to point."""
        memory, spoken = self.encode(batch), self.vocabulary.spoken
        assert memory.copyable
        sources, state = memory.copyable.sources, self.follow(answers, memory)
        features = self.decoder.features(state)
        holds = (sources.word[:, None] == answers[..., None]) & sources.real[:, None]
        copies = holds.any(-1) & (answers >= _COMMON_SHARE * spoken)
        pointing = state.attention.gather(2, holds.int().argmax(-1, keepdim=True))[..., 0] * copies
        words = torch.where(copies, IGNORED, torch.where(answers < spoken, answers, UNKNOWN))
        switch = self.copier.switch(features)[..., 0].float()
        switching = F.logsigmoid(torch.where(copies, switch, -switch)) * (answers != IGNORED)
        return -(log_chances(self.decoder.logits, features, words) + pointing + switching).sum()

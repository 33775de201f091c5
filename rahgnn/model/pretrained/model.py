"""The reasoning layers (§4.2) between a pretrained encoder and its decoder."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional as F

from rahgnn.model.generated import Generated, generated
from rahgnn.model.grids import IGNORED, MASKED, Tensors
from rahgnn.model.pretrained.attention import SHARED
from rahgnn.model.pretrained.choosing import Chooser, pages_of
from rahgnn.model.pretrained.citing import drew_on
from rahgnn.model.pretrained.prompts import Prompts, prompts_of
from rahgnn.model.pretrained.tokens import by_length, lost_share, padded, tokenizer_of
from rahgnn.model.reasoning import Reasoning
from rahgnn.model.search import beam_search
from rahgnn.model.system import System
from rahgnn.presets import Architecture
from rahgnn.vocabulary import END, SPECIAL, Borrowed, Pretrained

_SHIFT = len(SPECIAL)  # an output number of the search is a token's id plus this, or END
_MOST_LOST = 0.3  # of a question's characters
_SPACE_IN_CHINESE = re.compile(r"(?<=[\u3000-\u9fff\uff00-\uffef]) +| +(?=[\u3000-\u9fff\uff00-\uffef])")


@dataclass(frozen=True)
class Past(Tensors):
    """The decoder's keys and values by turns, each [graph, beam, head, token, width]."""

    held: list[Tensor]


@dataclass(frozen=True)
class Memory(Tensors):
    first: Past
    evidence: Past  # with one beam, which all share
    real: Tensor  # [graph, beam, token]


def _rebuilt(about: Pretrained, kinds: Any, weights: dict[str, Tensor], prefix: str, **options: str) -> Any:
    config = transformers.AutoConfig.for_model(**about.config)
    if getattr(config, "dense_act_fn", None) == "gelu_new":
        config.dense_act_fn = "gelu_pytorch_tanh"  # the same function, in one kernel
    own = {name.removeprefix(prefix): weights.pop(name) for name in list(weights) if name.startswith(prefix)}
    return kinds[type(config)].from_pretrained(None, config=config, state_dict=own, dtype="float32", **options)


def _cache(past: Past) -> transformers.DynamicCache:
    """It holds these very tensors: its constructor would copy them."""
    pairs = [[part.flatten(0, 1) for part in pair] for pair in zip(past.held[::2], past.held[1::2], strict=True)]
    cache = transformers.DynamicCache([(keys[..., :0, :], values[..., :0, :]) for keys, values in pairs])
    layers: list[Any] = cache.layers
    for layer, pair in zip(layers, pairs, strict=True):
        layer.keys, layer.values = pair
    return cache


def _past(cache: transformers.DynamicCache, graphs: int) -> Past:
    layers: list[Any] = cache.layers
    return Past([part.unflatten(0, (graphs, -1)) for layer in layers for part in (layer.keys, layer.values)])


class PretrainedRahgnn(System):
    def __init__(self, architecture: Architecture, borrowed: Borrowed, weights: dict[str, Tensor]) -> None:
        """`weights` need hold only the backbone's and the reranker's."""
        super().__init__(architecture, borrowed)
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._unknown = borrowed.backbone.unknown
        self.backbone = _rebuilt(
            borrowed.backbone,
            transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING,
            weights,
            "backbone.",
            attn_implementation=SHARED,
        )
        # The word tables are nearly half of the weights, and a few thousand answers have little to teach them.
        self.backbone.get_input_embeddings().requires_grad_(False)
        self.backbone.get_output_embeddings().requires_grad_(False)
        # Nor have they for the encoder's lower half, whose backward pass would be a fifth of a step.
        layers = next(part for part in self.backbone.get_encoder().children() if isinstance(part, nn.ModuleList))
        layers[: len(layers) // 2].requires_grad_(False)
        self.reranker = None
        if borrowed.reranker:
            kinds = transformers.MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING
            self.reranker = _rebuilt(borrowed.reranker, kinds, weights, "reranker.").requires_grad_(False)
        self._chooser, self._tokenizer = Chooser(self.reranker, borrowed.reranker), tokenizer_of(borrowed.backbone)
        config = self.backbone.config
        self._start, self._end = config.decoder_start_token_id, config.eos_token_id
        special = [id for id, token in self._tokenizer.get_added_tokens_decoder().items() if token.special]
        self._unspoken = [*special, *range(self._tokenizer.get_vocab_size(), config.vocab_size)]

        self.reasoning = None
        if architecture.layers:
            self.reasoning = Reasoning(replace(architecture, hidden=config.hidden_size))
            self.from_relevance = nn.Linear(1, config.hidden_size)
            self.to_tokens = nn.Linear(config.hidden_size, config.hidden_size, bias=False)
            nn.init.zeros_(self.to_tokens.weight)  # so that training starts from the backbone as it is
        if weights:
            self.load_state_dict(weights, strict=False)

    def train(self, mode: bool = True) -> Self:
        """No dropout: over a few epochs it would only cost time."""
        return super().train(False)

    def collate(self, graphs: pa.Table) -> Prompts:
        pages = pages_of(graphs)
        return prompts_of(pages, self._chooser.choose(pages), self._tokenizer, self._end)

    def targets(self, examples: pa.Table) -> Tensor:
        most = self.architecture.answer_words + 1
        encodings = self._tokenizer.encode_batch(examples["answer"].to_pylist(), add_special_tokens=False)
        return padded([[*encoding.ids, self._end][:most] for encoding in encodings], IGNORED)

    def encode(self, prompts: Prompts) -> Tensor:
        """-> [graph, token, hidden]. A node is the mean of its tokens, and what it learns goes back to each of them."""

        def read(rows: Tensor, longest: int) -> Tensor:
            ids = prompts.ids[rows, :longest]
            return self.backbone.get_encoder()(ids.clamp(min=0), attention_mask=ids != IGNORED).last_hidden_state

        states = by_length(prompts.lengths, prompts.ids.device, read)
        if self.reasoning is None:
            return states
        graph, width = prompts.nodes, prompts.relevance.shape[1]
        member = F.one_hot(prompts.owner, width + 2).to(states.dtype)
        means = F.layer_norm(F.normalize(member, p=1, dim=1).mT @ states, states.shape[2:]).float()
        nodes = means[:, :width] + self.from_relevance(prompts.relevance[..., None] / 10)
        learnt = self.to_tokens(self.reasoning(nodes.flatten(0, 1)[graph.node_place], means[:, width], graph))
        # Divided, because the first steps of Adam move every weight alike, which adds up over the width.
        return states + member[..., :width] @ graph.node_grid.take(learnt) * states.shape[2] ** -0.5

    def log_chances(self, answers: Tensor, states: Tensor, prompts: Prompts) -> Tensor:
        """Of answers [graph, step], each token given those before it; zero past the end."""
        before = F.pad(answers.clamp(min=0), (1, -1), value=self._start)

        def read(rows: Tensor, longest: int) -> Tensor:
            logits = self.backbone(
                encoder_outputs=(states[rows],),
                attention_mask=prompts.ids[rows] != IGNORED,
                decoder_input_ids=before[rows, :longest],
                use_cache=False,
            ).logits
            wanted = answers[rows, :longest]
            losses = F.cross_entropy(logits.flatten(0, 1), wanted.flatten(), ignore_index=IGNORED, reduction="none")
            return -losses.view_as(wanted)

        return by_length((answers != IGNORED).sum(1).tolist(), answers.device, read, tokens=0.2)

    def forward(self, prompts: Prompts, answers: Tensor) -> Tensor:
        """The negative log-likelihood, summed over all tokens."""
        return -self.log_chances(answers, self.encode(prompts), prompts).sum()

    def remember(self, states: Tensor, prompts: Prompts, beam: int) -> Memory:
        """Works out the evidence's keys and values once for all beams."""
        real, start = prompts.ids != IGNORED, torch.full_like(prompts.ids[:, :1], self._start)
        cache = transformers.EncoderDecoderCache(transformers.DynamicCache(), transformers.DynamicCache())
        self.backbone(
            encoder_outputs=(states,), attention_mask=real, decoder_input_ids=start, cache=cache, use_cache=True
        )
        return Memory(Past([]), _past(cache.cross_attention_cache, len(states)), real[:, None].repeat(1, beam, 1))

    def next_word(self, last_two: Tensor, past: Past, memory: Memory) -> tuple[Tensor, Past]:
        """As `Generator.next_word`."""
        last, real = last_two[..., 1].reshape(-1, 1), memory.real.flatten(0, 1)
        cache = transformers.EncoderDecoderCache(_cache(past), _cache(memory.evidence))
        unread = memory.evidence.held[0].new_zeros(()).expand(*real.shape, self.backbone.config.hidden_size)
        logits = self.backbone(
            encoder_outputs=(unread,),
            attention_mask=real,
            decoder_input_ids=torch.where(last < _SHIFT, self._start, last - _SHIFT),
            cache=cache,
            use_cache=True,
        ).logits
        chances = F.pad(logits.float().softmax(-1), (_SHIFT, 0)).view(*last_two.shape[:2], -1)
        chances[..., END] = chances[..., _SHIFT + self._end]
        chances[..., _SHIFT:][..., [self._end, *self._unspoken]] = 0
        return chances, _past(cache.self_attention_cache, len(last_two))

    def tokens_of(self, outputs: Tensor) -> Tensor:
        return torch.where(outputs == END, self._end, (outputs - _SHIFT).clamp(min=IGNORED))

    def generate(self, graphs: pa.Table) -> list[Generated]:
        prompts = self.collate(graphs).to(self.device)
        states, beam = self.encode(prompts), self.architecture.beam
        found, log_chances = beam_search(self, self.remember(states, prompts, beam), len(graphs), beam)
        answers = self.tokens_of(found)

        relevance = torch.where(prompts.nodes.node_grid.real, prompts.relevance, MASKED)
        texts = self._tokenizer.decode_batch([[id for id in row if id != IGNORED] for row in answers.tolist()])
        said = [
            _SPACE_IN_CHINESE.sub("", text.strip()) * self._can_read(question)
            for text, question in zip(texts, graphs["question"].to_pylist(), strict=True)
        ]
        weights = drew_on(answers, prompts, relevance).cpu().numpy()
        return generated(said, found, log_chances, weights, relevance.amax(1))

    def _can_read(self, question: str) -> bool:
        return lost_share([question], [self._tokenizer.encode(question)], self._unknown) <= _MOST_LOST

    def nodes_read(self, prompts: Prompts) -> list[np.ndarray]:
        """Where each graph's nodes in the batch are in the whole graph."""
        real = prompts.nodes.node_grid.real
        return [origin[kept].cpu().numpy() for origin, kept in zip(prompts.origin, real, strict=True)]

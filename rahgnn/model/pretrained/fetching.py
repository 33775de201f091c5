"""Takes a backbone and a reranker from a hub or a folder. All that they need then goes into the store."""

from collections.abc import Iterator
from contextlib import contextmanager

import transformers
from torch import nn

from rahgnn.errors import UserError
from rahgnn.model.pretrained.tokens import lost_share, tokenizer_of
from rahgnn.model.weights import save_weights
from rahgnn.vocabulary import Borrowed, Pretrained

_MOST_LOST = 0.05
_ADVICE = {
    "--backbone": "Name one that can, such as google/mt5-small.",
    "--reranker": "Name one that can, such as cross-encoder/mmarco-mMiniLMv2-L12-H384-v1, or none.",
}


@contextmanager
def _loading(flag: str, name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise UserError(f"{flag} {name} cannot be loaded: {str(error).strip().splitlines()[0]}") from None


def _describe(flag: str, name: str, texts: list[str]) -> Pretrained:
    with _loading(flag, name):
        # The config as published: reading it and writing it out again loses how T5 scales its output.
        config, _ = transformers.PreTrainedConfig.get_config_dict(name)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    described = Pretrained(name, config, tokenizer.backend_tokenizer.to_str(), tokenizer.unk_token_id)
    encodings = tokenizer_of(described).encode_batch(texts, add_special_tokens=False)
    if (lost := lost_share(texts, encodings, described.unknown)) > _MOST_LOST:
        raise UserError(f"{flag} {name} cannot spell {lost:.0%} of the corpus's characters. {_ADVICE[flag]}")
    return described


def fetch(backbone: str, reranker: str | None, texts: list[str]) -> tuple[Borrowed, bytes]:
    """With their weights. `texts` are a sample of the corpus."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    borrowed = Borrowed(
        _describe("--backbone", backbone, texts), _describe("--reranker", reranker, texts) if reranker else None
    )
    models = nn.ModuleDict()
    with _loading("--backbone", backbone):
        models["backbone"] = transformers.AutoModelForSeq2SeqLM.from_pretrained(backbone, dtype="float32")
    if not models["backbone"]._supports_sdpa:
        raise UserError(f"--backbone {backbone} has an attention of its own kind. Name a T5, an mT5 or a BART.")
    if reranker:
        with _loading("--reranker", reranker):
            kind = transformers.AutoModelForSequenceClassification
            models["reranker"] = kind.from_pretrained(reranker, dtype="float32")
    return borrowed, save_weights(models)

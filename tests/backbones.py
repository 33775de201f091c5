"""Tiny, untrained stand-ins for published models, with a token for each character."""

import torch
import transformers
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers

SPECIAL = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}


def write_tiny(folder, kind, texts):
    """`kind` is t5, bart or reranker."""
    tokens = [*SPECIAL.values(), *sorted(set("".join(texts) + "question evidence:"))]
    tokenizer = Tokenizer(models.WordLevel({token: id for id, token in enumerate(tokens)}, "<unk>"))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Split(Regex("."), "isolated"), decoders.Fuse()
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **SPECIAL).save_pretrained(folder)
    common = {"vocab_size": len(tokens) + 3, "pad_token_id": 0}
    ends = {"eos_token_id": 1, "decoder_start_token_id": 0}
    torch.manual_seed(0)
    if kind == "t5":
        config = transformers.T5Config(**common, **ends, d_model=32, d_kv=8, d_ff=32, num_layers=2, num_heads=4)
        model = transformers.T5ForConditionalGeneration(config)
    elif kind == "bart":
        sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 32}
        sizes = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
        config = transformers.BartConfig(**common, **ends, **sizes, d_model=32, init_std=0.2, forced_eos_token_id=None)
        model = transformers.BartForConditionalGeneration(config)
    else:
        sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
        config = transformers.BertConfig(**common, **sizes, num_labels=1, initializer_range=0.5)
        model = transformers.BertForSequenceClassification(config)
    model.save_pretrained(folder)
    return str(folder)

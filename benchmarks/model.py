"""Times the model alone, on a CPU or a GPU. It needs only torch, numpy, pyarrow and safetensors.

PYTHONPATH=. python benchmarks/model.py [--model rahgnn] [--batches 3] [--threads N]

The graphs are synthetic, with the paper's shape, and the weights untrained, so every answer runs to 12 words.
"""

import argparse
import json
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import torch
from torch.utils.flop_counter import FlopCounterMode

from rahgnn.graph_table import GRAPHS, REVIEW_WORDS, TOP_REVIEWS
from rahgnn.model.device import fastest_dtype, for_inference, take_device
from rahgnn.model.system import generate
from rahgnn.model.training import Training
from rahgnn.presets import PRESETS, STEP_EXAMPLES
from rahgnn.schedule import Schedule
from rahgnn.systems import load
from rahgnn.vocabulary import SPECIAL, Vocabulary

WORDS = [f"w{rank}" for rank in range(30_000 - len(SPECIAL))]
ATTRIBUTES, ANSWER_WORDS, SPOKEN_WHEN_COPYING = 15, 12, 3000


def example(random: np.random.Generator) -> dict[str, object]:
    lexicon: dict[str, int] = {}

    def text(length: int) -> list[int]:
        ranks = (len(WORDS) ** random.random(length)).astype(int) - 1  # Zipf's law
        return [lexicon.setdefault(WORDS[rank], len(lexicon)) for rank in ranks]

    question, size = text(10), TOP_REVIEWS + ATTRIBUTES
    reviews = [text(length) for length in random.gamma(2.5, 18.5, TOP_REVIEWS).clip(1, REVIEW_WORDS).astype(int)]
    keys, values = ([text(length) for _ in range(ATTRIBUTES)] for length in (2, 3))
    linked = np.triu(random.random((size, size)) < 0.4, 1)
    return {
        "lexicon": list(lexicon),
        "tags": [0] * len(lexicon),
        "asked": [word in question for word in lexicon.values()],
        "question_words": question,
        "review_words": reviews,
        "key_words": keys,
        "value_words": values,
        "nodes": [{"hash": int(random.integers(2**62)), "score": 1} for _ in range(size)],
        "edges": (4 * (linked | linked.T)).ravel(),
        "answer_words": random.choice(list(lexicon), ANSWER_WORDS - 1).tolist(),
    }


def per_second(work: Callable[[int], object], times: int, device: torch.device) -> float:
    """Calls of `work`, after one that is not timed."""
    for call in range(times + 1):
        work(call)
        if call in (0, times) and device.type == "cuda":
            torch.cuda.synchronize()
        if call == 0:
            start = time.perf_counter()
    return times / (time.perf_counter() - start)


def product_rate(device: torch.device, dtype: torch.dtype) -> float:
    """GFLOP a second on large matrices."""
    size = 8192 if device.type == "cuda" else 2048
    matrix = torch.randn(size, size, device=device, dtype=dtype)
    return 2 * size**3 * per_second(lambda _: matrix @ matrix, 5, device) / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="rahgnn", choices=["rahgnn", "rahgnn-paper"])
    parser.add_argument("--batches", type=int, default=3)
    parser.add_argument("--threads", type=int)
    given = parser.parse_args()
    preset, device, random = PRESETS[given.model], take_device(given.threads), np.random.default_rng(0)
    size, words = replace(preset.architecture, answer_words=ANSWER_WORDS - 1), [*SPECIAL, *WORDS]
    vocabulary, dtype = (
        Vocabulary(words, {}, SPOKEN_WHEN_COPYING if size.copy else len(words)),
        fastest_dtype(device, size),
    )
    schema = GRAPHS.append(pa.field("answer_words", pa.list_(pa.string())))
    batches = [
        pa.Table.from_pylist([example(random) for _ in range(STEP_EXAMPLES)], schema) for _ in range(given.batches + 1)
    ]

    model = load(size, vocabulary, None, device)
    in_place = {torch.ops.aten.baddbmm_: lambda _, a, b, **__: 2 * a.numel() * b[-1]}  # by shapes; torch omits it
    with FlopCounterMode(display=False, custom_mapping=in_place) as counter:
        generate(model, batches[0], dtype)
    answering = for_inference(model)
    answers = per_second(lambda at: generate(model, batches[at], answering), given.batches, device)
    training = Training(load(size, vocabulary, None, device), preset.recipe, Schedule(100, 0, 100, 100), 0, dtype)
    steps = per_second(lambda at: training.step(batches[at]), given.batches, device)
    rate = product_rate(device, dtype)
    found = {
        "answers_per_s": answers * STEP_EXAMPLES,
        "train_examples_per_s": steps * STEP_EXAMPLES,
        "gflop_an_answer": counter.get_total_flops() / 1e9 / STEP_EXAMPLES,
        "product_gflop_per_s": rate,
        "answering_share_of_product_rate": answers * counter.get_total_flops() / 1e9 / rate,
    }
    about = {"device": device.type, "precision": str(dtype), "threads": torch.get_num_threads()}
    print(json.dumps(about | {name: round(value, 2) for name, value in found.items()}))


if __name__ == "__main__":
    main()

"""From graphs to the words of their answers."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import safetensors.torch
import torch

from rahgnn.model.batch import IGNORED, collate
from rahgnn.model.device import autocast
from rahgnn.model.rahgnn import Rahgnn
from rahgnn.model.search import beam_search
from rahgnn.presets import Architecture
from rahgnn.vocabulary import END, Vocabulary


class Generated(NamedTuple):
    words: list[str]
    finished: bool
    confidence: float  # the geometric mean of the words' chances
    drew_on: np.ndarray  # a weight for each node, summing to one


def load(architecture: Architecture, vocabulary: Vocabulary, weights: bytes, device: torch.device) -> Rahgnn:
    model = Rahgnn(architecture, vocabulary)
    model.load_state_dict(safetensors.torch.load(weights), assign=True)
    return model.to(device).eval()


@torch.no_grad()
def generate(model: Rahgnn, graphs: pa.Table, dtype: torch.dtype) -> list[Generated]:
    """Every graph must have a node."""
    device, vocabulary = next(model.parameters()).device, model.vocabulary
    with autocast(device, dtype):
        memory = model.encode(collate(graphs, vocabulary).to(device))
        answers = beam_search(model, memory, model.architecture.beam)
        reading = model.read(answers, memory)
    confidences = (reading.log_chance.sum(1) / (answers != IGNORED).sum(1)).exp().clamp(max=1)
    drew_on = torch.nn.functional.normalize((reading.drew_on * (answers > END)[..., None]).sum(1), p=1)
    if confidences.isnan().any():
        raise FloatingPointError("the model's chances are not numbers")

    def word(number: int, lexicon: pa.ListScalar) -> str:
        return vocabulary.words[number] if number < vocabulary.spoken else lexicon[number - vocabulary.spoken].as_py()

    rows = zip(answers.tolist(), graphs["lexicon"], confidences.tolist(), drew_on.cpu().numpy(), strict=True)
    return [
        Generated([word(number, lexicon) for number in numbers if number > END], END in numbers, confidence, weights)
        for numbers, lexicon, confidence, weights in rows
    ]

"""Each system at a size that tests can afford."""

from dataclasses import replace

import torch

from rahgnn.model.training import Training
from rahgnn.presets import PRESETS
from rahgnn.schedule import Schedule
from rahgnn.systems import load
from tests.graphs import examples_of


def small_model(name, **changes):
    sizes = {"embedding": 16, "hidden": 24, "value_rank": 8, "answer_words": 12, "dropout": 0.0} | changes
    examples, vocabulary = examples_of(PRESETS[name])
    torch.manual_seed(0)
    return load(replace(PRESETS[name].architecture, **sizes), vocabulary, None, torch.device("cpu")), examples


def training_of(model, steps=100, dtype=torch.float32, **changes):
    recipe = PRESETS["rahgnn" if model.architecture.copy else "rahgnn-paper"].recipe
    return Training(model, replace(recipe, **changes), Schedule(steps, 2, steps, 2), 0, dtype)

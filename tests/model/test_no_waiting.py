"""A GPU's path, on torch's meta device. Its tensors hold no values, so whatever would wait for one is an error."""

from contextlib import nullcontext

import pytest
import torch

from rahgnn.model import encoder, search
from rahgnn.model.system import generate
from tests.model.small import small_model
from tests.model.test_model import trained_a_little

META = torch.device("meta")


@pytest.fixture
def on_meta(monkeypatch):
    model, examples = small_model("rahgnn", answer_words=3, layers=1)
    monkeypatch.setitem(encoder._MATCH_ELEMENTS, "meta", encoder._MATCH_ELEMENTS["cuda"])
    monkeypatch.setitem(search._STEPS_A_LOOK, "meta", 100)
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())
    examples = examples.slice(0, 3)
    return model.to(META), model.collate(examples).to(META), model.targets(examples).to(META)


def test_a_training_step_reads_no_value(on_meta):
    model, batch, answers = on_meta
    model.train()(batch, answers).backward()
    assert all(parameter.grad.is_meta for parameter in model.parameters())


@torch.no_grad()
def test_search_reads_no_value_between_its_looks(on_meta):
    model, batch, _ = on_meta
    found, _ = search.beam_search(model, model.encode(batch), 3, 4)
    assert found.is_meta and found.shape == (3, model.architecture.answer_words + 1)


def test_looking_less_often_changes_no_answer(model_and_examples, monkeypatch):
    model, examples = model_and_examples
    always = generate(trained_a_little(model, examples), examples, torch.float32)
    monkeypatch.setitem(search._STEPS_A_LOOK, "cpu", search._STEPS_A_LOOK["cuda"])
    seldom = generate(model, examples, torch.float32)
    assert [one.said for one in seldom] == [one.said for one in always]
    assert [one.mean_log_chance for one in seldom] == pytest.approx([one.mean_log_chance for one in always], abs=1e-5)

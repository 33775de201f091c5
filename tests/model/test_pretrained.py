import shutil
from dataclasses import replace

import pyarrow as pa
import pytest
import torch
import transformers

from rahgnn.errors import UserError
from rahgnn.model.explanation import relation_attention
from rahgnn.model.grids import IGNORED
from rahgnn.model.pretrained.choosing import Chooser, pages_of
from rahgnn.model.pretrained.fetching import fetch
from rahgnn.model.search import beam_search
from rahgnn.model.system import generate
from rahgnn.model.training import Training
from rahgnn.presets import PRESETS
from rahgnn.schedule import Schedule
from rahgnn.systems import load
from tests.backbones import write_tiny
from tests.graphs import page
from tests.model.test_model import answered

CPU, PRESET = torch.device("cpu"), PRESETS["rahgnn-pretrained"]
SIZE = replace(PRESET.architecture, answer_words=10)
CASES = [
    ("是什么颜色？", ["颜色很正", "物流很快"], [("颜色", "红色")], "是红色。"),
    ("电池耐用吗？", ["电池可以用两天", *(f"很好{n}" for n in range(8))], [], "可以用两天"),
    ("多重？", [], [("重量", "2公斤")], "2公斤"),
]
TEXTS = [str(CASES)]


@pytest.fixture(scope="module")
def examples():
    return pa.concat_tables(answered(page(*case[:3]), case[3]) for case in CASES)


@pytest.fixture(params=["t5", "bart"])
def folders(request, tmp_path):
    return write_tiny(tmp_path / "backbone", request.param, TEXTS), write_tiny(tmp_path / "reranker", "reranker", TEXTS)


@torch.no_grad()
def test_before_training_it_is_the_backbone(folders, examples):
    model = load(SIZE, *fetch(*folders, TEXTS), CPU)
    prompts, answers = model.collate(examples), model.targets(examples)
    published = transformers.AutoModelForSeq2SeqLM.from_pretrained(folders[0])
    expected = published(
        prompts.ids.clamp(min=0), prompts.ids != IGNORED, labels=answers.masked_fill(answers == IGNORED, -100)
    )
    torch.testing.assert_close(model(prompts, answers) / (answers != IGNORED).sum(), expected.loss)


@torch.no_grad()
def test_beams_that_share_the_evidence_get_the_chances_of_a_whole_pass(folders, examples):
    model = load(SIZE, *fetch(*folders, TEXTS), CPU)
    prompts = model.collate(examples)
    states = model.encode(prompts)
    found, log_chances = beam_search(model, model.remember(states, prompts, 4), len(examples), 4)
    torch.testing.assert_close(log_chances, model.log_chances(model.tokens_of(found), states, prompts))


def test_it_learns_chinese_answers_and_is_stored_whole(folders, examples, tmp_path):
    borrowed, weights = fetch(*folders, TEXTS)
    shutil.rmtree(tmp_path)
    model = load(SIZE, borrowed, weights, CPU)
    training = Training(model, replace(PRESET.recipe, rate=0.01), Schedule(80, 2, 80, 80), 0, torch.float32)
    for _ in range(80):
        training.step(examples)
    training.validate([examples])
    assert model.to_tokens.weight.any() and model.reasoning.layers[0].semantic.weight.grad.any()

    stored = load(SIZE, borrowed, training.best_weights([]), CPU)
    together = generate(stored, examples, torch.float32)
    assert [answer.said for answer in together] == [case[3] for case in CASES]
    assert together[1].drew_on.argmax() == 0
    for row, answer in enumerate(together):
        (alone,) = generate(model, examples.slice(row, 1), torch.float32)
        assert (alone.said, alone.mean_log_chance) == (answer.said, pytest.approx(answer.mean_log_chance, abs=1e-4))
    heat = relation_attention(stored, examples, torch.float32)[0]
    assert ((heat > 0) == (examples["edges"][0].values.to_numpy().reshape(3, 3) > 0)).all()
    assert generate(stored, page("Qué tamaño?", ["电池"]), torch.float32)[0].said == ""


def test_a_backbone_that_cannot_spell_the_corpus_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"cannot spell \d+% .* google/mt5-small"):
        fetch(write_tiny(tmp_path, "t5", ["abc"]), None, TEXTS)


def test_a_folder_that_holds_no_backbone_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"--backbone .* cannot be loaded"):
        fetch(write_tiny(tmp_path, "reranker", TEXTS), None, TEXTS)


def test_the_review_that_is_linked_to_the_best_is_read_too():
    reviews = ["The pocket has a narrow woven suede trim", *(f"pocket and lid {n}" for n in range(6))]
    graph = page("How is the pocket trim?", [*reviews, "I found narrow woven suede trim sticky"])
    linked = page(
        "How is the pocket?", [reviews[0], *(f"fine {n}" for n in range(9)), "narrow woven suede trim: sticky"]
    )
    for pages in (pages_of(graph), pages_of(linked)):
        (choice,) = Chooser(None, None).choose(pages)
        assert len(choice.nodes) <= 5 and any("sticky" in pages[0].texts[node] for node in choice.nodes)

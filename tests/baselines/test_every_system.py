"""What holds for all of the papers' systems."""

import pyarrow as pa
import pytest
import torch

from rahgnn.experiments.design import JD_BLEU
from rahgnn.model.explanation import relation_attention
from rahgnn.model.grids import IGNORED
from rahgnn.model.system import generate
from rahgnn.model.weights import save_weights
from rahgnn.presets import PRESETS
from rahgnn.systems import load
from rahgnn.vocabulary import END
from tests.graphs import page
from tests.model.small import small_model, training_of

NEURAL = [name for name in JD_BLEU if PRESETS[name].recipe.epochs]
GENERATORS = [name for name in NEURAL if name != "imcp"]


def test_all_nineteen_are_presets():
    assert len(JD_BLEU) == 19 and set(JD_BLEU) <= set(PRESETS) and len({PRESETS[name] for name in JD_BLEU}) == 19


@pytest.mark.parametrize("name", GENERATORS)
def test_it_memorises_a_small_set(name):
    model, examples = small_model(name)
    examples = examples.take([0, 1, 17, 22])
    training = training_of(model, 1000, optimiser="adamw", rate=0.02)
    for _ in range(20):
        for _ in range(10):
            training.step(examples)
        said = [answer.said for answer in generate(model.eval(), examples, torch.float32)]
        if said == examples["answer_words"].to_pylist():
            break
    assert said == examples["answer_words"].to_pylist()
    stored = load(model.architecture, model.vocabulary, save_weights(model), torch.device("cpu"))
    assert [answer.said for answer in generate(stored, examples, torch.float32)] == said


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("name", NEURAL)
def test_every_weight_has_a_gradient_whatever_a_workers_share_holds(name, dtype):
    """Or the exchange between workers would hang. Examples 4 and 5 have no review, and 8 no attribute."""
    model, examples = small_model(name)
    for rows in ([4, 5, 8], [8]):
        training_of(model, dtype=dtype).backward(examples.take(rows))
        assert [key for key, value in model.named_parameters() if value.grad is None or value.grad.isnan().any()] == []


@pytest.mark.parametrize("name", JD_BLEU)
def test_an_answer_and_its_evidence_do_not_depend_on_the_batch(name):
    model, examples = small_model(name, answer_words=3)
    examples = examples.take([0, 4, 8, 12])
    for row, answer in enumerate(generate(model, examples, torch.float32)):
        (alone,) = generate(model, examples.slice(row, 1), torch.float32)
        assert alone.said == answer.said and alone.drew_on == pytest.approx(answer.drew_on, abs=1e-4)
        assert len(answer.drew_on) <= len(examples["nodes"][row])
    assert len(relation_attention(model, examples, torch.float32)) == 4


@pytest.mark.parametrize("name", ["s2sa", "qs", "rage"])
@torch.no_grad()
def test_search_and_scoring_give_a_word_the_same_chance(name):
    model, examples = small_model(name)
    memory, answers = model.encode(model.collate(examples)), model.targets(examples)
    scored, state, said = model.read(answers, memory).log_chance, memory.first, torch.full((len(examples), 1, 2), END)
    for step in range(7):
        chances, state = model.next_word(said[..., -2:], state, memory)
        said, real = torch.cat([said, answers[:, step, None, None].clamp(min=0)], -1), answers[:, step] != IGNORED
        torch.testing.assert_close(chances.sum(-1), torch.ones(len(examples), 1))
        torch.testing.assert_close(chances.gather(2, said[..., -1:]).log().flatten()[real], scored[real, step])


@pytest.mark.parametrize("name", GENERATORS)
def test_it_reads_the_kinds_of_node_that_it_should_and_no_other(name):
    model, _ = small_model(name, answer_words=2)
    graphs = pa.concat_tables(
        page("What colour is it?", [review], [("Colour", value)])
        for review, value in (
            ("It seems soft", "grey"),
            ("Delivery took 5 days", "grey"),
            ("It seems soft", "delivery days"),
        )
    )
    same, other_review, other_value = (answer.mean_log_chance for answer in generate(model, graphs, torch.float32))
    changed = {kind for kind, chance in (("r", other_review), ("a", other_value)) if abs(chance - same) > 2e-6}
    only = {"s2sa": "", "rahgnn-a": "a", **dict.fromkeys(("rahgnn-r", "s2sar", "snet", "qs", "rage"), "r")}
    assert changed == set(only.get(name, "ra"))

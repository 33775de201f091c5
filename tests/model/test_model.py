import subprocess
import sys

import polars as pl
import pyarrow as pa
import pytest
import torch

from rahgnn.evidence.examples import with_answers
from rahgnn.model.batch import targets
from rahgnn.model.device import autocast
from rahgnn.model.grids import IGNORED
from rahgnn.model.rahgnn import Rahgnn
from rahgnn.model.search import beam_search, forbid
from rahgnn.model.system import generate
from rahgnn.presets import PRESETS
from rahgnn.vocabulary import END, SPECIAL, UNKNOWN, Vocabulary
from tests.graphs import PLAIN, page
from tests.model import paper
from tests.model.small import small_model, training_of


def losses(model, examples):
    answers = targets(examples, model.vocabulary, 30, copy=model.architecture.copies)
    return -model.read(answers, model.encode(model.collate(examples))).log_chance.sum(1)


def gradients(loss, model):
    names, parameters = zip(*model.named_parameters(), strict=True)
    return dict(zip(names, torch.autograd.grad(loss, parameters), strict=True))


def answered(graph, answer):
    return with_answers(graph, pl.DataFrame({"question_id": ["q"], "answer": [answer]}), PLAIN)


def trained_a_little(model, examples, steps=25):
    training = training_of(model, rate=0.01 if model.architecture.copy else 0.3)
    for _ in range(steps):
        training.step(examples)
    return model.eval()


def test_the_fast_model_gives_the_outputs_and_gradients_of_the_papers_equations():
    model, examples = small_model("rahgnn-paper")
    with torch.no_grad():  # larger weights, so that no attention is flat enough to hide a fault
        for name, parameter in model.named_parameters():
            parameter.mul_(1 if "norm" in name else 2).add_(0.05 * torch.randn_like(parameter))
    # The sample shop has no long key and no edge to an attribute, so one more graph has them.
    reviews = ["the wide felt trim is soft", "I like the wide felt trim", "the wide felt trim is grey", "grey canvas"]
    attributes = [("trim colour", "dark grey"), ("colour of the base", "black"), ("base material", "grey canvas")]
    linked = answered(page("What colour is the trim?", reviews, attributes), "The colour is grey.")
    examples = pa.concat_tables([examples.take([0, 1, 4, 8, 12, 22]), linked])

    slow = torch.stack([paper.negative_log_likelihood(model, graph) for graph in examples.to_pylist()])
    fast = losses(model, examples)
    torch.testing.assert_close(fast, slow, rtol=1e-4, atol=1e-4)
    with torch.no_grad():
        torch.testing.assert_close(losses(model, examples), slow, rtol=1e-4, atol=1e-4)
    expected = gradients(slow.sum(), model)
    for name, gradient in gradients(fast.sum(), model).items():
        assert (gradient - expected[name]).norm() < 1e-3 * expected[name].norm(), name


def test_the_papers_sizes_are_the_default():
    words = [*SPECIAL, "a"]
    for preset in (PRESETS["rahgnn"], PRESETS["rahgnn-paper"]):
        model = Rahgnn(preset.architecture, Vocabulary(words, {}, 3))
        assert model.encoder.readers["1"].input_weight.shape == (2, 256, 4 * 256)
        assert [layer.relation.weight.shape for layer in model.reasoning.layers] == [(512, 512)] * 3
        assert (preset.architecture.beam, preset.architecture.vocabulary) == (4, 30_000)


@torch.no_grad()
def test_search_and_scoring_give_a_word_the_same_chance_and_chances_sum_to_one(model_and_examples):
    model, examples = model_and_examples
    memory = model.encode(model.collate(examples))
    answers = targets(examples, model.vocabulary, 30, copy=model.architecture.copies)
    scored, state, said = model.read(answers, memory).log_chance, memory.first, torch.full((len(examples), 1, 2), END)
    for step in range(4):
        chances, state = model.next_word(said[..., -2:], state, memory)
        said = torch.cat([said, answers[:, step, None, None]], -1)
        torch.testing.assert_close(chances.sum(-1), torch.ones(len(examples), 1))
        torch.testing.assert_close(chances.gather(2, said[..., -1:]).log().flatten(), scored[:, step])


@torch.no_grad()
def test_search_reports_the_chances_that_scoring_gives_its_answers(model_and_examples):
    model, examples = model_and_examples
    with torch.enable_grad():
        trained_a_little(model, examples)
    memory = model.encode(model.collate(examples))
    answers, log_chances = beam_search(model, memory, len(examples), 4)
    torch.testing.assert_close(log_chances, model.read(answers, memory).log_chance, rtol=1e-4, atol=1e-4)


def test_beam_one_is_greedy(model_and_examples):
    model, examples = model_and_examples
    trained_a_little(model, examples)
    with torch.no_grad():
        searched, _ = beam_search(model, model.encode(model.collate(examples)), len(examples), 1)
        for row, answer in enumerate(searched):
            memory = model.encode(model.collate(examples.slice(row, 1)))
            state, said = memory.first, [END, END]
            for _ in range(model.architecture.answer_words + 1):
                chances, state = model.next_word(torch.tensor([[said[-2:]]]), state, memory)
                said.append(int(forbid(chances, torch.tensor([[said]])).argmax()))
                if said[-1] == END:
                    break
            assert answer[answer != IGNORED].tolist() == said[2:]


def test_in_float32_an_answer_does_not_depend_on_its_batch(model_and_examples):
    model, examples = model_and_examples
    together = generate(trained_a_little(model, examples), examples, torch.float32)
    assert len({len(answer.said) for answer in together}) > 1
    for row, answer in enumerate(together):
        (alone,) = generate(model, examples.slice(row, 1), torch.float32)
        assert (alone.said, alone.mean_log_chance) == (answer.said, pytest.approx(answer.mean_log_chance, rel=1e-4))


@pytest.mark.parametrize("favourite", [END, UNKNOWN, 5])
def test_a_degenerate_model_gives_no_blank_no_unknown_and_no_endless_word(favourite):
    model, examples = small_model("rahgnn-paper")
    model.decoder.words.bias.data[favourite] = 30
    for answer in generate(model, examples, torch.float32):
        triples = list(zip(answer.said, answer.said[1:], answer.said[2:], strict=False))
        assert answer.said and not set(answer.said) & set(SPECIAL) and len(set(triples)) == len(triples)


def test_the_default_model_copies_a_word_that_it_has_never_seen():
    model, _ = small_model("rahgnn")

    def example(code):
        return answered(page("What colour is it?", ["Happy so far!"], [("Colour", code)]), f"It is {code}.")

    trained_a_little(model, pa.concat_tables(example(f"shade{n}") for n in range(4)), steps=40)
    (answer,) = generate(model, example("ultramarine"), torch.float32)
    assert answer.said == ["it", "is", "ultramarine", "."]
    assert answer.drew_on.argmax() == 1


def test_a_word_is_asked_in_any_inflection():
    model, _ = small_model("rahgnn")
    batch = model.collate(page("Is the battery charged?", ["batteries charge slowly"]))
    assert batch.review_words.asked.tolist() == [True, True, False]


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_mixed_precision_stays_close_to_float32(model_and_examples, dtype):
    model, examples = model_and_examples
    exact = losses(model, examples).sum()
    with autocast(torch.device("cpu"), dtype):
        mixed = losses(model, examples).sum()
    assert mixed.item() == pytest.approx(exact.item(), rel=0.01)
    one, other = (torch.cat([g.flatten() for g in gradients(loss, model).values()]) for loss in (exact, mixed))
    assert torch.cosine_similarity(one, other, 0) > 0.99
    assert len(generate(model, examples, dtype)) == len(examples)


def test_the_model_imports_without_ray_polars_or_jieba():
    blocked = "import sys; sys.modules.update(dict.fromkeys(['ray', 'polars', 'jieba', 'rjieba', 'pydantic']))"
    subprocess.run([sys.executable, "-c", f"{blocked}; import rahgnn.model.training, rahgnn.systems"], check=True)

"""What sets PAAG and its ablations apart."""

import pytest
import torch
from torch.nn import functional as F

from rahgnn.baselines.critic import MOST_WEIGHT
from tests.graphs import page
from tests.model.small import small_model, training_of


def critic_and_inputs(name):
    critic = small_model(name)[0].critic
    sequences = [torch.randn(3, 5, 16, requires_grad=at == 0) for at in range(3)]
    return critic, (*sequences, torch.randn(3, 24), torch.arange(5) < torch.tensor([5, 3, 1])[:, None])


@torch.no_grad()
def test_ragf_fuses_reviews_by_a_bilinear_softmax_and_reads_values_by_their_keys():
    model, _ = small_model("ragf")
    batch = model.collate(page("colour?", ["grey canvas", "soft"], [("colour", "grey"), ("material", "cork")]))
    read = model.encoder.read(batch)
    fused, remembered = model.facts(read, batch)[1][0]
    q, reviews = read.question[0], model.reviews(read, batch)[:2]
    torch.testing.assert_close(fused, (model.fusion(reviews) @ q).softmax(0) @ reviews)
    keys, values = (
        read.terms[part][texts.terms[words.token]]
        for part, texts, words in (("key", batch.keys, batch.key_words), ("value", batch.values, batch.value_words))
    )
    torch.testing.assert_close(remembered, model.value((model.key_match(keys) @ q).softmax(0) @ values))
    assert model.critic is None


@pytest.mark.parametrize("name", ["ragfd", "ragfwd", "paag"])
def test_the_critics_loss_is_its_kinds_and_each_loss_trains_only_its_own_side(name):
    critic, (outputs, factless, reference, facts, real) = critic_and_inputs(name)
    torch.manual_seed(1)
    fooling, judging = critic.losses(outputs, factless, reference, facts, real)
    read = outputs, factless, critic.narrow(critic.reader(reference)[0])
    generated, factless, true = (F.normalize(one, dim=-1) for one in read)
    ours, blind, theirs = (critic.scorer(one, facts, real) for one in (generated, factless, true))
    torch.manual_seed(1)
    expected = {
        "ragfd": -(F.logsigmoid(-ours) + F.logsigmoid(-blind)) / 2 - F.logsigmoid(theirs),
        "ragfwd": (ours + blind) / 2 - theirs,
        "paag": (ours + blind) / 2 - theirs + 10 * critic.penalty(generated.detach(), true.detach(), facts, real),
    }
    torch.testing.assert_close(judging, expected[name])
    torch.testing.assert_close(fooling, -F.logsigmoid(ours) if name == "ragfd" else -ours)

    fooling.sum().backward()
    assert outputs.grad.any() and all(weight.grad is None for weight in critic.parameters())
    outputs.grad = None
    judging.sum().backward()
    assert outputs.grad is None and critic.scorer.convolution.weight.grad.any() and critic.narrow.weight.grad.any()


def test_the_penalty_is_the_squared_gap_between_the_slope_and_one():
    critic, (outputs, _, _, facts, real) = critic_and_inputs("paag")
    critic, point, facts = critic.double(), outputs.detach().double(), facts.double()
    with torch.no_grad():
        nudges = 1e-6 * torch.eye(80, dtype=torch.float64).view(80, 1, 5, 16)
        slopes = [
            (critic.scorer(point + one, facts, real) - critic.scorer(point - one, facts, real)) / 2e-6 for one in nudges
        ]
    torch.testing.assert_close(critic.penalty(point, point, facts, real), (torch.stack(slopes).norm(dim=0) - 1) ** 2)


@pytest.mark.parametrize("name", ["ragfd", "ragfwd", "paag"])
def test_the_critic_moves_the_generator_and_only_ragfwd_is_clipped(name):
    (model, examples), (plain, _) = small_model(name), small_model("ragf")
    losses = [training_of(one).backward(examples) for one in (model, plain)]
    assert losses[0] == losses[1]  # the curves are of the likelihood alone
    assert not torch.equal(model.decoder.output.weight.grad, plain.decoder.output.weight.grad)
    training_of(model, rate=1.0).step(examples)
    assert all(weight.abs().max() <= MOST_WEIGHT for weight in model.critic.scorer.parameters()) == (name == "ragfwd")

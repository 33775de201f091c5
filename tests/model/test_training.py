from collections import Counter
from itertools import islice

import pyarrow as pa
import pytest
import torch
from torch import distributed

from rahgnn.model.examples import steps_from
from rahgnn.model.training import Diverged, History
from tests.model.small import small_model, training_of


def gradient_and_validation(model, examples):
    training = training_of(model)
    # With two workers, the second has examples 4 and 5, and so no review at all; nor has it a row to validate.
    training.backward(examples.take([0, 4, 8, 5, 12]))
    training.validate([examples.slice(0, 1)])
    return [parameter.grad for parameter in model.parameters()], training.history.validations[0]["loss"]


def worker(rank, name, folder):
    distributed.init_process_group("gloo", init_method=f"file://{folder}/meeting", rank=rank, world_size=2)
    torch.save(gradient_and_validation(*small_model(name)), folder / f"{rank}.pt")
    distributed.destroy_process_group()


@pytest.mark.parametrize("name", ["rahgnn", "rahgnn-paper"])
def test_two_workers_compute_the_gradient_of_one(name, tmp_path):
    torch.multiprocessing.spawn(worker, (name, tmp_path), nprocs=2)
    alone = gradient_and_validation(*small_model(name))
    for rank in range(2):
        torch.testing.assert_close(torch.load(tmp_path / f"{rank}.pt"), alone, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("name", ["rahgnn", "rahgnn-paper"])
def test_a_restored_checkpoint_goes_on_to_the_weights_of_an_unbroken_run(name):
    def run(steps, checkpoint=None):
        model, examples = small_model(name, dropout=0.2)
        training = training_of(model)
        if checkpoint:
            training.restore(checkpoint)
        for batch in islice(steps_from(training.history.steps, {"a": len(examples)}, lambda _: examples, 0), steps):
            training.step(batch)
        return training

    resumed, unbroken = run(3, run(3).checkpoint()), run(6)
    torch.testing.assert_close(resumed.model.state_dict(), unbroken.model.state_dict(), rtol=0, atol=0)


def test_an_epoch_has_every_example_and_a_resumed_run_sees_the_same_steps():
    files = {f"f{n}": pa.table({"n": range(100 * n, 100 * n + 16)}) for n in range(20)}

    def steps(first, count):
        stream = steps_from(first, dict.fromkeys(files, 16), files.get, 7)
        return [table["n"].to_pylist() for table in islice(stream, count)]

    seen = Counter(n for step in steps(0, 10) for n in step)
    assert len(seen) == 320 and set(seen.values()) == {1}
    assert steps(13, 5) == steps(0, 18)[13:] != steps(3, 5)


def test_training_stops_when_validation_stalls_and_keeps_the_best_weights():
    model, examples = small_model("rahgnn")
    training = training_of(model, patience=2)
    training.validate([examples])
    best = {name: value.clone() for name, value in model.state_dict().items()}
    for _ in range(2):
        assert not training.finished
        model.decoder.words.bias.data[0] += 10
        training.validate([examples])
    assert training.finished
    torch.testing.assert_close(training.best, best)


def test_a_tiny_gain_does_not_keep_training_going():
    assert History(validations=[{"loss": loss} for loss in (1, 0.01, 0.009, 0.008)]).since_best == 2
    assert [History(validations=[{"loss": 1}, {"loss": loss}]).can_gain for loss in (0.01, 0.004)] == [True, False]


def test_divergence_is_an_error():
    model, examples = small_model("rahgnn")
    model.decoder.words.bias.data[3] = torch.nan
    with pytest.raises(Diverged):
        training_of(model).validate([examples])

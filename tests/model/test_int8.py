import pytest
import torch

from rahgnn.model.int8 import Int8Linear, quantise
from rahgnn.model.system import generate
from tests.model.small import small_model

pytestmark = pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx2"), reason="needs AVX2")


def test_a_product_is_close_and_a_rows_result_owes_nothing_to_the_others():
    torch.manual_seed(0)
    linear, rows = torch.nn.Linear(256, 128), torch.randn(600, 256) * torch.logspace(-1, 4, 600)[:, None]
    # The largest weights on the largest inputs, which is where 16-bit sums would overflow; and a row of zeros.
    linear.weight.data[0], rows[0], rows[1] = 0.1, 3, 0
    rounded, exact = Int8Linear(linear.weight, linear.bias), linear(rows).detach()
    assert ((rounded(rows) - exact).norm(dim=1) < 0.02 * exact.norm(dim=1)).all()
    torch.testing.assert_close(rounded(rows[7:8]), rounded(rows)[7:8])


@torch.no_grad()
def test_the_model_in_int8_stays_close_to_float32():
    model, examples = small_model("rahgnn", embedding=128, hidden=256, answer_words=3)
    batch, answers = model.collate(examples), model.targets(examples)
    states, loss = model.encoder.read(batch).states["review"], model(batch, answers)
    quantise(model)
    assert 0 < (model.encoder.read(batch).states["review"] - states).norm() < 0.02 * states.norm()
    assert model(batch, answers).item() == pytest.approx(loss.item(), rel=0.005)
    assert isinstance(model.decoder.gates, Int8Linear) and len(generate(model, examples, torch.float32)) == 24

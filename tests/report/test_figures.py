"""The numbers behind the page's figures."""

from importlib.resources import files

import numpy as np
import pytest
import torch

from rahgnn.answer_table import Reason, Status
from rahgnn.model.explanation import relation_attention
from rahgnn.report.axis import Axis


def test_the_heat_map_is_the_weight_that_a_layer_gives_each_neighbour(written):
    """A layer's output ends with u, which must be the heat map times the nodes."""
    model, _, graphs, _ = written
    graphs, outputs = graphs.slice(0, 3), []
    heats, batch = relation_attention(model, graphs, torch.float32), model.collate(graphs)
    hooks = [layer.register_forward_hook(lambda _, __, out: outputs.append(out)) for layer in model.reasoning.layers]
    with torch.no_grad():
        model.encode(batch)
    for hook in hooks:
        hook.remove()
    assert heats[0].any()
    for graph, heat in enumerate(heats):
        linked = graphs["edges"][graph].values.to_numpy().reshape(heat.shape[1:]) > 0
        assert ((heat > 0) == linked).all()
        for layer, out in enumerate(outputs):
            g, u = (batch.nodes.node_grid.take(part)[graph, : len(linked)] for part in (out.g, out.n.chunk(3, 1)[2]))
            np.testing.assert_allclose(heat[layer] @ g.numpy(), u.numpy(), atol=1e-5)


@pytest.mark.parametrize(("most", "end"), [(0, 0.1), (0.07, 0.08), (1, 1), (4.6, 5), (270, 300), (58_700, 60_000)])
def test_an_axis_ends_on_a_round_number(most, end):
    assert Axis.up_to(most).ticks[-1] == pytest.approx(end)


def test_every_status_and_reason_is_explained():
    words = (files("rahgnn") / "report/templates/words.html").read_text("utf-8")
    assert [code for code in (*Status, *Reason) if f'"{code}":' not in words] == []

"""What the reasoning layers attend to: the paper's Figure 4."""

from typing import Any

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from rahgnn.graph_table import unnest
from rahgnn.model.batch import Nodes
from rahgnn.model.device import autocast
from rahgnn.model.reasoning import Reasoned
from rahgnn.model.system import System


def _heat(layer: Reasoned, graph: Nodes) -> Tensor:
    """Node-level times semantic-level attention, summed over subgraphs. -> [graph, node, neighbour]."""
    return (layer.alpha * graph.node_grid.take(layer.beta).float()).sum(2)


@torch.no_grad()
def relation_attention(system: System, graphs: pa.Table, dtype: torch.dtype) -> list[np.ndarray]:
    """[layer, node, neighbour] for each graph, zero where the model reads no node. Every graph must have a node."""
    model: Any = system
    heats = [np.zeros((max(1, model.architecture.layers), size, size)) for size in unnest(graphs["nodes"])[1]]
    if not model.architecture.layers:
        return heats
    device, layers = model.device, list[Reasoned]()
    hooks = [layer.register_forward_hook(lambda _, __, out: layers.append(out)) for layer in model.reasoning.layers]
    try:
        with autocast(device, dtype):
            batch = model.collate(graphs).to(device)
            model.encode(batch)
    finally:
        for hook in hooks:
            hook.remove()
    found = torch.stack([_heat(layer, batch.nodes) for layer in layers], 1).cpu().numpy()
    for heat, maps, nodes in zip(heats, found, model.nodes_read(batch), strict=True):
        heat[:, nodes[:, None], nodes] = maps[:, : len(nodes), : len(nodes)]
    return heats

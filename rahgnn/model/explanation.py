"""What the reasoning layers attend to: the paper's Figure 4."""

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from rahgnn.graph_table import unnest
from rahgnn.model.batch import Batch, collate
from rahgnn.model.device import autocast
from rahgnn.model.rahgnn import Rahgnn
from rahgnn.model.reasoning import Reasoned


def _heat(layer: Reasoned, batch: Batch) -> Tensor:
    """Node-level times semantic-level attention, summed over subgraphs. -> [graph, node, neighbour]."""
    return (layer.alpha * batch.node_grid.take(layer.beta).float()).sum(2)


@torch.no_grad()
def relation_attention(model: Rahgnn, graphs: pa.Table, dtype: torch.dtype) -> list[np.ndarray]:
    """[layer, node, neighbour] for each graph. Every graph must have a node."""
    device = next(model.parameters()).device
    batch, layers = collate(graphs, model.vocabulary).to(device), list[Reasoned]()
    hooks = [layer.register_forward_hook(lambda _, __, out: layers.append(out)) for layer in model.reasoning.layers]
    try:
        with autocast(device, dtype):
            model.encode(batch)
    finally:
        for hook in hooks:
            hook.remove()
    heat = torch.stack([_heat(layer, batch) for layer in layers], 1).cpu().numpy()
    return [maps[:, :size, :size] for maps, size in zip(heat, unnest(graphs["nodes"])[1], strict=True)]

"""Builds any system from its architecture."""

from collections.abc import Callable

import safetensors.torch
import torch

from rahgnn.baselines.imcp import Imcp
from rahgnn.baselines.paag import Paag
from rahgnn.baselines.qs import Qs
from rahgnn.baselines.rage import Rage
from rahgnn.baselines.s2sa import S2sa, S2sar
from rahgnn.baselines.snet import Snet
from rahgnn.errors import needing_pretrained
from rahgnn.model.rahgnn import Rahgnn
from rahgnn.model.system import System
from rahgnn.presets import Architecture
from rahgnn.vocabulary import Borrowed, Vocabulary


def _extractive(architecture: Architecture, vocabulary: Vocabulary) -> System:
    from rahgnn.baselines.extractive import Extractive  # it alone needs polars

    return Extractive(architecture, vocabulary)


_FAMILIES: dict[str, Callable[[Architecture, Vocabulary], System]] = {
    "rahgnn": Rahgnn,
    "paag": Paag,
    "s2sa": S2sa,
    "s2sar": S2sar,
    "snet": Snet,
    "qs": Qs,
    "rage": Rage,
    "imcp": Imcp,
    "bm25": _extractive,
    "tfidf": _extractive,
}


def load(
    architecture: Architecture, vocabulary: Vocabulary | Borrowed, weights: bytes | None, device: torch.device
) -> System:
    """What `weights` lack starts at random."""
    held = safetensors.torch.load(weights) if weights else {}
    if isinstance(vocabulary, Borrowed):
        with needing_pretrained():
            from rahgnn.model.pretrained.model import PretrainedRahgnn
        return PretrainedRahgnn(architecture, vocabulary, held).to(device).eval()
    system = _FAMILIES[architecture.family](architecture, vocabulary)
    if held:
        system.load_state_dict(held, assign=True)
    return system.to(device).eval()

"""Additive attention's score, v·tanh(a + b), for every pair of an a and a b.

tanh(a + b) = 1 - 2 / (1 + exp(2a) exp(2b)), so a pair costs a multiplication and a division, and no tanh.
"""

import math

import torch
from torch import Tensor

_SATURATED = 20.0  # the exponential of four times this still fits in float32


def grown(x: Tensor) -> Tensor:
    """exp(2x), in float32."""
    return x.float().clamp(-_SATURATED, _SATURATED).mul_(2 / math.log(2)).exp2_()


def pair_scores(one: Tensor, other: Tensor, v: Tensor) -> Tensor:
    """`grown` [..., m, width] and [..., n, width] -> [..., m, n], less the sum of v, which a softmax ignores."""
    with torch.autocast(v.device.type, enabled=False):
        return torch.addcmul(v.new_ones(()), one[..., None, :], other[..., None, :, :]).reciprocal_() @ (-2 * v)

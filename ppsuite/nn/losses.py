"""Losses that several tasks use."""

from collections.abc import Sequence

from paddle import Tensor


def dice_loss(probability: Tensor, truth: Tensor, mask: Tensor, axes: Sequence[int] | None = None) -> Tensor:
    """1 - 2 sum(pg) / (sum(p^2) + sum(g^2)) inside `mask`, summed along `axes` (all by default), then averaged."""
    probability, truth = probability * mask, truth * mask
    overlap = (probability * truth).sum(axes)
    return 1 - (2 * overlap / (probability.square().sum(axes) + truth.square().sum(axes) + 0.002)).mean()

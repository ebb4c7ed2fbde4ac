"""Losses that several tasks use."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import paddle
import paddle.nn.functional as F
from numpy.typing import ArrayLike, NDArray
from paddle import Tensor


def dice_loss(probability: Tensor, truth: Tensor, mask: Tensor, axes: Sequence[int] | None = None) -> Tensor:
    """1 - 2 sum(pg) / (sum(p^2) + sum(g^2)) inside `mask`, summed along `axes` (all by default), then averaged."""
    probability, truth = probability * mask, truth * mask
    overlap = (probability * truth).sum(axes)
    return 1 - (2 * overlap / (probability.square().sum(axes) + truth.square().sum(axes) + 0.002)).mean()


def recall_dice_loss(probability: Tensor, truth: Tensor, mask: Tensor, precision: float = 1.0) -> Tensor:
    """1 - (2 sum(pg) + 1) / (sum(g) + precision * sum(p) + 1) for each class of N x C x H x W maps, then averaged.

    With `precision` below 1, a missed pixel costs more than a false one.
    """
    probability, axes = probability * mask, (0, 2, 3)
    overlap = (probability * truth).sum(axes)
    return 1 - ((2 * overlap + 1) / ((truth * mask).sum(axes) + precision * probability.sum(axes) + 1)).mean()


def class_weights(counts: ArrayLike, power: float = 0.2) -> NDArray[np.float32]:
    """(largest count / count) ** power for each class: the fifth root by default, and 1 for an absent class."""
    counts = np.asarray(counts, np.float64)
    return (np.where(counts > 0, counts.max(initial=1) / counts.clip(min=1e-9), 1) ** power).astype(np.float32)


def one_hot(indices: NDArray[Any], classes: int) -> NDArray[np.float32]:
    """N x classes x H x W for N x H x W class indices. An ignored pixel is 0 in every class."""
    return (indices[:, None] == np.arange(classes, dtype=indices.dtype)[:, None, None]).astype(np.float32)


def cross_entropy(logits: Tensor, indices: NDArray[Any], weights: NDArray[np.float32] | None = None) -> Tensor:
    """The weighted mean over the pixels of N x C x H x W logits. Those whose index is IGNORE_INDEX do not count."""
    targets = one_hot(indices, logits.shape[1])
    if weights is not None:
        targets *= weights[:, None, None]
    return soft_cross_entropy(logits, targets)


def soft_cross_entropy(logits: Tensor, targets: NDArray[np.float32]) -> Tensor:
    """The same for targets shaped like the logits: the weight of each class at each pixel."""
    return (F.log_softmax(logits, axis=1) * paddle.to_tensor(targets)).sum() / -max(float(targets.sum()), 1e-6)


def binary_cross_entropy(logits: Tensor, truth: Tensor, weight: Tensor) -> Tensor:
    """The weighted mean, for targets from 0 to 1 and weights of the same shape."""
    return ((F.softplus(logits) - logits * truth) * weight).sum() / (weight.sum() + 1)

"""PANet's losses: Dice with online hard example mining, and aggregation and discrimination of similarity vectors."""

from typing import Any

import numpy as np
import paddle
import paddle.nn.functional as F
from numpy.typing import NDArray
from paddle import Tensor

from ppsuite.nn.losses import binary_cross_entropy, dice_loss
from ppsuite.tasks.textdet.settings import Loss
from ppsuite.training.batches import Batch

_PULL_MARGIN = 0.5
_PUSH_MARGIN = 3.0
_REGULARISATION = 0.001


def pan_losses(maps: Tensor, batch: Batch, settings: Loss) -> dict[str, Tensor]:
    """The weighted terms, for N x 6 x H x W outputs at the targets' stride."""
    text_logit, kernel_logit = maps[:, 0], maps[:, 1]
    text, kernel, counted = (paddle.to_tensor(batch[key]) for key in ("text", "kernel", "counted"))
    groups = 1 if settings.pooled else len(batch["text"])
    flat = (array.reshape(groups, -1) for array in (text_logit.numpy(), batch["text"], batch["counted"]))
    mined = np.stack([hard_examples(a, b, c, settings.negatives) for a, b, c in zip(*flat, strict=True)])
    mined, inside = paddle.to_tensor(mined.reshape(text.shape)), text * counted
    axes = None if settings.pooled else (1, 2)
    terms = {
        "text": dice_loss(F.sigmoid(text_logit), text, mined, axes),
        "kernel": settings.kernel * dice_loss(F.sigmoid(kernel_logit), kernel, inside, axes),
    }
    if settings.cross_entropy:
        entropy = binary_cross_entropy(text_logit, text, mined) + binary_cross_entropy(kernel_logit, kernel, mined)
        terms["entropy"] = settings.cross_entropy * entropy
    if settings.similarity:
        terms["similarity"] = settings.similarity * similarity_loss(
            maps[:, 2:], batch["numbers"], batch["kernel_numbers"]
        )
    return terms


def hard_examples(logits: NDArray[Any], text: NDArray[Any], counted: NDArray[Any], ratio: float) -> NDArray[np.float32]:
    """A mask of all text, and of the background most like text: `ratio` times as much."""
    positive = text > 0
    negatives = logits[~positive & (counted > 0)]
    wanted = min(int(ratio * np.count_nonzero(positive & (counted > 0))), len(negatives))
    if wanted == 0:
        return counted
    return counted * (positive | (logits >= np.partition(negatives, -wanted)[-wanted]))


def similarity_loss(vectors: Tensor, numbers: NDArray[np.int32], kernel_numbers: NDArray[np.int32]) -> Tensor:
    """Pull each word's pixels to its kernel's mean vector, and push the kernels of one picture apart.

    All words of the batch go through the same few operations. A word with no kernel pixels is passed over.
    """
    pictures, stride = len(numbers), int(max(numbers.max(), kernel_numbers.max())) + 1
    offsets = (np.arange(pictures) * stride)[:, None, None]
    kernel_pixels = np.flatnonzero((kernel_numbers > 0) & (kernel_numbers == numbers))
    if not len(kernel_pixels):
        return vectors.sum() * 0
    keys = (numbers + offsets).ravel()
    words, kernel_word, kernel_area = np.unique(keys[kernel_pixels], return_inverse=True, return_counts=True)
    word_of_key = np.full(pictures * stride, -1)
    word_of_key[words] = np.arange(len(words))
    pixels = np.flatnonzero(word_of_key[keys] >= 0)
    pixel_word, picture = word_of_key[keys[pixels]], words // stride
    neighbours = np.bincount(picture)[picture]  # words in each word's picture, itself included

    rows = vectors.transpose([0, 2, 3, 1]).reshape([-1, vectors.shape[1]])
    sums = paddle.index_add(
        paddle.zeros([len(words), rows.shape[1]]), paddle.to_tensor(kernel_word), 0, _take(rows, kernel_pixels)
    )
    means = sums / _floats(kernel_area[:, None])

    pull = _penalty(_length(_take(rows, pixels) - _take(means, pixel_word)) - _PULL_MARGIN)
    total = (pull * _floats(1 / (np.bincount(pixel_word) * neighbours)[pixel_word])).sum()
    first, second = np.nonzero(np.triu(picture[:, None] == picture, 1))
    if len(first):
        push = _penalty(_PUSH_MARGIN - _length(_take(means, first) - _take(means, second)))
        total += (push * _floats(2 / (neighbours * (neighbours - 1))[first])).sum()
    total += (paddle.log1p(_length(means)) * _floats(_REGULARISATION / (neighbours + 1))).sum()
    return total / pictures


def _take(rows: Tensor, indices: NDArray[Any]) -> Tensor:
    return paddle.gather(rows, paddle.to_tensor(indices))


def _floats(values: NDArray[Any]) -> Tensor:
    return paddle.to_tensor(values.astype(np.float32))


def _length(rows: Tensor) -> Tensor:
    return (rows.square().sum(axis=1) + 1e-12).sqrt()  # a plain norm has no gradient at zero


def _penalty(excess: Tensor) -> Tensor:
    return paddle.log1p(F.relu(excess).square())

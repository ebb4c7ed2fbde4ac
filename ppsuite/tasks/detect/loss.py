"""For boxes, cross-entropy toward each positive cell's quality, and complete IoU. For masks, cross-entropy."""

import math
from typing import Any

import numpy as np
import paddle
import paddle.nn.functional as F
from numpy.typing import NDArray
from paddle import Tensor

from ppsuite.nn.losses import one_hot, soft_cross_entropy
from ppsuite.tasks.detect.assignment import assign, ignored_cells
from ppsuite.tasks.detect.settings import Loss
from ppsuite.training.batches import Batch

_TINY = 1e-7


def box_losses(boxes: Tensor, logits: Tensor, batch: Batch, balance: NDArray[Any], settings: Loss) -> dict[str, Tensor]:
    """The weighted terms. `balance` has a weight for each class."""
    cells, objects, quality = assign(boxes.numpy(), logits.numpy(), batch, settings.positives)
    labels, classes = batch["labels"][objects], logits.shape[2]
    weights = np.tile(balance.astype(np.float32), (*logits.shape[:2], 1))
    weights[ignored_cells(batch)] = 0
    weights.reshape(-1, classes)[cells, labels] = balance[labels]
    targets = np.zeros_like(weights)
    targets.reshape(-1, classes)[cells, labels] = quality

    shares = (quality * balance[labels]).astype(np.float32)
    total = max(float(shares.sum()), 1.0)
    entropy = (F.softplus(logits) - logits * paddle.to_tensor(targets)) * paddle.to_tensor(weights)
    misfit = boxes.sum() * 0
    if len(cells):
        chosen = paddle.gather(boxes.reshape([-1, 4]), paddle.to_tensor(cells))
        fit = complete_iou(chosen, paddle.to_tensor(batch["boxes"][objects]))
        misfit = ((1 - fit) * paddle.to_tensor(shares)).sum()
    return {"classes": entropy.sum() * (settings.classes / total), "boxes": misfit * (settings.boxes / total)}


def mask_loss(logits: Tensor, masks: NDArray[np.uint8], stride: int, balance: NDArray[np.float32]) -> Tensor:
    """Cross-entropy at the head's own stride. Each cell's target is the mean of its four middle pixels."""
    middle = sorted({(stride - 1) // 2, stride // 2})
    shares = sum(one_hot(masks[:, y::stride, x::stride], len(balance)) for y in middle for x in middle)
    return soft_cross_entropy(logits, shares * balance[:, None, None])


def complete_iou(boxes: Tensor, truth: Tensor) -> Tensor:
    """For pairs of xyxy rows: IoU, less penalties for the distance of the centres and for unlike shapes."""
    (low, high), (true_low, true_high) = paddle.split(boxes, 2, axis=1), paddle.split(truth, 2, axis=1)
    (width, height), (true_width, true_height) = (high - low).unbind(1), (true_high - true_low).unbind(1)
    across, down = F.relu(paddle.minimum(high, true_high) - paddle.maximum(low, true_low)).unbind(1)
    shared = across * down
    iou = shared / (width * height + true_width * true_height - shared + _TINY)
    diagonal = (paddle.maximum(high, true_high) - paddle.minimum(low, true_low)).square().sum(axis=1)
    distance = (low + high - true_low - true_high).square().sum(axis=1) / 4
    angle = paddle.atan(true_width / (true_height + _TINY)) - paddle.atan(width / (height + _TINY))
    unlike = angle.square() * (4 / math.pi**2)
    return iou - distance / (diagonal + _TINY) - unlike * (unlike / (1 - iou + unlike + _TINY)).detach()

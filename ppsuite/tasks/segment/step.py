"""What segmentation hands to the trainer."""

import logging
from typing import Any

import numpy as np
import paddle
import paddle.nn.functional as F
from numpy.typing import NDArray
from paddle import Tensor

from ppsuite.drawing import colour_of, tint
from ppsuite.formats.semantic import is_background
from ppsuite.images import to_rgb8
from ppsuite.nn.losses import binary_cross_entropy, class_weights, cross_entropy, one_hot, recall_dice_loss
from ppsuite.records import Dataset
from ppsuite.runtime.spec import ModelSpec
from ppsuite.tasks.segment.layout import Layout
from ppsuite.tasks.segment.network import build
from ppsuite.tasks.segment.settings import Recipe
from ppsuite.tasks.segment.survey import describe, labelled, pixel_counts
from ppsuite.tasks.segment.targets import Crops
from ppsuite.training import job
from ppsuite.training.batches import Batch

log = logging.getLogger(__name__)

_OBJECT_CHOICES = {
    "threshold": [0.5, 0.6, 0.7, 0.8, 0.85],
    "mask_threshold": [0.4, 0.5, 0.6],
    "kernel_threshold": [0.3, 0.4, 0.5, 0.6, 0.7],
}
_PIXEL_CHOICES = {"threshold": [0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]}


class Job(job.Job):
    def __init__(self, recipe: Recipe, data: Dataset, init: ModelSpec | None) -> None:
        data = labelled(recipe, data)
        self.loss, self.spec = recipe.loss, describe(recipe, data, init)
        self.layout = layout = Layout.of(self.spec)
        self.network = network = build(self.spec)
        self.stride = network.stride
        self.streams = {"crops": Crops(data, recipe, self.spec, self.stride)}
        self.weights = np.ones(len(layout.classes), np.float32)
        if recipe.loss.rarity:
            self.weights = class_weights(pixel_counts(data, layout), recipe.loss.rarity)
        if recipe.calibrate and (layout.has_kernel or not layout.is_softmax):
            self.calibration = _OBJECT_CHOICES if layout.has_kernel else _PIXEL_CHOICES
        log.info("Classes (%s): %s", layout.output, ", ".join(layout.classes))

    def losses(self, stream: str, batch: Batch, rng: np.random.Generator) -> dict[str, Tensor]:
        logits = self.network(paddle.to_tensor(batch["images"])).astype("float32")
        if not self.layout.has_kernel:
            return self._class_losses(logits, batch, batch["counted"])
        logits, kernel = paddle.split(logits, [self.layout.class_planes, 1], axis=1)
        weight = batch["counted"] * (1 + self.loss.contact * batch["contact"])
        entropy, dice = self._sigmoid_losses(kernel, batch["kernel"], weight, weight)
        return {**self._class_losses(logits, batch, weight), "kernel": entropy + dice}

    def _class_losses(self, logits: Tensor, batch: Batch, weight: NDArray[Any]) -> dict[str, Tensor]:
        if self.layout.is_softmax:
            entropy = cross_entropy(logits, batch["indices"], self.weights)
            truth = paddle.to_tensor(one_hot(batch["indices"], logits.shape[1]))
            dice = recall_dice_loss(F.softmax(logits, axis=1), truth, paddle.to_tensor(weight), self.loss.precision)
        else:
            layers, weights = batch["layers"], self.weights
            positive = weights[1:] / weights[0] if self.layout.is_binary else weights
            by_class = weight * (1 + (positive[:, None, None] - 1) * layers)
            entropy, dice = self._sigmoid_losses(logits, layers, by_class, weight)
        return {"entropy": self.loss.cross_entropy * entropy, "dice": self.loss.dice * dice}

    def _sigmoid_losses(
        self, logits: Tensor, truth: NDArray[Any], entropy_weight: NDArray[Any], dice_weight: NDArray[Any]
    ) -> tuple[Tensor, Tensor]:
        target = paddle.to_tensor(truth)
        return (
            binary_cross_entropy(logits, target, paddle.to_tensor(entropy_weight)),
            recall_dice_loss(F.sigmoid(logits), target, paddle.to_tensor(dice_weight), self.loss.precision),
        )

    def pictures(self, stream: str, batch: Batch) -> list[NDArray[np.uint8]]:
        """Each class has its colour; kernels are red, contacts yellow, and what does not count is blue."""
        pictures, block = [], np.ones((self.stride,) * 2)
        layers = batch["layers"] if "layers" in batch else one_hot(batch["indices"], len(self.layout.classes))
        for number, planes in enumerate(batch["images"]):
            picture = to_rgb8(planes[:3].transpose(1, 2, 0))
            tints = [(layer, colour_of(place)) for place, layer in enumerate(layers[number])]
            del tints[: self.layout.is_softmax and is_background(self.layout.classes[0])]
            if self.layout.has_kernel:
                tints += [(batch["kernel"][number, 0], (255, 0, 0)), (batch["contact"][number, 0], (255, 255, 0))]
            for strength, colour in [*tints, (1 - batch["counted"][number, 0], (0, 0, 255))]:
                tint(picture, np.kron(strength, block), colour)
            pictures.append(picture)
        return pictures

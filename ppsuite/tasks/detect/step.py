"""What the multitask YOLO hands to the trainer: a stream of pictures with boxes, and one of pictures with masks."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import paddle
from numpy.typing import NDArray
from paddle import Tensor

from ppsuite.drawing import draw
from ppsuite.errors import UserError
from ppsuite.images import to_rgb8
from ppsuite.nn.losses import class_weights
from ppsuite.records import Dataset, Instances, Sample
from ppsuite.runtime.spec import ModelSpec
from ppsuite.tasks.detect.decode import describe
from ppsuite.tasks.detect.loss import box_losses, mask_loss
from ppsuite.tasks.detect.network import Yolo, build
from ppsuite.tasks.detect.settings import Recipe
from ppsuite.tasks.detect.survey import choose_crop, choose_size, object_counts, pixel_counts
from ppsuite.tasks.detect.targets import Examples
from ppsuite.training import job
from ppsuite.training.batches import Batch

log = logging.getLogger(__name__)

_CHOICES = {"iou": [0.4, 0.5, 0.6]}  # more raises mAP50-95 a little, by leaving doubled boxes in every picture
_LEAST = 0.05  # threshold: a lower one floods a picture with boxes, whatever it does for one rare class


class Job(job.Job):
    network: Yolo

    def __init__(self, recipe: Recipe, data: Dataset, init: ModelSpec | None) -> None:
        boxed, masked = _labelled(recipe, data)
        size = choose_size(boxed, masked) if recipe.size == "auto" else recipe.size
        crop = recipe.augment.crop
        crop = crop if isinstance(crop, int) else choose_crop(boxed, size) if crop == "auto" else size
        counts = f"{len(boxed)} pictures with boxes and {len(masked)} with masks"
        log.info("%s; size=%d augment.crop=%d", counts, size, crop)

        self.recipe = recipe
        self.spec = describe(recipe, size, data.classes if boxed else (), data.semantic_classes if masked else ())
        self.network = build(self.spec)
        self.streams = {
            name: Examples(own, self.spec, recipe.augment, crop, recipe.data.cache_gb * len(own) / len(boxed + masked))
            for name, own in (("boxes", boxed), ("masks", masked))
            if own
        }
        self.calibration = _CHOICES if recipe.calibrate and boxed else {}
        if boxed:
            self.box_balance = class_weights(object_counts(boxed, data.classes), recipe.loss.balance)
        if masked:
            self.mask_balance = class_weights(pixel_counts(masked, data.semantic_classes), recipe.loss.balance)

    def losses(self, stream: str, batch: Batch, rng: np.random.Generator) -> dict[str, Tensor]:
        images, settings = paddle.to_tensor(batch["images"]), self.recipe.loss
        if stream == "masks":
            (logits,), stride = self.network(images, boxes=False), self.network.mask_head.stride
            return {"masks": settings.masks * mask_loss(logits, batch["masks"], stride, self.mask_balance)}
        boxes, logits = self.network(images, masks=False)
        return box_losses(boxes, logits, batch, self.box_balance, settings)

    def settle(self, spec: ModelSpec, scores: Mapping[str, Any]) -> ModelSpec:
        """Average precision does not depend on the threshold, so it is the one with the best F."""
        if not (self.recipe.calibrate and scores.get("recall")):
            return spec
        log.info("Chosen on validation data: threshold=%s", threshold := max(scores["best_threshold"], _LEAST))
        return spec.with_decoder(threshold=threshold)

    def pictures(self, stream: str, batch: Batch) -> list[NDArray[np.uint8]]:
        """Boxes that are "don't care" are grey."""
        pictures = []
        for number, planes in enumerate(batch["images"]):
            example = Sample("", image=to_rgb8(planes.transpose(1, 2, 0)))
            if stream == "masks":
                example.semantic = batch["masks"][number]
            else:
                own = batch["owners"] == number
                labels = [self.spec.classes[label] for label in batch["labels"][own]]
                example.instances = Instances.of(boxes=batch["boxes"][own], labels=labels, ignore=batch["ignore"][own])
            pictures.append(np.asarray(draw(example, self.spec.semantic_classes)))
        return pictures


def _labelled(recipe: Recipe, data: Dataset) -> tuple[list[Sample], list[Sample]]:
    """The pictures of each head, with that head's labels alone. Those with no objects stay, as negatives."""
    boxed = [replace(s, semantic=None, load_semantic=None) for s in data.samples if s.instances is not None]
    masked = [replace(sample, instances=None) for sample in data.samples if sample.has_semantic]
    if recipe.heads == "masks" or not any(s.instances and not s.instances.ignore.all() for s in boxed):
        boxed = []
    if recipe.heads == "boxes":
        masked = []
    if not (boxed or masked):
        wanted = "boxes or masks" if recipe.heads == "auto" else recipe.heads
        raise UserError(f"{recipe.data.path} has no {wanted} to learn from.")
    return boxed, masked

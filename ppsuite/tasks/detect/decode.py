"""From the network's cells and class probabilities to boxes and a semantic map."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import cv2
import numpy as np
from numpy.typing import NDArray

from ppsuite.geometry.boxes import find_boxes
from ppsuite.geometry.sizing import Frame, SizePolicy
from ppsuite.records import Instances, Sample
from ppsuite.runtime import decoder
from ppsuite.runtime.scaling import Scaling
from ppsuite.runtime.spec import ModelSpec
from ppsuite.tasks.detect.settings import Decoding, Recipe


def describe(recipe: Recipe, size: int, classes: Sequence[str], semantic_classes: Sequence[str]) -> ModelSpec:
    """The model that a recipe trains, for pictures whose long side is brought to `size`."""
    return ModelSpec(
        task=recipe.task,
        network=recipe.network.model_dump(),
        size=SizePolicy(side="long", size=size, pad=True),
        scaling=Scaling(),
        outputs=("boxes", "scores") * bool(classes) + ("semantic",) * bool(semantic_classes),
        decoder=recipe.decoder.model_dump(),
        classes=tuple(classes),
        semantic_classes=tuple(semantic_classes),
    )


class Decoder(decoder.Decoder):
    """Takes "boxes" (cells x 4) with "scores" (cells x classes), "semantic" (class probabilities), or all three."""

    scoring_settings: ClassVar[Mapping[str, Any]] = {"threshold": 0.001}

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self.settings = Decoding.model_validate(spec.decoder)

    @property
    def metrics(self) -> tuple[str, ...]:
        return ("coco",) * bool(self.spec.classes) + ("miou",) * bool(self.spec.semantic_classes)

    def decode(self, outputs: decoder.Outputs, frame: Frame) -> Sample:
        found, settings = Sample(""), self.settings
        if "boxes" in outputs:
            boxes, scores, labels = find_boxes(
                outputs["boxes"],
                outputs["scores"],
                frame,
                min_score=settings.threshold,
                max_iou=settings.iou,
                across_classes=settings.across_classes,
                max_boxes=settings.max_boxes,
            )
            found.instances = Instances.of(boxes=boxes, scores=scores, labels=[self.spec.classes[i] for i in labels])
        if "semantic" in outputs:
            found.semantic = class_map(outputs["semantic"], frame)
        return found


def class_map(probabilities: NDArray[Any], frame: Frame) -> NDArray[np.uint8]:
    """The likeliest class at each of the picture's pixels. Classes are enlarged one at a time, which saves memory."""
    across, down = np.divide(probabilities.shape[:0:-1], frame.padded) / frame.scale
    back = np.array([[across, 0, across / 2 - 0.5], [0, down, down / 2 - 0.5]])
    best, indices = np.zeros(frame.original[::-1], np.float32), np.zeros(frame.original[::-1], np.uint8)
    for index in np.flatnonzero(np.bincount(probabilities.argmax(axis=0).ravel())):
        flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
        plane = cv2.warpAffine(probabilities[index], back, frame.original, None, flags, cv2.BORDER_REPLICATE)
        np.putmask(indices, plane > best, index)
        np.maximum(best, plane, out=best)
    return indices

"""From the network's cells and class probabilities to boxes and a semantic map."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import cv2
import numpy as np
from numpy.typing import NDArray

from ppsuite.errors import UserError
from ppsuite.geometry.boxes import find_boxes, nms
from ppsuite.geometry.fusion import Fusion, fuse_boxes
from ppsuite.geometry.sizing import Frame, SizePolicy
from ppsuite.records import Dataset, Instances, Sample, objects
from ppsuite.runtime import decoder
from ppsuite.runtime.scaling import Scaling
from ppsuite.runtime.spec import ModelSpec
from ppsuite.runtime.views import MIRRORED
from ppsuite.tasks.detect.settings import Decoding, Network, Recipe

log = logging.getLogger(__name__)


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
    dense = ("semantic",)
    views = MIRRORED

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self.settings = Decoding.model_validate(spec.decoder)

    @property
    def metrics(self) -> tuple[str, ...]:
        return ("coco",) * bool(self.spec.classes) + ("miou",) * bool(self.spec.semantic_classes)

    def decode(self, outputs: decoder.Outputs, frame: Frame) -> Sample:
        found, settings = Sample(""), self.settings
        if "boxes" in outputs:
            decoder.require_count(outputs["scores"].shape[1], len(self.spec.classes), "classes")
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
        elif "class" in outputs:
            found.semantic = _enlarged(outputs["class"][0], frame, cv2.INTER_NEAREST)
        return found

    def condense(self, maps: decoder.Outputs) -> decoder.Outputs:
        """Probabilities at full resolution become each pixel's "class". Those at stride 4 are small as they are."""
        if Network.model_validate(self.spec.network).neck == "pyramid":
            return maps
        return {"class": maps["semantic"].argmax(axis=0)[None].astype(np.uint8)}

    def before_merge(self) -> "Decoder":
        """A box just short of the threshold in one view must count for its score there, not for nothing."""
        return Decoder(self.spec.with_decoder(threshold=self.settings.threshold / 4))

    def merge(self, found: Sequence[Sample]) -> Sample:
        """Weighted boxes fusion. A box scores its mean over all results, so one that few of them hold fades."""
        settings, groups = self.settings, [sample.instances or Instances.of(scores=[]) for sample in found]
        names = list(dict.fromkeys(label for group in groups for label in group.labels))
        boxes, scores, classes, _ = fuse_boxes(
            [group.boxes for group in groups],
            [np.asarray(group.scores) for group in groups],
            [group.class_ids(names) for group in groups],
            Fusion("wbf", settings.iou, overflow=True),
        )
        kept = nms(boxes, scores, settings.iou, None if settings.across_classes else classes, settings.max_boxes)
        kept = kept[scores[kept] >= settings.threshold]
        labels = [names[number] for number in classes[kept]]
        return Sample("", instances=Instances.of(boxes=boxes[kept], scores=scores[kept].clip(max=1), labels=labels))

    def adapt_truth(self, truth: Dataset) -> Dataset:
        """Labels that have only numbers for classes take the model's names."""
        classes, groups = self.spec.classes, [s.instances for s in truth.samples if s.instances is not None]
        has_masks = any(sample.has_semantic for sample in truth.samples)
        if truth.samples and not (classes and groups) and not (self.spec.semantic_classes and has_masks):
            where, wanted = truth.samples[0].origin or truth.samples[0].name, "boxes" if classes else "masks"
            raise UserError(f"{where}: the model gives {wanted}, and this part of the data has none to score them on.")
        used = {label for found in groups for label in found.labels}
        names = {str(number): name for number, name in enumerate(classes)}
        if used and used.isdisjoint(classes) and used <= names.keys() and "0" in truth.classes:
            log.info("The labels' classes have only numbers, which are taken as the model's, from 0")
            return replace(truth, samples=[_renamed(sample, names) for sample in truth.samples], classes=list(classes))
        if classes and (strangers := sorted(used.difference(classes))):
            message = "Warning: the model knows no %s, so that scores 0. Its classes: %s"
            log.warning(message, ", ".join(strangers[:10]), ", ".join(classes[:20]))
        return truth


def _renamed(sample: Sample, names: Mapping[str, str]) -> Sample:
    if (found := sample.instances) is None:
        return sample
    return replace(sample, instances=replace(found, labels=objects(names[label] for label in found.labels)))


def class_map(probabilities: NDArray[Any], frame: Frame) -> NDArray[np.uint8]:
    """The likeliest class at each of the picture's pixels. Classes are enlarged one at a time, which saves memory."""
    best, indices = np.zeros(frame.original[::-1], np.float32), np.zeros(frame.original[::-1], np.uint8)
    for index in np.flatnonzero(np.bincount(probabilities.argmax(axis=0).ravel())):
        plane = _enlarged(probabilities[index], frame, cv2.INTER_LINEAR)
        np.putmask(indices, plane > best, index)
        np.maximum(best, plane, out=best)
    return indices


def _enlarged(plane: NDArray[Any], frame: Frame, interpolation: int) -> NDArray[Any]:
    """From a map over the padded input, at any stride, to one over the picture."""
    across, down = np.divide(plane.shape[::-1], frame.padded) / frame.scale
    back = np.array([[across, 0, across / 2 - 0.5], [0, down, down / 2 - 0.5]])
    return cv2.warpAffine(plane, back, frame.original, None, cv2.WARP_INVERSE_MAP | interpolation, cv2.BORDER_REPLICATE)

"""From the network's cells and class probabilities to boxes and a semantic map."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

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
        if self.spec.classes:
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
        return found

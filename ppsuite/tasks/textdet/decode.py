"""From PANet's maps, or DB's one, to scored shapes."""

import math

from ppsuite.geometry.aggregation import Growth, grow_shapes, unclip_shapes
from ppsuite.geometry.sizing import Frame
from ppsuite.records import Instances, Sample
from ppsuite.runtime import decoder
from ppsuite.runtime.scaling import Scaling
from ppsuite.runtime.spec import ModelSpec
from ppsuite.tasks.textdet.settings import DbDecoding, Decoding, Recipe

STRIDE = 4


def describe(recipe: Recipe) -> ModelSpec:
    """The model that a recipe trains."""
    return ModelSpec(
        task=recipe.task,
        network=recipe.network.model_dump(),
        size=recipe.size,
        scaling=Scaling(),
        outputs=("maps", "similarity"),
        decoder=recipe.decoder.model_dump(),
        classes=("text",),
    )


class Decoder(decoder.Decoder):
    """Takes "maps" (text and kernel probabilities) and "similarity" (a vector for each pixel)."""

    dense = ("maps", "similarity")
    unmixed = ("similarity",)

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        kind = DbDecoding if spec.decoder.get("kind") == "db" else Decoding
        self.settings: Decoding | DbDecoding = kind.model_validate(spec.decoder)

    @property
    def metrics(self) -> tuple[str, ...]:
        return (self.settings.metric,)

    def decode(self, outputs: decoder.Outputs, frame: Frame) -> Sample:
        settings = self.settings
        if isinstance(settings, DbDecoding):
            return _decode_db(outputs, frame, settings)
        columns, rows = (math.ceil(side / STRIDE) for side in frame.resized)
        text, kernel = outputs["maps"][:, :rows, :columns]
        similarity = outputs["similarity"][:, :rows, :columns] if "similarity" in outputs else None
        polygons, scores = grow_shapes(
            text,
            kernel,
            similarity,
            frame.original,
            Growth(settings.text_threshold, settings.kernel_threshold, max_distance=settings.max_distance or math.inf),
            min_area=math.ceil(settings.min_area / STRIDE**2),
            min_score=settings.threshold,
            kernel_share=settings.kernel_share,
            rectangles=settings.shape == "rectangle",
        )
        return Sample("", instances=Instances.of(polygons=polygons, scores=scores))


def _decode_db(outputs: decoder.Outputs, frame: Frame, settings: DbDecoding) -> Sample:
    polygons, scores = unclip_shapes(
        outputs["maps"][0, : frame.resized[1], : frame.resized[0]],
        frame.original,
        settings.text_threshold,
        settings.threshold,
        settings.unclip_ratio,
        rectangles=settings.shape == "rectangle",
    )
    return Sample("", instances=Instances.of(polygons=polygons, scores=scores))

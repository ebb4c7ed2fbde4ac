"""What a model returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from ppsuite.records import Instances, Sample


@dataclass(eq=False)
class Prediction(Sample):
    """A sample that a model labelled. It holds its picture."""

    semantic_classes: tuple[str, ...] = ()
    pixel_size: float | None = None

    @property
    def lines(self) -> Instances | None:
        """For a page that was read: the text, bounds and mean score of each line, in reading order."""
        words = self.instances
        if words is None or words.extras is None or words.scores is None or self.text is None:
            return None
        starts = np.flatnonzero(np.diff([extra["line"] for extra in words.extras], prepend=-1))
        corners = np.minimum.reduceat(words.boxes[:, :2], starts), np.maximum.reduceat(words.boxes[:, 2:], starts)
        scores = np.add.reduceat(words.scores, starts) / np.diff(starts, append=len(words))
        return Instances.of(boxes=np.hstack(corners), scores=scores, texts=self.text.split("\n")[: len(starts)])

    def draw(self) -> Image.Image:
        """The picture with the result drawn on it."""
        from ppsuite.drawing import draw

        return draw(self, self.semantic_classes)

    def class_shares(self) -> dict[str, float]:
        """The share of the picture that each class of the semantic map covers."""
        semantic = self.semantic_map()
        return {
            name: np.count_nonzero(semantic[..., i] if semantic.ndim == 3 else semantic == i) / self.width / self.height
            for i, name in enumerate(self.semantic_classes)
            if semantic is not None
        }

    def measurements(self) -> list[dict[str, Any]]:
        """The rows that `--to csv` writes: each object's area, centroid, raw mean intensity and border contact."""
        from ppsuite.formats.objects.spreadsheet import measurements

        return measurements(self, self.semantic_classes, self.pixel_size or 1)

    def to_json(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        from ppsuite.formats.jsonl import to_json

        return to_json(self)

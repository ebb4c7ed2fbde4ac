"""What a model returns."""

from dataclasses import dataclass
from typing import Any

from PIL import Image

from ppsuite.records import Sample


@dataclass(eq=False)
class Prediction(Sample):
    """A sample that a model labelled. It holds its picture."""

    semantic_classes: tuple[str, ...] = ()

    def draw(self) -> Image.Image:
        """The picture with the result drawn on it."""
        from ppsuite.drawing import draw

        return draw(self, self.semantic_classes)

    def to_json(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        from ppsuite.formats.jsonl import to_json

        return to_json(self)

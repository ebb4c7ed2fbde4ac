"""Pictures and shapes in the form that the pages draw."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ppsuite.drawing import draw
from ppsuite.errors import UserError
from ppsuite.geometry.sizing import resize
from ppsuite.images import to_rgb8
from ppsuite.records import Instances, Sample

_MOST_SHAPES = 1000  # on one picture


@dataclass(frozen=True)
class Figure:
    """A picture's own size, and a small copy as a data URL; none if the picture cannot be read."""

    width: int
    height: int
    url: str = ""


@dataclass(frozen=True)
class Shape:
    label: str
    caption: str
    points: str  #: as SVG takes them
    box: list[float]
    ignored: bool


def figure(sample: Sample, semantic_classes: Sequence[str], side: int = 640) -> Figure:
    """The semantic map is tinted in. Objects are left to the page, which draws them sharp at any size."""
    try:
        pixels, semantic = sample.pixels(), sample.semantic_map()
    except UserError:
        reach = sample.instances.boxes[:, 2:].max(axis=0).clip(1) if sample.instances else (4, 3)
        return Figure(sample.width or int(reach[0]), sample.height or int(reach[1]))
    height, width = pixels.shape[:2]
    size = np.ceil(np.multiply((width, height), min(side / max(width, height), 1))).astype(int).tolist()
    if semantic is not None:
        rows, columns = (np.linspace(0, n - 1, m).astype(int) for n, m in zip(semantic.shape, size[::-1], strict=False))
        semantic = semantic[np.ix_(rows, columns)]
    small = resize(to_rgb8(pixels[..., :3]), (size[0], size[1]))
    draw(Sample("", image=small, semantic=semantic), semantic_classes).save(jpeg := io.BytesIO(), "JPEG", quality=78)
    return Figure(width, height, f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}")


def shapes_of(found: Instances | None) -> list[Shape]:
    found = (found or Instances.of())[:_MOST_SHAPES]
    shapes = []
    for i, outline in enumerate(found.outlines()):
        caption = found.labels[i] if found.texts is None or not found.texts[i] else found.texts[i]
        caption += "" if found.scores is None else f" {found.scores[i]:.2f}"
        if len(outline) > 16:
            outline = cv2.approxPolyDP(outline.astype(np.float32), 0.7, closed=True)
        points = " ".join(f"{value:.6g}" for value in outline.ravel().round(2))
        shapes.append(Shape(found.labels[i], caption, points, found.boxes[i].tolist(), bool(found.ignore[i])))
    return shapes

"""Moving labels between a photograph's stored pixels and those that its EXIF orientation shows."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ppsuite.records import Sample, objects

#: Orientation: whether a viewer mirrors the stored x, mirrors the stored y, and then swaps the two.
_STEPS = {2: (1, 0, 0), 3: (1, 1, 0), 4: (0, 1, 0), 5: (0, 0, 1), 6: (0, 1, 1), 7: (1, 1, 1), 8: (1, 0, 1)}


def turning(path: Path | None) -> tuple[tuple[int, int, int], tuple[int, int]] | None:
    """The steps from stored to shown and the stored size; None for an upright, absent or damaged picture."""
    if path is None:
        return None
    try:
        with Image.open(path, formats=("JPEG", "PNG", "WEBP")) as picture:
            steps = _STEPS.get(picture.getexif().get(0x0112, 1)) if "exif" in picture.info else None
            return (steps, picture.size) if steps else None
    except (OSError, ValueError, SyntaxError):
        return None  # whoever needs the pixels names the fault


def fits_only_shown(sample: Sample) -> bool:
    """Whether labels run well outside the stored pixels, and lie inside the turned ones."""
    if not sample.instances or (turn := turning(sample.path)) is None:
        return False
    (_, _, swap), size = turn
    reach = sample.instances.boxes[:, 2:].max(axis=0) / 1.05
    return bool(swap and (reach > size).any() and (reach <= size[::-1]).all())


def reoriented(sample: Sample, as_stored: bool) -> Sample:
    """The sample with its boxes and polygons on the stored pixels, or on the shown ones. Masks are not turned."""
    found = sample.instances
    if sample.as_stored == as_stored or found is None or found.masks is not None or sample.has_semantic:
        return sample
    if (turn := turning(sample.path)) is None:
        return sample
    (*mirror, swap), size = turn

    def move(points: NDArray[np.float64]) -> NDArray[np.float64]:
        points = points[..., ::-1] if swap and as_stored else points
        points = np.where(mirror, size - points, points)
        return points[..., ::-1] if swap and not as_stored else points

    found = replace(found, boxes=np.sort(move(found.boxes.reshape(-1, 2, 2)), axis=1).reshape(-1, 4))
    if found.polygons is not None:
        found.polygons = objects(None if polygon is None else move(polygon) for polygon in found.polygons)
    width, height = size[::-1] if swap and not as_stored else size
    return replace(sample, instances=found, as_stored=as_stored, width=width, height=height, image=None)

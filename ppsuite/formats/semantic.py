"""Semantic maps from objects."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsuite.errors import UserError
from ppsuite.images import MAX_PIXELS, image_size
from ppsuite.records import IGNORE_INDEX, Instances, Sample

BACKGROUND = "background"


def is_background(name: str) -> bool:
    """Whether a class name is one of the usual ones for "no object"."""
    return name.strip("_").lower() in (BACKGROUND, "bg")


def with_background(classes: Sequence[str]) -> list[str]:
    """The classes of the semantic map of objects with these classes: one background, then the rest."""
    return [next(filter(is_background, classes), BACKGROUND), *(name for name in classes if not is_background(name))]


def size_of(sample: Sample) -> tuple[int, int]:
    """Width and height, from the labels or else from the picture."""
    if sample.width and sample.height:
        return sample.width, sample.height
    if sample.image is None and sample.path is not None and sample.page is None:
        return image_size(sample.path, sample.as_stored)
    height, width = sample.pixels().shape[:2]
    return width, height


def canvas_of(sample: Sample) -> tuple[int, int]:
    """The same, for drawing on. A label file may state any size."""
    width, height = size_of(sample)
    if width * height > MAX_PIXELS:
        size = f"{sample.name} is {width} x {height} pixels, and the limit for a mask is {MAX_PIXELS:,} pixels"
        raise UserError(f"{sample.origin or 'The labels'}: {size}. Correct the size, or cut the picture into tiles.")
    return width, height


def rasterize(sample: Sample, classes: Sequence[str], overlapping: bool = False) -> NDArray[Any]:
    """The semantic map of a sample's masks, polygons and boxes.

    Height x width indices into `classes`, of which the first is the background: later objects cover earlier ones, and
    ignored ones are void. If `overlapping`, height x width x classes booleans, with no background and no void.
    """
    width, height = canvas_of(sample)
    instances = sample.instances or Instances.of()
    ids = instances.class_ids(classes)
    if strangers := sorted(set(instances.labels[(ids < 0) & ~instances.ignore])):
        where = sample.origin or sample.name
        raise UserError(f"{where}: the class '{strangers[0]}' is not among the classes: {', '.join(classes)}.")
    patches = instances.patches(width, height)
    if overlapping:
        layers = np.zeros((height, width, len(classes)), bool)
        for patch, layer in zip(patches, ids, strict=True):
            if layer >= 0:
                layers[(*patch.window, layer)] |= patch.bits
        return layers
    if len(classes) > IGNORE_INDEX:
        raise UserError(f"A semantic map holds at most {IGNORE_INDEX} classes, and there are {len(classes)}.")
    indices = np.zeros((height, width), np.uint8)
    for patch, value in zip(patches, np.where(instances.ignore, IGNORE_INDEX, ids), strict=True):
        indices[patch.window][patch.bits] = value
    return indices


def flattened(sample: Sample, classes: Sequence[str]) -> tuple[NDArray[Any], list[str]]:
    """The sample's semantic map with one class to a pixel, and its classes. Where classes overlap, the last wins."""
    semantic = sample.semantic_map()
    assert semantic is not None
    if semantic.ndim == 2:
        return semantic, list(classes)
    return (semantic * np.arange(1, semantic.shape[2] + 1, dtype=np.uint8)).max(axis=2), [BACKGROUND, *classes]

"""What a recipe leaves to the data: the picture size, the training crop and the balance of classes."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ppsuite.formats.semantic import size_of
from ppsuite.geometry.boxes import box_area
from ppsuite.records import Instances, Sample

_VISIBLE = 20  # pixels: the side at which a typical object of a small class is still found well
_SMALLEST, _LARGEST, _MASKS_ONLY = 320, 1280, 512
_SMALLEST_CROP = 224
_LOOKED_AT, _COUNTED = 2000, 200  # pictures, and masks


def choose_size(boxed: Sequence[Sample], masked: Sequence[Sample]) -> int:
    """The least long side at which the small classes stay visible. Pictures are not enlarged past their own size."""
    wanted = float(_MASKS_ONLY)
    if boxed:
        found = _relative(boxed)
        sides = np.sqrt(box_area(found.boxes))
        typical = [np.median(sides[found.labels == label]) for label in set(found.labels)]
        wanted = _VISIBLE / max(np.percentile(typical, 10, method="lower"), 1e-6)
    own = np.median([max(size_of(sample)) for sample in _some(boxed or masked)])
    return 32 * round(np.clip(min(wanted, own), _SMALLEST, _LARGEST) / 32)


def choose_crop(boxed: Sequence[Sample], size: int) -> int:
    """The least side that holds all but the largest twentieth of the objects, with room around them."""
    largest = 0.0
    if boxed:
        boxes = _relative(boxed).boxes
        largest = size * float(np.percentile((boxes[:, 2:] - boxes[:, :2]).max(axis=1), 95))
    return min(32 * math.ceil(max(1.5 * largest, _SMALLEST_CROP) / 32), size)


def object_counts(boxed: Sequence[Sample], classes: Sequence[str]) -> list[int]:
    groups = (sample.instances for sample in boxed if sample.instances)
    counts = Counter(label for found in groups for label in found.labels[~found.ignore])
    return [counts[name] for name in classes]


def pixel_counts(masked: Sequence[Sample], classes: Sequence[str]) -> NDArray[np.int64]:
    """In an even sample of the pictures."""
    maps = (np.asarray(sample.semantic_map())[::2, ::2] for sample in _some(masked, _COUNTED))
    return np.sum([np.bincount(indices.ravel(), minlength=len(classes))[: len(classes)] for indices in maps], axis=0)


def _some(samples: Sequence[Sample], most: int = _LOOKED_AT) -> Sequence[Sample]:
    return samples[:: math.ceil(len(samples) / most)]


def _relative(samples: Sequence[Sample]) -> Instances:
    """The objects that count, with boxes as shares of their picture's long side."""
    boxes: list[NDArray[np.float64]] = []
    labels: list[str] = []
    for sample in _some([sample for sample in samples if sample.instances and not sample.instances.ignore.all()]):
        found = sample.instances or Instances.of()
        boxes.append(found.boxes[~found.ignore] / max(size_of(sample)))
        labels.extend(found.labels[~found.ignore])
    return Instances.of(boxes=np.concatenate(boxes), labels=labels)

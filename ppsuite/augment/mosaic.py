"""Pieces of several pictures laid into one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ppsuite.augment.affine import Matrix, warp
from ppsuite.geometry.boxes import box_area
from ppsuite.records import IGNORE_INDEX, Instances, Sample

Window = tuple[int, int, int, int]  #: left, top, right, bottom

_GREY = 114
_THINNEST = 2  # pixels


def quarters(side: int, rng: np.random.Generator) -> list[Window]:
    """A square cut in four at a random point of its middle half."""
    x, y = rng.integers(side // 4, side - side // 4, 2, endpoint=True).tolist()
    return [(0, 0, x, y), (x, 0, side, y), (0, y, x, side), (x, y, side, side)]


def mosaic(pieces: Sequence[tuple[Sample, Matrix, Window]], side: int, min_visible: float) -> Sample:
    """A square picture with boxes and a semantic map. Each loaded RGB sample is moved by its matrix into its window.

    A matrix gives coordinates within the window. Boxes are clipped to it, and one of which less than `min_visible` is
    left becomes "don't care": what shows of it is neither an object nor background.
    """
    image = np.full((side, side, 3), _GREY, np.uint8)
    semantic = np.full((side, side), IGNORE_INDEX, np.uint8)
    groups = []
    for sample, matrix, (left, top, right, bottom) in pieces:
        piece = warp(sample, matrix, (right - left, bottom - top), _GREY)
        image[top:bottom, left:right] = piece.pixels()
        if piece.semantic is not None:
            semantic[top:bottom, left:right] = piece.semantic
        if (whole := piece.instances) is not None:
            boxes = np.clip(whole.boxes, 0, (piece.width, piece.height) * 2)
            area, full_area = box_area(boxes), box_area(whole.boxes)
            thin = (boxes[:, 2:] - boxes[:, :2]).min(axis=1) < _THINNEST
            sliver = (area < min_visible * full_area) | (thin & (area < full_area))
            moved = boxes + np.array([left, top, left, top])
            groups.append(replace(whole, boxes=moved, ignore=whole.ignore | sliver, polygons=None, masks=None))
    return Sample(
        "",
        width=side,
        height=side,
        image=image,
        instances=Instances.concat(groups) if groups else None,
        semantic=semantic if any(sample.semantic is not None for sample, _, _ in pieces) else None,
    )

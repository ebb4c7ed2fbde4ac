"""Scaling, turning, flipping and cropping in one resampling."""

import math
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ppsuite.geometry.masks import Patch
from ppsuite.records import IGNORE_INDEX, Instances, Sample, objects

Matrix = NDArray[np.float64]  #: 2 x 3, on continuous pixel coordinates


def linear_map(scale_x: float, scale_y: float, degrees: float = 0.0) -> NDArray[np.float64]:
    """The 2 x 2 matrix that scales, then turns clockwise on screen. A negative scale flips."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.array([[cos * scale_x, -sin * scale_y], [sin * scale_x, cos * scale_y]])


def placed(linear: NDArray[np.float64], source: ArrayLike, target: ArrayLike) -> Matrix:
    """The map that applies `linear` and takes the point `source` to `target`."""
    return np.column_stack([linear, np.asarray(target) - linear @ np.asarray(source)])


def move_points(points: NDArray[Any], matrix: Matrix) -> NDArray[np.float64]:
    return points @ matrix[:, :2].T + matrix[:, 2]


def warp_array(
    array: NDArray[Any], matrix: Matrix, size: tuple[int, int], fill: float = 0, smooth: bool = True
) -> NDArray[Any]:
    """Resample an H x W [x C] array into `size` (width, height): bilinear if `smooth`, else nearest."""
    if array.dtype == bool:
        return warp_array(array.view(np.uint8), matrix, size, fill, smooth).astype(bool)
    if array.ndim == 3 and array.shape[2] > 4:
        groups = range(0, array.shape[2], 4)
        return np.dstack([warp_array(array[..., i : i + 4], matrix, size, fill, smooth) for i in groups])
    on_centres = placed(matrix[:, :2], (0, 0), move_points(np.array([0.5, 0.5]), matrix) - 0.5)
    flags = cv2.INTER_LINEAR if smooth else cv2.INTER_NEAREST
    warped = cv2.warpAffine(array, on_centres, size, flags=flags, borderValue=(fill,) * 4)
    return warped.reshape(size[1], size[0], *array.shape[2:])


def warp(sample: Sample, matrix: Matrix, size: tuple[int, int], fill: float = 0) -> Sample:
    """A loaded sample, moved into a picture of `size`. Objects wholly outside are dropped; others are not clipped."""
    semantic = sample.semantic
    if semantic is not None:
        semantic = warp_array(semantic, matrix, size, IGNORE_INDEX if semantic.ndim == 2 else 0, smooth=False)
    return replace(
        sample,
        image=warp_array(sample.pixels(), matrix, size, fill),
        width=size[0],
        height=size[1],
        semantic=semantic,
        instances=None if sample.instances is None else warp_instances(sample.instances, matrix, size),
    )


def warp_instances(instances: Instances, matrix: Matrix, size: tuple[int, int]) -> Instances:
    """The objects that still touch a picture of `size`, moved."""
    corners = move_points(instances.boxes[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2), matrix)
    boxes = np.hstack([corners.min(axis=1), corners.max(axis=1)])
    moved = replace(instances, boxes=boxes)[((boxes[:, 2:] > 0) & (boxes[:, :2] < size)).all(axis=1)]
    if moved.polygons is not None:
        moved.polygons = objects(None if p is None else move_points(p, matrix) for p in moved.polygons)
        for box, polygon in zip(moved.boxes, moved.polygons, strict=True):
            if polygon is not None:
                box[:2], box[2:] = polygon.min(axis=0), polygon.max(axis=0)
    if moved.masks is not None:
        moved.masks = objects(None if mask is None else _warp_patch(mask, matrix, size) for mask in moved.masks)
    return moved


def _warp_patch(patch: Patch, matrix: Matrix, size: tuple[int, int]) -> Patch:
    corners = move_points(np.array(patch.box)[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2), matrix)
    start = np.clip(np.floor(corners.min(axis=0)), 0, size).astype(int)
    width, height = np.clip(np.ceil(corners.max(axis=0)), 0, size).astype(int) - start
    if not (width and height and patch.bits.size):
        return Patch(0, 0, np.zeros((0, 0), bool))
    local = placed(matrix[:, :2], (0, 0), corners[0] - start)
    coverage = warp_array(patch.bits * np.uint8(255), local, (int(width), int(height)))
    return Patch.from_array(coverage > 127, int(start[0]), int(start[1]))

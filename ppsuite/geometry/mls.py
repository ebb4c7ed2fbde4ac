"""Moving least squares: a smooth warp that takes control points to their targets and keeps shapes locally similar."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ppsuite._native import mls

_PIXEL_TYPES = (np.dtype(np.uint8), np.dtype(np.uint16), np.dtype(np.float32))


def warp(
    image: NDArray[Any], source_points: ArrayLike, target_points: ArrayLike, size: tuple[int, int] | None = None
) -> NDArray[Any]:
    """An H x W [x C] picture, bent so that each source point lands on its target in a result of `size` (width, height).

    Points are K x 2 as x, y, with (0, 0) the corner of the first pixel. The edge is repeated outwards.

    >>> warp(crop, [(0, 0), (100, 0), (50, 32)], [(0, 6), (100, 6), (50, 26)])
    """
    return warp_batch(np.asarray(image)[None], np.asarray(source_points)[None], np.asarray(target_points)[None], size)[
        0
    ]


def warp_batch(
    images: NDArray[Any], source_points: ArrayLike, target_points: ArrayLike, size: tuple[int, int] | None = None
) -> NDArray[Any]:
    """`warp` for N x H x W [x C] pictures. Either set of points is N x K x 2, or K x 2 if all pictures share it."""
    images = np.ascontiguousarray(images)
    if images.ndim not in (3, 4) or 0 in images.shape[1:]:
        raise ValueError(f"A picture must be H x W or H x W x C with at least one pixel, not {images.shape[1:]}.")
    if images.dtype not in _PIXEL_TYPES:
        raise ValueError(f"Pixels must be uint8, uint16 or float32, not {images.dtype}.")
    source, target = _points(source_points, len(images)), _points(target_points, len(images))
    if source.shape != target.shape:
        raise ValueError(f"There are {source.shape[1]} source points and {target.shape[1]} target points.")
    width, height = size or images.shape[2:0:-1]
    results = np.empty((len(images), height, width, *images.shape[3:]), images.dtype)
    if results.size:
        sizes = images.shape[2], images.shape[1], math.prod(images.shape[3:]), width, height
        mls.warp(images, source, target, results, len(images), sizes)
    return results


def _points(points: ArrayLike, pictures: int) -> NDArray[np.float64]:
    array = np.ascontiguousarray(points, np.float64)
    if array.ndim == 2:
        array = np.tile(array, (pictures, 1, 1))
    if array.ndim != 3 or array.shape[::2] != (pictures, 2):
        raise ValueError(f"Control points must be K x 2 for each of {pictures} picture(s), not {np.shape(points)}.")
    return array

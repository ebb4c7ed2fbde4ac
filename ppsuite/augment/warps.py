"""Warps of a word's picture, made by moving points on its top and bottom edges. Any H x W [x C] array will do.

>>> rng = np.random.default_rng(0)
>>> perspective(stretch(distort(crop, rng), rng), rng)
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsuite.geometry.mls import warp

#: A generator, a seed for one, or None for a fresh one.
Seed = np.random.Generator | int | None

_INWARDS = np.array([[[1, 1], [-1, 1]], [[1, -1], [-1, -1]]])  # top and bottom, left and right, x and y


def edge_points(width: float, height: float, segments: int) -> NDArray[np.float64]:
    """The corners of equal segments side by side, as 2 (top, bottom) x (segments + 1) x 2 (x, y)."""
    if segments < 1:
        raise ValueError(f"segments must be at least 1, not {segments}.")
    points = np.zeros((2, segments + 1, 2))
    points[..., 0], points[1, :, 1] = np.arange(segments + 1) * (width / segments), height
    return points


def move_edges(image: NDArray[Any], moves: NDArray[Any], size: tuple[int, int] | None = None) -> NDArray[Any]:
    """The picture with its `edge_points` moved by so many pixels, in a result of `size` (width, height)."""
    height, width = image.shape[:2]
    points = edge_points(width, height, moves.shape[1] - 1)
    targets = points if size is None else points * (size[0] / width, size[1] / height)
    return warp(image, points.reshape(-1, 2), (targets + moves).reshape(-1, 2), size)


def distort(image: NDArray[Any], rng: Seed = None, segments: int = 4) -> NDArray[Any]:
    """Pull the corners inwards by up to a third of a segment's width, and shake the points between by half of that."""
    reach = _segment(image, segments) / 3
    draws = np.random.default_rng(rng).random((2, segments + 1, 2)) * reach
    moves = draws - reach / 2
    moves[:, ::segments] = draws[:, ::segments] * _INWARDS
    return move_edges(image, moves)


def stretch(image: NDArray[Any], rng: Seed = None, segments: int = 4) -> NDArray[Any]:
    """Shift the borders between segments sideways, by up to two fifths of a segment's width."""
    reach = _segment(image, segments) * 0.4
    moves = np.zeros((2, segments + 1, 2))
    moves[:, 1:-1, 0] = np.random.default_rng(rng).uniform(-reach, reach, segments - 1)
    return move_edges(image, moves)


def perspective(image: NDArray[Any], rng: Seed = None) -> NDArray[Any]:
    """Pull each corner up or down towards the middle, by up to half of the height."""
    return move_edges(image, np.random.default_rng(rng).random((2, 2, 1)) * _INWARDS * (0, len(image) / 2))


def _segment(image: NDArray[Any], segments: int) -> float:
    return float(edge_points(image.shape[1], 0, segments)[0, 1, 0])

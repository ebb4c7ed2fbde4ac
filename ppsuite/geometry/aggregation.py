"""Pixel aggregation: kernels grow into the foreground around them and become instances. Linear in pixels."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsuite._native import aggregation, strips


@dataclass(frozen=True)
class Growth:
    """Which pixels are foreground and kernel, and which may join."""

    foreground_threshold: float = 0.5
    kernel_threshold: float = 0.5
    min_kernel_area: int = 1
    max_distance: float = math.inf  #: between a pixel's embedding and the mean of a kernel's


@dataclass(frozen=True)
class Regions:
    """Region i is label i + 1."""

    labels: NDArray[np.int32]
    boxes: NDArray[np.int64]  #: xyxy
    areas: NDArray[np.int64]
    scores: NDArray[np.float64]  #: the mean foreground probability
    kernel_scores: NDArray[np.float64]  #: the mean kernel probability, over the kernel


def grow_regions(
    foreground: NDArray[Any], kernel: NDArray[Any], embedding: NDArray[Any] | None = None, growth: Growth = Growth()
) -> Regions:
    """An instance map from two H x W probability maps and an optional D x H x W embedding."""
    labels, table = aggregation.regions(*_planes(foreground, kernel, embedding), growth)
    return Regions(labels, table[:, :4].astype(np.int64), table[:, 4].astype(np.int64), table[:, 5], table[:, 6])


def grow_shapes(
    foreground: NDArray[Any],
    kernel: NDArray[Any],
    embedding: NDArray[Any] | None,
    size: tuple[int, int],
    growth: Growth = Growth(),
    min_area: int = 1,
    min_score: float = 0.0,
    kernel_share: float = 0.0,
    rectangles: bool = False,
) -> tuple[list[NDArray[np.float64]], list[float]]:
    """Valid polygons or rotated rectangles with their scores, in a picture of `size` that the maps cover."""
    maps = _planes(foreground, kernel, embedding)
    return aggregation.shapes(*maps, growth, size, min_area, min_score, kernel_share, rectangles)


def unclip_shapes(
    text: NDArray[Any],
    size: tuple[int, int],
    text_threshold: float = 0.3,
    min_score: float = 0.6,
    unclip_ratio: float = 1.5,
    rectangles: bool = True,
) -> tuple[list[NDArray[np.float64]], list[float]]:
    """The same for DB's one map of shrunk text: each region's rectangle or bent band, grown back to full size."""
    return strips.db_shapes(_planes(text, text, None)[0], size, text_threshold, min_score, unclip_ratio, rectangles)


def _planes(
    foreground: NDArray[Any], kernel: NDArray[Any], embedding: NDArray[Any] | None
) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.float32] | None]:
    shapes = {foreground.shape, kernel.shape, foreground.shape if embedding is None else embedding.shape[1:]}
    if len(shapes) > 1 or foreground.ndim != 2 or foreground.size >= 2**31:
        raise ValueError(f"The maps must be planes of one size, under 2**31 pixels, not {sorted(shapes)}.")
    return (
        np.ascontiguousarray(foreground, np.float32),
        np.ascontiguousarray(kernel, np.float32),
        None if embedding is None else np.ascontiguousarray(embedding, np.float32),
    )

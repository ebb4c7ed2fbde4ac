"""The middle and the spread of a picture's values, whatever its depth and exposure."""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

_SAMPLED = 2**16  # pixels
_PEAK_SHARE = 0.5
_NOISE_SPANS = 24
_LEAST_WHOLE_SPAN = 12  # levels, where values are whole numbers
_BAND_PIXELS = 2**22


def middle_and_span(plane: NDArray[Any], percentiles: tuple[float, float]) -> tuple[float, float]:
    """The median of a height x width plane, and the distance between two percentiles.

    The span has two floors. Where objects are too few to reach a percentile, it is half the way from the median to the
    farthest 2 x 2 block, which a lone hot pixel is not. Where there are none, it stays well above the noise.
    """
    step = math.ceil(math.sqrt(plane.size / _SAMPLED))
    sample = plane[::step, ::step].astype(np.float32)
    low, middle, high = np.percentile(sample, [percentiles[0], 50, percentiles[1]]).tolist()
    darkest, brightest = _extremes(plane)
    peak = max(brightest - middle, middle - darkest)
    beside = plane[::step, 1::step]
    noise = float(np.median(np.abs(beside - sample[:, : beside.shape[1]]))) if beside.size else 0.0
    least = _LEAST_WHOLE_SPAN if plane.dtype.kind in "iu" else 1e-3 * abs(middle)
    return middle, max(high - low, _PEAK_SHARE * peak, _NOISE_SPANS * noise, least) or 1.0


def _extremes(plane: NDArray[Any]) -> tuple[float, float]:
    """The lowest and highest value that a whole 2 x 2 block reaches."""
    block, rows = np.ones((2, 2), np.uint8), max(_BAND_PIXELS // plane.shape[1], 2)
    lows, highs = [], []
    for top in range(0, max(len(plane) - 1, 1), rows - 1):
        band = np.ascontiguousarray(plane[top : top + rows])
        inner = tuple(slice(1 if side > 1 else 0, None) for side in band.shape)
        lows.append(cv2.dilate(band, block)[inner].min())
        highs.append(cv2.erode(band, block)[inner].max())
    return float(min(lows)), float(max(highs))

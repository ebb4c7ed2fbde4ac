"""Filling holes and removing specks."""

import cv2
import numpy as np
from numpy.typing import NDArray

Bits = NDArray[np.bool_]


def holes_of(bits: Bits, most: int) -> Bits:
    """The enclosed gaps of at most this many pixels."""
    _, numbers, stats, _ = cv2.connectedComponentsWithStats((~bits).view(np.uint8), connectivity=4)
    left, top, width, height, area = stats.T
    enclosed = (left > 0) & (top > 0) & (left + width < bits.shape[1]) & (top + height < bits.shape[0])
    return _chosen(numbers, enclosed & (area <= most))


def specks_of(bits: Bits, least: int) -> Bits:
    """The connected regions of fewer pixels than this."""
    _, numbers, stats, _ = cv2.connectedComponentsWithStats(np.ascontiguousarray(bits).view(np.uint8))
    return _chosen(numbers, stats[:, cv2.CC_STAT_AREA] < least)


def _chosen(numbers: NDArray[np.int32], wanted: Bits) -> Bits:
    wanted[0] = False  # all that is not of the kind sought
    return wanted[numbers]

"""The figures of labelling tools as polygons and masks, and whole masks as one polygon."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from ppsuite.geometry.masks import Patch

Polygon = NDArray[np.float64]


def ellipse(x: float, y: float, x_radius: float, y_radius: float, radians: float = 0) -> Polygon:
    """A polygon within a fifth of a pixel of the ellipse, with a corner at the end of each axis."""
    quarter = int(np.clip(np.ceil(1.25 * np.sqrt(max(abs(x_radius), abs(y_radius)))), 4, 90))
    angles = np.linspace(0, 2 * np.pi, 4 * quarter, endpoint=False)
    return turn(np.column_stack([x_radius * np.cos(angles), y_radius * np.sin(angles)]), radians) + np.array([x, y])


def turn(points: Polygon, radians: float) -> Polygon:
    """The points turned about the origin, clockwise on the screen."""
    cos, sin = np.cos(radians), np.sin(radians)
    return points @ np.array([[cos, sin], [-sin, cos]])


def corners_of(box: Sequence[float] | Polygon) -> Polygon:
    """The four corners of an xyxy box, clockwise from the top left."""
    return np.asarray(box, np.float64)[[[0, 1], [2, 1], [2, 3], [0, 3]]]


def stroke(points: Polygon, radius: float) -> list[Polygon]:
    """Polygons that together cover a line through the points, with square ends and round joints."""
    steps = np.diff(points, axis=0)
    pieces = [ellipse(x, y, radius, radius) for x, y in (points[1:-1] if steps.any() else points[:1])]
    for start, step in zip(points, steps, strict=False):
        if length := np.hypot(*step):
            across = np.array([-step[1], step[0]]) * radius / length
            pieces.append(start + np.array([across, step + across, step - across, -across]))
    return pieces


def cut_to_picture(polygon: Polygon, width: float, height: float) -> Polygon:
    """The part of a polygon inside the picture. Corners just outside are moved in, which keeps their number."""
    if np.abs(polygon - polygon.clip(0, (width, height))).max() > 2:
        for axis, sign, edge in ((0, 1, 0), (0, -1, width), (1, 1, 0), (1, -1, height)):
            depths = sign * (polygon[:, axis] - edge)
            kept = []
            for i, j in enumerate(np.roll(np.arange(len(polygon)), -1)):
                if depths[i] >= 0:
                    kept.append(polygon[i])
                if depths[i] * depths[j] < 0:
                    kept.append(polygon[i] + (polygon[j] - polygon[i]) * depths[i] / (depths[i] - depths[j]))
            polygon = np.array(kept) if len(kept) > 2 else polygon
    return polygon.clip(0, (width, height))


def join(rings: Sequence[Polygon]) -> Polygon:
    """One polygon that visits every ring along a bridge of no width. A ring inside another is a hole."""
    joined, *others = sorted(rings, key=len, reverse=True)
    for ring in others:
        near = int(np.abs(joined - ring[0]).sum(axis=1).argmin())
        joined = np.concatenate([joined[: near + 1], ring, ring[:1], joined[near:]])
    return joined


def rings_of(patch: Patch) -> list[Polygon]:
    """The edges of all pieces and holes, along pixel borders."""
    doubled = patch.bits.repeat(2, axis=0).repeat(2, axis=1).view(np.uint8)
    contours, _ = cv2.findContours(doubled, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    rings = ((contour[:, 0] + 1) // 2 + np.array([patch.x, patch.y], np.float64) for contour in contours)
    return [ring[(ring != np.roll(ring, 1, axis=0)).any(axis=1)] for ring in rings]


def unite(patches: Sequence[Patch]) -> Patch:
    """The pixels of any of the patches."""
    filled = [patch for patch in patches if patch.bits.size] or patches[:1]
    boxes = np.array([patch.box for patch in filled])
    (left, top), (right, bottom) = boxes[:, :2].min(axis=0).tolist(), boxes[:, 2:].max(axis=0).tolist()
    bits = np.zeros((bottom - top, right - left), bool)
    for patch in filled:
        bits[Patch(patch.x - left, patch.y - top, patch.bits).window] |= patch.bits
    return Patch(left, top, bits)

"""Ink with its words' outlines, and the changes of shape that keep the two together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]


@dataclass(eq=False)
class Layer:
    """Some text on an endless plane."""

    mask: NDArray[np.uint8]  #: how much ink covers each pixel
    x: int  #: of the mask's top-left corner
    y: int
    polygons: list[Points]  #: one a word: along the top from the first letter, then back along the bottom
    texts: list[str]

    @property
    def width(self) -> int:
        return self.mask.shape[1]

    @property
    def height(self) -> int:
        return self.mask.shape[0]

    def moved(self, dx: float, dy: float) -> "Layer":
        """Shifted by the nearest whole pixels."""
        dx, dy = round(dx), round(dy)
        step = np.array((dx, dy), np.float64)
        return Layer(self.mask, self.x + dx, self.y + dy, [polygon + step for polygon in self.polygons], self.texts)

    def centred(self) -> "Layer":
        return self.moved(-self.x - self.width / 2, -self.y - self.height / 2)

    def bolder(self) -> "Layer":
        """Strokes a pixel thicker on each side."""
        grow = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
        return Layer(cv2.dilate(self.mask, None), self.x, self.y, [box + grow for box in self.polygons], self.texts)

    def scaled(self, factor: float, stretch: float = 1) -> "Layer":
        """`factor` times as large, and `stretch` times as wide again."""
        size = max(1, round(self.width * factor * stretch)), max(1, round(self.height * factor))
        mask = cv2.resize(self.mask, size, interpolation=cv2.INTER_AREA if factor < 0.75 else cv2.INTER_LINEAR)
        if factor > 1.3:  # enlarging softens the edges; steepen them again
            mask = cv2.addWeighted(mask, factor * 0.8, mask, 0, 110 * (1 - factor * 0.8))
        x, y = round(self.x * factor * stretch), round(self.y * factor)
        scale = np.array((size[0] / self.width, size[1] / self.height))
        shift = (x, y) - scale * (self.x, self.y)
        return Layer(mask, x, y, [polygon * scale + shift for polygon in self.polygons], self.texts)

    def bent(self, radius: float) -> "Layer":
        """Straight text wrapped on the circle through (0, 0) around (0, radius): an arch if that is positive."""
        polygons = [_on_circle(_subdivided(box, radius), radius) for box in self.polygons]
        rim = _on_circle(_subdivided(rectangle(self.x, self.y, self.width, self.height), radius), radius)
        x, y, width, height = bounds(rim)
        sign = math.copysign(1, radius)
        across, down = np.empty((2, height, width), np.float32)
        across[:] = sign * (np.arange(width, dtype=np.float32) + (x + 0.5))
        down[:] = sign * (np.arange(height, dtype=np.float32)[:, None] + (y + 0.5 - radius))
        distance, angle = cv2.cartToPolar(down, across)
        columns, rows = (math.pi - angle) * radius, radius - sign * distance
        mask = cv2.remap(self.mask, columns - (self.x + 0.5), rows - (self.y + 0.5), cv2.INTER_LINEAR)
        return Layer(mask, x, y, polygons, self.texts)

    def seen(self, view: Points, x: int, y: int, width: int, height: int) -> NDArray[np.uint8]:
        """The ink in a window of the plane, after the homography `view`."""
        matrix = zoom(1, -x - 0.5, -y - 0.5) @ view @ zoom(1, self.x + 0.5, self.y + 0.5)  # OpenCV counts from centres
        return cv2.warpPerspective(self.mask, matrix, (width, height))


def merged(layers: Sequence[Layer]) -> Layer:
    """All the layers as one, each where it lies."""
    x, y = min(layer.x for layer in layers), min(layer.y for layer in layers)
    width = max(layer.x + layer.width for layer in layers) - x
    mask = np.zeros((max(layer.y + layer.height for layer in layers) - y, width), np.uint8)
    for layer in layers:
        view = mask[layer.y - y :, layer.x - x :][: layer.height, : layer.width]
        np.maximum(view, layer.mask, out=view)
    return Layer(mask, x, y, [p for layer in layers for p in layer.polygons], [t for one in layers for t in one.texts])


def rectangle(x: float, y: float, width: float, height: float) -> Points:
    return np.array([(x, y), (x + width, y), (x + width, y + height), (x, y + height)], np.float64)


def bounds(points: Points) -> tuple[int, int, int, int]:
    """The x, y, width and height of the whole pixels that hold the points."""
    return cv2.boundingRect(points.astype(np.float32))


def projected(points: Points, view: Points) -> Points:
    return cv2.perspectiveTransform(points[None], view)[0]


def zoom(scale: float, dx: float, dy: float) -> Points:
    """The homography that scales about (0, 0), then shifts."""
    return np.array((scale, 0, dx, 0, scale, dy, 0, 0, 1), np.float64).reshape(3, 3)


def viewpoint(dice: Random, reach: float, turn: float, slant: float, depth: float) -> Points:
    """A homography about (0, 0) that turns by `turn` radians, with random shear and foreshortening.

    Within `reach` of the origin, shear is at most `slant`, and sizes change by about `depth` at most.
    """
    cos, sin, shear = math.cos(turn), math.sin(turn), dice.triangular(-slant, slant)
    tilt = [dice.uniform(-depth, depth) / reach, dice.uniform(-depth, depth) / reach / 2, 1]
    return np.array([[cos, cos * shear - sin, 0], [sin, sin * shear + cos, 0], tilt])


def _subdivided(box: Points, radius: float) -> Points:
    """An upright box with enough points on its top and bottom to follow a circle within about half a pixel."""
    (left, top), (right, bottom) = box[0], box[2]
    count = 2 + int((right - left) / math.sqrt(4 * abs(radius)))
    along = left + np.arange(count) * ((right - left) / (count - 1))
    points = np.empty((2 * count, 2))
    points[:count, 0], points[count:, 0], points[:count, 1], points[count:, 1] = along, along[::-1], top, bottom
    return points


def _on_circle(points: Points, radius: float) -> Points:
    angle, distance = points[:, 0] / radius, radius - points[:, 1]
    return np.stack([distance * np.sin(angle), radius - distance * np.cos(angle)], axis=1)

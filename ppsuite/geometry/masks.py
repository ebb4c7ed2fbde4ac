"""The mask of one object, kept only as large as its box."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Patch:
    """Boolean `bits` whose top-left pixel stands at column `x` and row `y` of the picture."""

    x: int
    y: int
    bits: NDArray[np.bool_]

    @classmethod
    def from_array(cls, mask: NDArray[Any], x: int = 0, y: int = 0) -> "Patch":
        """The non-zero pixels of `mask`, which itself starts at (x, y)."""
        bits = np.ascontiguousarray(mask != 0)
        left, top, width, height = cv2.boundingRect(bits.view(np.uint8)) if bits.size else (0, 0, 0, 0)
        return cls(x + left, y + top, bits[top : top + height, left : left + width].copy())

    @classmethod
    def from_polygons(cls, polygons: Sequence[NDArray[Any]], width: int, height: int) -> "Patch":
        """The pixels of a picture whose centres lie inside any of the polygons."""
        points = np.concatenate(polygons)
        left, top = np.clip(np.floor(points.min(axis=0)), 0, (width, height)).astype(int)
        right, bottom = np.clip(np.ceil(points.max(axis=0)), 0, (width, height)).astype(int)
        bits = np.zeros((bottom - top, right - left), bool)
        for polygon in polygons:
            bits |= _inside(polygon - (left, top), *bits.shape)
        return cls.from_array(bits, int(left), int(top))

    @classmethod
    def later(cls, draw: Callable[[], "Patch"]) -> "Patch":
        """A patch that takes no memory until it is first used. `draw` must be picklable."""
        patch = object.__new__(cls)
        vars(patch)["_draw"] = draw
        return patch

    if not TYPE_CHECKING:  # which would then accept any attribute

        def __getattr__(self, name):
            if name not in ("x", "y", "bits"):
                raise AttributeError(name)
            vars(self).update(vars(self._draw()))
            return vars(self)[name]

    @property
    def box(self) -> tuple[int, int, int, int]:
        return self.x, self.y, self.x + self.bits.shape[1], self.y + self.bits.shape[0]

    @property
    def window(self) -> tuple[slice, slice]:
        """The rows and columns of the picture that the patch covers."""
        left, top, right, bottom = self.box
        return slice(top, bottom), slice(left, right)

    @property
    def area(self) -> int:
        return int(np.count_nonzero(self.bits))

    def outline(self) -> NDArray[np.float64]:
        """The outer edge of the largest piece, along pixel borders, so that filling it gives the piece back."""
        doubled = self.bits.repeat(2, axis=0).repeat(2, axis=1).view(np.uint8)
        contours, _ = cv2.findContours(doubled, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        corners = (max(contours, key=cv2.contourArea)[:, 0] + 1) // 2
        corners = corners[(corners != np.roll(corners, 1, axis=0)).any(axis=1)]
        return corners + np.array([self.x, self.y], np.float64)


def _inside(polygon: NDArray[Any], height: int, width: int) -> NDArray[np.bool_]:
    """Even-odd filling by pixel centres. OpenCV also fills every pixel that an edge touches, which fattens shapes."""
    start, end = polygon, np.roll(polygon, -1, axis=0)
    centres = np.arange(height)[:, None] + 0.5
    rows, edges = np.nonzero((start[:, 1] <= centres) != (end[:, 1] <= centres))
    (x0, y0), (x1, y1) = start[edges].T, end[edges].T
    crossings = x0 + (rows + 0.5 - y0) * (x1 - x0) / (y1 - y0)
    flips = np.zeros((height, width + 1), np.uint8)
    np.bitwise_xor.at(flips, (rows, np.clip(np.ceil(crossings - 0.5), 0, width).astype(int)), 1)
    return np.bitwise_xor.accumulate(flips[:, :width], axis=1).astype(bool)


def paint(patches: Sequence[Patch], width: int, height: int) -> NDArray[np.int32]:
    """An instance map: 0 is background and i + 1 is patch i. Later patches cover earlier ones."""
    ids = np.zeros((height, width), np.int32)
    for number, patch in enumerate(patches, 1):
        ids[patch.window][patch.bits] = number
    return ids

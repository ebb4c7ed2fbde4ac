"""Curved, slanted or turned text as a straight, level strip."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ppsuite._native import strips

MAX_HEIGHT = 2048
MAX_WIDTH = 16384


@dataclass(frozen=True, eq=False)
class Ribbon:
    """The band that text fills: N x 2 x 2 `rungs` in reading order, each a top and a bottom point."""

    rungs: NDArray[np.float64]

    @classmethod
    def of(cls, polygon: ArrayLike, ordered: bool = False) -> "Ribbon":
        """The ribbon of any outline. It reads from left to right, downwards if vertical, clockwise round a ring.

        With `ordered`, points that run along the top of the text and back along its foot set the direction instead.
        """
        return cls(strips.fit(polygon, ordered))

    @property
    def size(self) -> tuple[float, float]:
        """The length along its middle, and its mean thickness."""
        return strips.size(self.rungs)

    def turned(self, quarters: int) -> "Ribbon":
        """The same band, read after so many clockwise quarter turns."""
        return Ribbon(strips.turn(self.rungs, quarters))

    def cut(self, image: NDArray[Any], height: int | None = None, margin: float = 0.0) -> NDArray[np.uint8]:
        """Its pixels in an 8-bit grey or colour picture. `margin` is added all round, as a share of its thickness."""
        if image.dtype != np.uint8 or image.ndim not in (2, 3):
            raise ValueError(
                f"A picture is a height x width [x channels] array of uint8, not {image.dtype}{image.shape}."
            )
        if height is not None and not 0 < height <= MAX_HEIGHT:
            raise ValueError(f"A strip is 1 to {MAX_HEIGHT} pixels high, not {height}.")
        thickness = self.size[1]
        height = height or round(min(thickness * (1 + 2 * margin), MAX_HEIGHT))
        strip = strips.cut(
            np.ascontiguousarray(np.atleast_3d(image)), self.rungs, margin * thickness, height, MAX_WIDTH
        )
        return strip if image.ndim == 3 else strip[..., 0]


def straighten(
    image: NDArray[Any], polygon: ArrayLike, height: int | None = None, margin: float = 0.0, ordered: bool = False
) -> NDArray[np.uint8]:
    """The text inside a polygon as a level strip, `height` high or at its own size. See `Ribbon` for the rest.

    >>> straighten(photo, [[10, 20], [110, 20], [110, 45], [10, 45]], height=32).shape
    (32, 128, 3)
    """
    return Ribbon.of(polygon, ordered).cut(image, height, margin)

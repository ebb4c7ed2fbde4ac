"""The ways of looking at a picture in test-time augmentation."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsuite.augment.affine import Matrix, linear_map, placed


@dataclass(frozen=True)
class View:
    """Mirror left to right, turn clockwise by quarters, then scale."""

    flip: bool = False
    turns: int = 0
    scale: float = 1.0

    def turned(self, image: NDArray[Any]) -> NDArray[Any]:
        return np.rot90(image[:, ::-1] if self.flip else image, -self.turns)

    def matrix(self, size: tuple[int, int]) -> Matrix:
        """From the pixels of a picture of `size` to those of `turned`."""
        linear = linear_map(-1 if self.flip else 1, 1, 90 * self.turns).round()
        return placed(linear, np.divide(size, 2), np.abs(linear) @ size / 2)


#: For what has a reading direction.
SCALED = (View(), View(scale=0.8), View(scale=1.25))
#: For scenes with an up and a down.
MIRRORED = (View(), View(True), View(scale=0.8), View(True, scale=1.25))
#: For what is seen from above, by microscope or satellite.
TURNED = (
    *(View(flip, turns) for flip in (False, True) for turns in range(4)),
    View(scale=0.8),
    View(True, 1, scale=1.25),
)

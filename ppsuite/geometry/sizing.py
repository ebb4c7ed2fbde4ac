"""The size at which a picture enters a network, and the way back."""

from dataclasses import dataclass
from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import NonNegativeInt, PositiveInt

from ppsuite._native import size_policy
from ppsuite.settings import Settings


@dataclass(frozen=True)
class Frame:
    """Three sizes of one picture, each as (width, height). Padding is on the right and at the bottom."""

    original: tuple[int, int]
    resized: tuple[int, int]
    padded: tuple[int, int]

    @property
    def scale(self) -> tuple[float, float]:
        """Original pixels to one input pixel, along x and y."""
        return self.original[0] / self.resized[0], self.original[1] / self.resized[1]


class SizePolicy(Settings):
    """Bring one `side` to `size`, keeping the shape; then reach a `multiple` by stretching or padding."""

    side: Literal["short", "long", "height", "none"] = "none"
    size: PositiveInt = 640
    shrink: bool = True
    enlarge: bool = True
    max_side: NonNegativeInt = 0  #: 0 is no limit. With side="height" it squeezes the width alone.
    multiple: PositiveInt = 32
    pad: bool = False
    min_width: NonNegativeInt = 0

    def frame(self, width: int, height: int) -> Frame:
        """The sizes for a picture.

        >>> SizePolicy(side="short", size=640).frame(1280, 720).resized
        (1152, 640)
        """
        sizes = size_policy.plan(width, height, **self.__dict__)
        return Frame((width, height), sizes[:2], sizes[2:])


def resize(image: NDArray[Any], size: tuple[int, int]) -> NDArray[Any]:
    """Bilinear resizing to (width, height). Halving first keeps a large reduction from skipping pixels."""
    if image.shape[2] > 4:  # OpenCV's averaging takes four channels at most
        return np.dstack([resize(image[..., i : i + 4], size) for i in range(0, image.shape[2], 4)])
    while image.shape[1] > 2 * size[0] and image.shape[0] > 2 * size[1]:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2), interpolation=cv2.INTER_LINEAR)
    if image.shape[1::-1] != size:
        image = cv2.resize(image, size, interpolation=cv2.INTER_LINEAR)
    return image if image.ndim == 3 else image[..., None]

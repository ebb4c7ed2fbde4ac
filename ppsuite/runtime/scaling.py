"""How pixel values become a network's input."""

from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveFloat, PositiveInt

from ppsuite.errors import ImageError
from ppsuite.images import to_rgb8
from ppsuite.settings import Settings

#: A gain and a bias for each channel.
Levels = tuple[NDArray[np.float32], NDArray[np.float32]]


class Scaling(Settings):
    """Values are brought to a unit range by `mode`; then each channel becomes (value - mean) / std."""

    colour: Literal["rgb", "bgr", "grey", "bands"] = "rgb"  #: "bands" keeps the file's own channels and depth
    channels: PositiveInt = 3
    mode: Literal["fixed", "standard"] = "fixed"  #: divide by `white`; or by the picture's own mean and spread
    white: PositiveFloat = 255.0
    mean: tuple[float, ...] = (0.485, 0.456, 0.406)  #: one for each channel, or one for all
    std: tuple[PositiveFloat, ...] = (0.229, 0.224, 0.225)

    def conform(self, image: NDArray[Any]) -> NDArray[Any]:
        """The picture with the channels that the network takes."""
        if self.colour == "bands":
            if image.shape[2] != self.channels:
                raise ImageError(f"The model takes {self.channels} bands, and the image has {image.shape[2]}.")
            return image
        if self.colour == "grey" and image.shape[2] == 1 and image.dtype == np.uint8:
            return image
        rgb = to_rgb8(image)
        if self.colour == "grey":
            return cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)[..., None]
        return cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR) if self.colour == "bgr" else rgb

    def levels(self, image: NDArray[Any]) -> Levels:
        """The levels for a whole conformed picture. Its tiles and crops share them."""
        low, span = 0.0, self.white
        if self.mode == "standard":
            low, span = float(image.mean()), float(image.std()) + self.white / 100  # a blank picture stays blank
        std = np.broadcast_to(self.std, self.channels)
        return (1 / (span * std)).astype(np.float32), (-(low / span + np.array(self.mean)) / std).astype(np.float32)


def to_planes(image: NDArray[Any], levels: Levels, size: tuple[int, int] | None = None) -> NDArray[np.float32]:
    """Channels x height x width input values, padded with zeros to `size` (width, height)."""
    height, width, channels = image.shape
    planes = np.zeros((channels, *(size or (width, height))[::-1]), np.float32)
    for plane, values, gain, bias in zip(planes[:, :height, :width], cv2.split(image), *levels, strict=True):
        np.multiply(values, gain, out=plane)
        plane += bias
    return planes

"""How pixel values become a network's input."""

from typing import Annotated, Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveFloat, PositiveInt

from ppsuite.errors import ImageError
from ppsuite.images import to_rgb8
from ppsuite.runtime.percentiles import middle_and_span
from ppsuite.settings import Settings

#: A gain and a bias for each channel.
Levels = tuple[NDArray[np.float32], NDArray[np.float32]]
Percent = Annotated[float, Field(ge=0, le=100)]


class Scaling(Settings):
    """Values are brought to a unit range by `mode`; then each channel becomes (value - mean) / std."""

    colour: Literal["rgb", "bgr", "grey", "bands"] = "rgb"  #: "bands" keeps the file's own channels and depth
    channels: PositiveInt = 3
    #: Divide by `white`; take the picture's own mean and spread; or its median, and the span between `percentiles`.
    mode: Literal["fixed", "standard", "percentile"] = "fixed"
    white: PositiveFloat = 255.0
    percentiles: tuple[Percent, Percent] = (1.0, 99.8)
    mean: tuple[float, ...] = (0.485, 0.456, 0.406)  #: one for each channel, or one for all
    std: tuple[PositiveFloat, ...] = (0.229, 0.224, 0.225)

    def conform(self, image: NDArray[Any]) -> NDArray[Any]:
        """The picture with the channels that the network takes."""
        if self.colour == "bands":
            if image.shape[2] != self.channels:
                raise ImageError(f"The model takes {self.channels} bands, and the image has {image.shape[2]}.")
            return _finite(image)
        if self.colour == "rgb" and self.mode == "percentile":
            return _deep_rgb(image)
        if self.colour == "grey" and image.shape[2] == 1 and image.dtype == np.uint8:
            return image
        rgb = to_rgb8(image)
        if self.colour == "grey":
            return cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)[..., None]
        return cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR) if self.colour == "bgr" else rgb

    def levels(self, image: NDArray[Any]) -> Levels:
        """The levels for a whole conformed picture. Its tiles and crops share them."""
        low: Any = 0.0
        span: Any = self.white
        if self.mode == "percentile":
            distinct = image.shape[2] if image.strides[2] else 1  # a grey picture repeats one plane
            low, span = np.array([middle_and_span(image[..., i], self.percentiles) for i in range(distinct)]).T
            span = span if self.colour == "bands" else span.max()  # colours keep their proportions
        if self.mode == "standard":
            low, spread = (value.item() for value in cv2.meanStdDev(image.reshape(len(image), -1)))
            span = spread + self.white / 100  # a blank picture stays blank
        std = np.broadcast_to(self.std, self.channels)
        return (1 / (span * std)).astype(np.float32), (-(low / span + np.array(self.mean)) / std).astype(np.float32)


def without_alpha(image: NDArray[Any]) -> NDArray[Any]:
    """A TIFF's last band is dropped if it only says that a grey or RGB picture is opaque."""
    opaque = {np.dtype(np.uint8): 0xFF, np.dtype(np.uint16): 0xFFFF}.get(image.dtype)
    return image[..., :-1] if image.shape[2] in (2, 4) and image[..., -1].min() == opaque else image


def _deep_rgb(image: NDArray[Any]) -> NDArray[Any]:
    """Three channels at the picture's own depth. Those of a grey picture share their memory."""
    image = _finite(without_alpha(image))
    if image.shape[2] not in (1, 3):
        raise ImageError(f"The model takes grey or RGB pictures, and the image has {image.shape[2]} bands.")
    return np.broadcast_to(image, (*image.shape[:2], 3))


def _finite(image: NDArray[Any]) -> NDArray[Any]:
    """Pixels with no data take their band's median."""
    if image.dtype.kind != "f" or np.isfinite(image).all():
        return image
    image = image.copy()
    for band in np.moveaxis(image, 2, 0):
        known = np.isfinite(band)
        band[~known] = np.median(band[known]) if known.any() else 0
    return image


def to_planes(image: NDArray[Any], levels: Levels, size: tuple[int, int] | None = None) -> NDArray[np.float32]:
    """Channels x height x width input values, padded with zeros to `size` (width, height)."""
    height, width, channels = image.shape
    planes = np.zeros((channels, *(size or (width, height))[::-1]), np.float32)
    for plane, values, gain, bias in zip(planes[:, :height, :width], cv2.split(image), *levels, strict=True):
        np.multiply(values, gain, out=plane)
        plane += bias
    return planes

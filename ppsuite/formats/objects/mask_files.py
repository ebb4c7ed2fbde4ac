"""One mask file, read as the numbers that it holds and written as a palette PNG."""

import base64
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ppsuite.errors import ImageError, UserError
from ppsuite.formats.reading import File
from ppsuite.geometry.masks import Patch
from ppsuite.images import MAX_PIXELS, read_image, write_image

#: Colours are read as COLOUR + 0xRRGGBB, which no grey, index or object number reaches. Black is 0.
COLOUR = 1 << 24
#: Pascal VOC's colours: the bits of an index are dealt to red, green and blue, from their highest bit down.
PALETTE = np.array(
    [[sum((i >> 3 * k + band & 1) << 7 - k for k in range(3)) for band in range(3)] for i in range(256)], np.uint8
)


def read_values(source: File | bytes) -> NDArray[Any]:
    """Height x width whole numbers: palette indices, greys, object numbers or colours."""
    data = source if isinstance(source, bytes) else source.data()
    name = "the mask" if isinstance(source, bytes) else str(source)
    try:
        with Image.open(io.BytesIO(data), formats=("PNG", "BMP", "GIF", "TIFF")) as picture:
            if picture.width * picture.height <= MAX_PIXELS and picture.mode in ("P", "L", "1", "LA", "RGBA"):
                grey = (picture.format, picture.mode) == ("PNG", "L")  # which OpenCV decodes twice as fast
                pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED) if grey else None
                return _plain(np.asarray(picture) if pixels is None else pixels, picture.mode, name)
    except (OSError, ValueError, SyntaxError):
        pass  # `read_image` reads other kinds of file, and says what is wrong with a damaged one
    try:
        return _plain(read_image(data, as_stored=True), "", name)
    except ImageError as error:
        raise ImageError(str(error).replace("the image", name, 1)) from None


def _plain(pixels: NDArray[Any], mode: str, name: str) -> NDArray[Any]:
    if pixels.ndim == 2:
        return pixels.astype(np.uint8, copy=False)
    if mode.endswith("A"):  # what is transparent is background, and a drawing in black is only in the alpha
        colour, shown = pixels[..., :-1], pixels[..., -1:] > 127
        pixels = colour if shown.all() else colour * shown if (colour * shown).any() else shown * np.uint8(255)
    if (pixels == pixels[..., :1]).all():
        grey = pixels[..., 0]
        if grey.dtype.kind == "f" and not (np.isfinite(grey).all() and not (grey % 1).any()):
            raise UserError(f"{name}: a mask holds whole numbers, and this one holds fractions. Threshold it first.")
        return np.ascontiguousarray(grey, np.int32 if grey.dtype.kind == "f" else None)
    if pixels.shape[2] != 3 or pixels.dtype != np.uint8:
        raise UserError(f"{name}: a mask has one band or is 8-bit RGB. Give overlapping classes a folder each.")
    packed = pixels.astype(np.int32) @ np.array([1 << 16, 1 << 8, 1], np.int32)
    return np.where(packed % 0x010101 == 0, packed & 255, packed + COLOUR)


def colour_value(red: int, green: int, blue: int) -> int:
    """What `read_values` gives for a colour. A grey is its level, as it is in a file with no colour."""
    return red if red == green == blue else COLOUR + (red << 16 | green << 8 | blue)


def value_name(value: int) -> str:
    return f"#{value - COLOUR:06x}" if value >= COLOUR else str(value)


def objects_in(numbers: NDArray[Any], void: Sequence[int] = ()) -> list[Patch]:
    """The objects of a map in which each has a number or colour of its own, and 0 is background."""
    from scipy.ndimage import find_objects

    if numbers.min() < 0 or numbers.max() > 0xFFFF:
        numbers = np.searchsorted(np.unique(np.append(numbers.clip(0), 0)), numbers.clip(0))
    return [
        Patch(window[1].start, window[0].start, numbers[window] == number)
        for number, window in enumerate(find_objects(numbers), 1)
        if window and number not in void
    ]


def write_indices(path: Path, indices: NDArray[Any]) -> None:
    """Save a map as a PNG of palette indices, in Pascal VOC's colours, or of 16-bit numbers."""
    picture = Image.fromarray(indices if indices.dtype == np.uint16 else indices.astype(np.uint8, copy=False))
    if picture.mode == "L":
        picture.putpalette(PALETTE.tobytes())
    write_image(path, picture)


def base64_png(bits: NDArray[np.bool_]) -> str:
    return base64.b64encode(cv2.imencode(".png", np.ascontiguousarray(bits).view(np.uint8))[1].tobytes()).decode()

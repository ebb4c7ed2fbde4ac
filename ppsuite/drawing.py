"""Overlays of labels and predictions."""

import colorsys
import math
import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from ppsuite.geometry.sizing import resize
from ppsuite.images import to_rgb8
from ppsuite.records import IGNORE_INDEX, Instances, Sample

Colour = tuple[int, int, int]

_IGNORED: Colour = (150, 150, 150)
_TINT = 0.4
_MOST_CAPTIONS = 400
_FEW_MASKS = 10
_SHEET_WIDTH = 1600


def colour_of(number: int) -> Colour:
    """Bright colours, each far from those of nearby numbers."""
    red, green, blue = colorsys.hsv_to_rgb((0.33 + number * 0.618034) % 1, 0.85 - 0.2 * (number % 2), 1.0)
    return round(255 * red), round(255 * green), round(255 * blue)


def draw(sample: Sample, semantic_classes: Sequence[str] = (), colour: Colour | None = None) -> Image.Image:
    """The sample's picture with its labels. Boxes take their class's colour; outlines and masks one each."""
    pixels = sample.pixels()
    canvas = to_rgb8(pixels if pixels.shape[2] <= 3 else pixels[..., :3]).copy()
    instances, semantic = sample.instances, sample.semantic_map()
    if semantic is not None and (instances is None or instances.masks is None):
        _tint_classes(canvas, semantic, semantic_classes)
    if instances is None:
        return Image.fromarray(canvas) if sample.text is None else _with_text_below(canvas, sample.text)
    colours = [colour or own for own in _colours(instances)]
    _draw_shapes(canvas, instances, colours)
    picture = Image.fromarray(canvas)
    _draw_captions(picture, instances, colours)
    return picture


def tint(canvas: NDArray[np.uint8], strength: NDArray[Any], colour: Colour) -> None:
    """Colour an RGB canvas in place, where a map of the same size is true or near 1."""
    alpha = np.asarray(strength, np.float32)[..., None] * _TINT
    canvas[...] = canvas * (1 - alpha) + alpha * np.array(colour, np.float32)


def contact_sheet(pictures: Sequence[NDArray[np.uint8]]) -> NDArray[np.uint8]:
    """RGB pictures in a grid."""
    aspect = float(np.clip(np.median([picture.shape[1] / picture.shape[0] for picture in pictures]), 0.25, 8))
    columns = min(max(round(math.sqrt(1.4 * len(pictures) / aspect)), 1), len(pictures))
    width = min(_SHEET_WIDTH // columns, 2 * max(picture.shape[1] for picture in pictures) + 4)
    height = round(width / aspect) + 4
    sheet = np.full((math.ceil(len(pictures) / columns) * height, columns * width, 3), 32, np.uint8)
    for number, picture in enumerate(pictures):
        scale = min((width - 4) / picture.shape[1], (height - 4) / picture.shape[0])
        cell = resize(picture, (max(int(picture.shape[1] * scale), 1), max(int(picture.shape[0] * scale), 1)))
        top, left = number // columns * height + 2, number % columns * width + 2
        sheet[top : top + cell.shape[0], left : left + cell.shape[1]] = cell
    return sheet


def _colours(instances: Instances) -> list[Colour]:
    by_class = instances.polygons is None and instances.masks is None
    return [
        _IGNORED if ignored else colour_of(zlib.crc32(label.encode()) % 997 if by_class else number)
        for number, (label, ignored) in enumerate(zip(instances.labels, instances.ignore, strict=True))
    ]


def _tint_classes(canvas: NDArray[np.uint8], semantic: NDArray[Any], names: Sequence[str]) -> None:
    rows = max(2**22 // canvas.shape[1], 1)  # in bands, so that a huge picture needs little more memory
    palette = np.array([colour_of(number) for number in range(256)], np.uint8)
    plain = [IGNORE_INDEX, 0] if not names or names[0].strip("_").lower() == "background" else [IGNORE_INDEX]
    for top in range(0, len(canvas), rows):
        band, classes = canvas[top : top + rows], semantic[top : top + rows]
        if classes.ndim == 3:
            for number in range(classes.shape[2]):
                tint(band, classes[..., number], colour_of(number))
        else:
            blend = cv2.addWeighted(band, 1 - _TINT, palette[classes.astype(np.uint8)], _TINT, 0)
            np.copyto(band, blend, where=~np.isin(classes, plain)[..., None])


def _draw_shapes(canvas: NDArray[np.uint8], instances: Instances, colours: Sequence[Colour]) -> None:
    thickness = min(max(round(min(canvas.shape[:2]) / 400), 1), 3)
    for number, (outline, colour) in enumerate(zip(instances.outlines(), colours, strict=True)):
        mask = None if instances.masks is None else instances.masks[number]
        if mask is not None:
            window = canvas[mask.window]
            tint(window, mask.bits[: window.shape[0], : window.shape[1]], colour)
            cv2.rectangle(canvas, mask.box[:2], (mask.box[2] - 1, mask.box[3] - 1), colour, 1)
        points = np.round(np.clip(outline - 0.5, -1e6, 1e6) * 16).astype(np.int32)
        cv2.polylines(canvas, [points], True, colour, 1 if mask is not None else thickness, cv2.LINE_AA, shift=4)


def _caption(instances: Instances, number: int, crowded: bool) -> str:
    if instances.texts is not None and instances.texts[number]:
        return " ".join(instances.texts[number].split())[:80]
    label = instances.labels[number]
    if instances.scores is None:
        return label
    return f"{'' if label == 'text' or crowded else label} {instances.scores[number]:.2f}".strip()


def _draw_captions(picture: Image.Image, instances: Instances, colours: Sequence[Colour]) -> None:
    pen, largest = ImageDraw.Draw(picture), max(min(picture.size) / 40, 11)
    # Among many masks of one class, its name would only hide them.
    crowded = instances.masks is not None and len(instances) > _FEW_MASKS and len(set(instances.labels)) == 1
    for number in range(len(instances) if instances.texts is not None else min(len(instances), _MOST_CAPTIONS)):
        left, top, right, bottom = instances.boxes[number]
        caption = _caption(instances, number, crowded)
        font = _font(caption, round(min(max(0.5 * min(bottom - top, right - left), 8), largest)))
        _, _, width, height = pen.textbbox((0, 0), caption, font)
        if instances.polygons is not None and instances.polygons[number] is not None:
            polygon = instances.polygons[number]
            left, top = polygon[np.argmin(polygon[:, 0] / 2 + polygon[:, 1])]
        left, top = max(min(left, picture.width - width - 2), 0), max(top - height - 1, 0)
        pen.rectangle((left, top, left + width + 2, top + height + 1), colours[number])
        pen.text((left + 1, top), caption, "black", font)


def _with_text_below(canvas: NDArray[np.uint8], text: str) -> Image.Image:
    font, (height, width) = _font(text, 18), canvas.shape[:2]
    picture = Image.new("RGB", (max(width, math.ceil(font.getlength(text)) + 4), height + 26), "white")
    picture.paste(Image.fromarray(canvas))
    ImageDraw.Draw(picture).text((2, height + 1), text, "black", font)
    return picture


def _font(text: str, size: int) -> Any:
    """Pillow's own font for ASCII; for other scripts, an installed font that has every character."""
    if text.isascii():
        return _sized(None, size)
    from ppsuite.synth.fonts import font_for

    return _sized(font_for(text), size)


@lru_cache(maxsize=64)
def _sized(file: Any, size: int) -> Any:
    return ImageFont.load_default(size) if file is None else ImageFont.truetype(file, size)

"""Colours, textures and backgrounds that hold no text."""

import colorsys
import math
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from random import Random
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ppsuite.errors import UserError
from ppsuite.images import SUFFIXES, image_size, read_image, to_rgb8

Pixels = NDArray[np.uint8]
Colour = tuple[float, float, float]

_BANK = 768


def find_pictures(folder: Path) -> list[Path]:
    """The backgrounds in a folder. A file that is no picture is refused now, not hours into a run."""
    files = [folder] if folder.is_file() else sorted(folder.rglob("*"))
    pictures = [file for file in files if file.suffix.lower() in SUFFIXES and not file.name.startswith(".")]
    if not pictures:
        raise UserError(
            f"{folder} {'holds no pictures' if folder.exists() else 'was not found'}. Name a folder of them."
        )
    for file in pictures:
        image_size(file)
    return pictures


def colour(dice: Random) -> Colour:
    """A colour as paint and print have them: often near white or black, else muted or strong."""
    kind = dice.random()
    if kind < 0.22:
        saturation, value = dice.uniform(0, 0.1), dice.uniform(0.8, 1)
    elif kind < 0.4:
        saturation, value = dice.uniform(0, 0.5), dice.uniform(0, 0.22)
    elif kind < 0.72:
        saturation, value = dice.uniform(0, 0.45), dice.uniform(0.25, 0.9)
    else:
        saturation, value = dice.uniform(0.55, 1), dice.uniform(0.35, 1)
    hue = dice.choice((0, 0.06, 0.13, 0.58, 0.62, 0.35, dice.random())) + dice.uniform(-0.03, 0.03)
    return colorsys.hsv_to_rgb(hue % 1, saturation, value * 255)


def brightness(rgb: Sequence[float]) -> float:
    return 0.3 * rgb[0] + 0.59 * rgb[1] + 0.11 * rgb[2]


def against(dice: Random, ground: Sequence[float], contrast: float) -> Colour:
    """A colour whose brightness differs from the ground's by at least `contrast`, or else black or white."""
    level = brightness(ground)
    for _ in range(12):
        if abs(brightness(found := colour(dice)) - level) >= contrast:
            return found
    return (0, 0, 0) if level > 127 else (255, 255, 255)


def mixed(one: Sequence[float], other: Sequence[float], share: float) -> Colour:
    """`one`, moved that share of the way to `other`."""
    red, green, blue = (a + (b - a) * share for a, b in zip(one[:3], other[:3], strict=True))
    return red, green, blue


def flat(rgb: Sequence[float], width: int, height: int) -> Pixels:
    image = np.empty((height, width, 3), np.uint8)
    return cv2.rectangle(image, (0, 0), (width, height), rgb, -1)


def gradient(corners: Sequence[Colour], width: int, height: int) -> Pixels:
    """A blend of four colours: top left, top right, bottom left, bottom right."""
    return cv2.resize(np.array(corners, np.uint8).reshape(2, 2, 3), (width, height))


@cache
def _bank(roughness: float) -> Pixels:
    """Noise around 128 with a deviation of 32: white at roughness 0, cloudy at 1. The same on every run."""
    rng = np.random.default_rng(round(roughness * 100))
    total = np.zeros((_BANK, _BANK, 3), np.float32)
    for octave in range(7 if roughness else 1):
        side = _BANK >> octave
        field = rng.standard_normal((side, side, 1), np.float32) + 0.3 * rng.standard_normal(
            (side, side, 3), np.float32
        )
        total += cv2.resize(field, (_BANK, _BANK), interpolation=cv2.INTER_CUBIC) * (1 + roughness) ** octave
    return np.clip(128 + total * (32 / total.std()), 0, 255).astype(np.uint8)


def roughened(dice: Random, image: Pixels, deviation: float, roughness: float = 0) -> Pixels:
    """The picture with noise added: grain at roughness 0, then stone at 0.2, and clouds or stains at 0.8."""
    height, width = image.shape[:2]
    bank = _bank(roughness)
    if max(width, height) > _BANK:
        bank = cv2.copyMakeBorder(bank, 0, height, 0, width, cv2.BORDER_REFLECT)
    x, y = dice.randint(0, bank.shape[1] - width), dice.randint(0, bank.shape[0] - height)
    return cv2.addWeighted(image, 1, bank[y : y + height, x : x + width], deviation / 32, -4 * deviation)


@lru_cache(maxsize=128)
def _photo(path: Path, side: int) -> Pixels:
    image = to_rgb8(read_image(path))
    factor = min(1, side / math.sqrt(image.shape[0] * image.shape[1]))
    size = max(1, round(image.shape[1] * factor)), max(1, round(image.shape[0] * factor))
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def photo_crop(dice: Random, pictures: Sequence[Path], width: int, height: int, least: float = 0.55) -> Pixels:
    """Part of one of the pictures: at least that share of the largest part of this shape."""
    photo = _photo(dice.choice(pictures), max(384, height * 5 // 4))
    factor = min(photo.shape[1] / width, photo.shape[0] / height) * dice.uniform(least, 1)
    across, down = max(1, int(width * factor)), max(1, int(height * factor))
    x, y = dice.randint(0, photo.shape[1] - across), dice.randint(0, photo.shape[0] - down)
    return cv2.resize(photo[y : y + down, x : x + across], (width, height))


def scenery(dice: Random, pictures: Sequence[Path], side: int) -> Pixels:
    """One of the user's pictures; without any, walls, windows, railings, foliage and shapes."""
    if pictures:
        return photo_crop(dice, pictures, side, side)
    tint = colour(dice)
    image = gradient([mixed(colour(dice), tint, 0.5) for _ in range(4)], side, side)
    for rank in range(dice.choice((3, 10, 16, 24, 32))):
        reach = side * dice.uniform(0.3, 1) / (1 + rank / 4)
        paint = mixed(colour(dice), tint, dice.uniform(0, 0.6))
        dice.choice(_THINGS)(dice, image, dice.uniform(0, side), dice.uniform(0, side), reach, paint)
    if dice.random() < 0.5:
        image = cv2.blur(image, (dice.randint(2, 5),) * 2)
    return roughened(dice, image, 1 + 20 * dice.random() ** 2, dice.choice((0.2, 0.8)))


def emblem(dice: Random, image: Pixels, x: float, y: float, reach: float, paint: Colour) -> None:
    """A star, gear, diamond or blob within `reach` of (x, y), as logos and icons are."""
    count, inner = dice.choice((3, 4, 5, 6, 8, 12)), dice.choice((0.4, 0.75, 1))
    angles = np.arange(2 * count) * (math.pi / count) + dice.choice((0, math.pi / 2))
    radii = np.array([reach * (inner if i % 2 else 1) for i in range(2 * count)])
    _fill(image, np.stack([x + radii * np.cos(angles), y + radii * np.sin(angles)], axis=1)[None], paint)
    if dice.random() < 0.4:
        cv2.circle(image, (round(x), round(y)), round(reach * inner * 0.5), colour(dice), -1, cv2.LINE_AA)


def _fill(image: Pixels, polygons: NDArray[Any], paint: Colour, line: int = cv2.LINE_AA) -> None:
    cv2.fillPoly(image, np.rint(polygons).astype(np.int32), paint, line)


def _axes(dice: Random) -> NDArray[np.float64]:
    """The directions of a wall's rows and columns."""
    turn = dice.gauss(0, 0.15) if dice.random() < 0.8 else dice.uniform(0, math.pi)
    lean = turn * dice.random()
    return np.array([(math.cos(turn), math.sin(turn)), (-math.sin(lean), math.cos(lean))])


_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


def _wall(dice: Random, image: Pixels, x: float, y: float, reach: float, paint: Colour) -> None:
    corners = (_SQUARE - 0.5) * (reach * dice.uniform(0.1, 2), reach * dice.uniform(0.1, 2)) @ _axes(dice) + (x, y)
    _fill(image, corners[None], paint)
    if dice.random() < 0.4:
        cv2.polylines(image, [corners.astype(np.int32)], True, colour(dice), dice.randint(1, 4))


def _grid(dice: Random, image: Pixels, x: float, y: float, reach: float, paint: Colour) -> None:
    """Windows, bricks, tiles, railings or a row of lamps: the regular things that a detector takes for text."""
    columns, rows = dice.randint(3, 14), dice.choice((1, 1, 2, 4, 8))
    cell = np.array((reach / columns, reach / dice.randint(rows, 12)))[:: dice.choice((1, 1, -1))]
    stagger = dice.choice((0, 0, 0.5))
    origins = np.array(
        [(i + stagger * (j % 2), j) for i in range(columns) for j in range(rows) if dice.random() < 0.95]
    )
    panes = (
        origins.reshape(-1, 1, 2) - (columns / 2, rows / 2) + _SQUARE * (dice.uniform(0.2, 0.9), dice.uniform(0.5, 0.9))
    )
    _fill(image, panes * cell @ _axes(dice) + (x, y), paint, cv2.LINE_8)


def _foliage(dice: Random, image: Pixels, x: float, y: float, reach: float, paint: Colour) -> None:
    """A ragged patch of leaves, gravel or lights."""
    half = max(4, min(int(reach / 2), 120))
    view = image[max(0, int(y) - half) : int(y) + half, max(0, int(x) - half) : int(x) + half]
    height, width = view.shape[:2]
    leaves = roughened(dice, flat(paint, width, height), dice.uniform(20, 60), 0.2)
    hill = cv2.resize(np.pad(np.full((1, 1, 3), 255, np.uint8), ((1, 1), (1, 1), (0, 0))), (width, height))
    cv2.copyTo(leaves, cv2.inRange(roughened(dice, hill, 35, 0.2), (110, 0, 0), (255, 255, 255)), view)


def _wires(dice: Random, image: Pixels, x: float, y: float, reach: float, paint: Colour) -> None:
    """Cables, branches or scrollwork."""
    curl, heading, thickness = dice.choice((0.02, 0.3, 1)), dice.uniform(0, math.tau), dice.choice((1, 1, 2, 3))
    for _ in range(dice.randint(1, 4)):
        angles = heading + np.cumsum([dice.gauss(0, curl) for _ in range(8)])
        path = np.cumsum(np.stack([np.cos(angles), np.sin(angles)], axis=1), axis=0) * (reach / 6) + (x, y)
        cv2.polylines(image, [path.astype(np.int32)], False, paint, thickness, cv2.LINE_AA if thickness == 1 else 8)


def _disc(dice: Random, image: Pixels, x: float, y: float, reach: float, paint: Colour) -> None:
    axes = (reach * dice.uniform(0.1, 0.7), reach * dice.uniform(0.1, 0.7))
    cv2.ellipse(image, ((x, y), axes, dice.uniform(0, 180)), paint, dice.choice((-1, -1, 2)), cv2.LINE_AA)


def _ornament(dice: Random, image: Pixels, x: float, y: float, reach: float, paint: Colour) -> None:
    emblem(dice, image, x, y, reach * dice.uniform(0.04, 0.2), paint)


_THINGS = (_wall, _wall, _wall, _grid, _grid, _foliage, _wires, _disc, _ornament)

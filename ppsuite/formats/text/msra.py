"""MSRA-TD500: a `.gt` file for each image, with rows of "index difficult x y width height radians"."""

import re
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from ppsuite.formats.base import Format, Part, Request
from ppsuite.formats.listing import Listing
from ppsuite.formats.reading import File
from ppsuite.formats.text import folders
from ppsuite.formats.text.regions import Region, bad_row, regions_of
from ppsuite.records import Dataset, Problem

_CORNERS = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]) / 2


def _find(listing: Listing, request: Request) -> Iterator[Part]:
    return folders.parts(listing, listing.folders(".gt").values(), folders.each(_parse))


def _parse(file: File, problems: list[Problem]) -> list[Region]:
    regions = []
    for number, line in file.lines():
        try:
            _, difficult, x, y, width, height, angle = map(float, re.findall(r"[^\s,;|]+", line))
        except ValueError:
            problems.append(bad_row(f"{file}:{number}", "index, difficult, x, y, width, height and angle", line))
            continue
        with np.errstate(invalid="ignore"):  # an infinite number is reported with its line later
            upright = _CORNERS.real * width + 1j * _CORNERS.imag * height
            corners = complex(x + width / 2, y + height / 2) + upright * np.exp(1j * angle)
        regions.append(Region(f"{file}:{number}", np.column_stack([corners.real, corners.imag]), ignore=difficult != 0))
    return regions


def _row(index: int, region: Region) -> str:
    (x, y), (width, height), degrees = cv2.minAreaRect(region.points.astype(np.float32))
    turns = round(degrees / 90)
    width, height = (height, width) if turns % 2 else (width, height)
    box = " ".join(str(round(value)) for value in (x - width / 2, y - height / 2, width, height))
    return f"{index} {int(region.ignore)} {box} {np.radians(degrees - 90 * turns):.6f}"


def _write(dataset: Dataset, path: Path, images: bool) -> list[str]:
    lines = ((_row(*numbered) for numbered in enumerate(regions_of(sample))) for sample in dataset.samples)
    return folders.write_files(dataset, path, images, "{}.gt", lines)


MSRA = Format(
    "msra",
    ("text",),
    "images, and NAME.gt for each with rows of `index difficult x y width height radians`",
    _find,
    _write,
    ("boxes", "ignore"),
    as_stored=True,
)

"""The files that name a data set's classes: classes.txt and its kin."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import Path

from ppsuite.errors import UserError
from ppsuite.files import write_text
from ppsuite.formats.listing import Listing
from ppsuite.formats.objects.legend import ClassList
from ppsuite.formats.objects.mask_files import colour_value
from ppsuite.formats.objects.shapes import VOID, class_name
from ppsuite.formats.reading import File, csv_header
from ppsuite.images import SUFFIXES

BOX_LISTS = ("classes.txt", "obj.names", "classes.names", "label_list.txt", "labels.txt", "class_names.txt")
MASK_LISTS = ("class_names.txt", "labelmap.txt", "class_dict.csv", "labels.txt", "classes.txt", "label_list.txt")
VOC_CLASSES = (
    *("aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair", "cow", "diningtable", "dog"),
    *("horse", "motorbike", "person", "pottedplant", "sheep", "sofa", "train", "tvmonitor"),
)
_CVAT_ROW = re.compile(r"(.+?):\s*(\d{1,3})\s*,\s*(\d{1,3})\s*,\s*(\d{1,3})\s*(:.*)?")


def find_class_list(listing: Listing, folder: str, names: Sequence[str]) -> ClassList:
    """The first of these files in `folder` or a folder above, as far as the one that holds the root."""
    while True:
        for name in names:
            if (file := listing.get(posixpath.join(folder, name))) and (listed := read_class_list(file)).names:
                return listed
        if folder.startswith(("..", "/")):
            return ClassList()
        folder = posixpath.dirname(folder) if folder else ".."


def read_class_list(file: File) -> ClassList:
    """One name a line, CVAT's `name:r,g,b::`, or a csv with the columns name, r, g and b."""
    if csv_header(file.head(), "name", "r", "g", "b"):
        rows = [_coloured(f"{file}:{line}", row) for line, row in file.table("name", "r", "g", "b")]
    else:
        lines = [line.strip() for _, line in file.lines() if not line.startswith("# ")]
        if any(suffix in line.lower() for line in lines[:3] for suffix in SUFFIXES):
            return ClassList()  # a list of images
        rows = [list(match.groups()[:4]) if (match := _CVAT_ROW.fullmatch(line)) else [line] for line in lines]
    rows = [row for row in rows if row[0] != VOID]
    coloured = all(len(row) == 4 and all(map(str.isdecimal, row[1:])) for row in rows)
    return ClassList(
        [class_name(row[0]) for row in rows], [colour_value(*map(int, row[1:])) for row in rows if coloured]
    )


def _coloured(where: str, row: dict[str, str]) -> list[str]:
    levels = [row[key].removesuffix(".0") for key in "rgb"]
    if not (row["name"] and all(re.fullmatch(r"\d{1,3}", level) for level in levels)):
        raise UserError(f"{where}: a row is a class's name and its r, g and b from 0 to 255. Correct or remove it.")
    return [row["name"], *levels]


def write_class_list(path: Path, names: Sequence[str]) -> None:
    write_text(path, "".join(" ".join(name.splitlines()) + "\n" for name in names))

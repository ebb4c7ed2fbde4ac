"""One YOLO label file: a class number, then a box's centre and size or a polygon, as fractions of the picture."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ppsuite.formats.base import UNSIZED
from ppsuite.formats.objects.exporting import one_outline
from ppsuite.formats.objects.shapes import Shape, instances_of, numbers, parse, recording, repair
from ppsuite.formats.reading import File
from ppsuite.records import Instances, Problem, Sample, objects

#: Fractions further than this outside 0 to 1 are no overshoot, but another unit.
_OVERSHOOT = 0.5
_MOST_CLASSES = 100_000
_ROW = re.compile(r"\d+(\.0*)?(,?\s+-?(\d+([.,]\d+|\.)?|\.\d+)(e-?\d+)?){4,},?", re.IGNORECASE)


def looks_like_rows(head: str) -> bool:
    """Whether a text starts as a YOLO file does. Five numbers count even in pixels, to be refused by line."""
    row = next((row.strip() for row in head.splitlines() if row.strip() and not row.startswith("#")), "")[:400]
    cells = row.split()[: 32 if len(row) == 400 else None]
    if not _ROW.fullmatch(" ".join(cells)):
        return False
    return len(cells) == 5 or all(
        abs(float(cell.rstrip(",").replace(",", "."))) <= 1 + _OVERSHOOT for cell in cells[1:]
    )


def _shape(classes: Sequence[str], boxes_only: bool, row: str) -> Shape:
    cells = [cell.rstrip(",").replace(",", ".") for cell in row.split()] if len(row.split()) > 1 else row.split(",")
    values = numbers(cells[:5] if boxes_only else cells)
    if len(values) < 5:
        raise ValueError(f"a row is a class number and 4 or more fractions, not {row.strip()[:60]!r}")
    number, values = values[0], values[1:]
    if number % 1 or not 0 <= number < (len(classes) or _MOST_CLASSES):
        known = f"0 to {len(classes) - 1}, which have names. Correct it, or add its name" if classes else "0, 1, 2..."
        raise ValueError(f"the class number {number:g} is not among {known}")
    score, values = (values[-1], values[:-1]) if len(values) % 2 else (None, values)
    if np.abs(values - 0.5).max() > 0.5 + _OVERSHOOT:
        raise ValueError(
            f"YOLO's numbers are fractions from 0 to 1, and {values[np.abs(values).argmax()]:g} looks like pixels. "
            "Divide x and width by the image's width, and y and height by its height"
        )
    label = classes[int(number)] if classes else str(int(number))
    if len(values) > 4:
        return Shape(label, polygon=values.reshape(-1, 2), score=score)
    return Shape(label, box=(*(values[:2] - values[2:] / 2), *(values[:2] + values[2:] / 2)), score=score)


def _scaled(found: Instances, width: int, height: int, problems: list[Problem]) -> Instances:
    found = replace(found, boxes=found.boxes * (width, height, width, height))
    if found.polygons is not None:
        found.polygons = objects(None if polygon is None else polygon * (width, height) for polygon in found.polygons)
    return found


def read_rows(file: File, sample: Sample, classes: Sequence[str], boxes_only: bool, problems: list[Problem]) -> None:
    """Give the sample the file's objects: in pixels if its size is known, else as fractions."""

    def where(line: int) -> str:
        return f"{file}:{line}"

    shapes = []
    with recording(problems, file.__str__, "bad-file"):
        rows = (pair for pair in file.lines() if not pair[1].startswith("#"))
        shapes = parse(rows, partial(_shape, classes, boxes_only), where, problems)
    if sample.width:
        sample.instances = _scaled(instances_of(shapes), sample.width, sample.height, problems)
    else:
        sample.instances, sample.extras[UNSIZED] = instances_of(shapes), None
    repair(sample, lambda i: where(shapes[i].place), problems)
    if not sample.width:
        sample.extras[UNSIZED] = partial(_scaled, sample.instances)


def rows_of(found: Instances, size: tuple[int, int], classes: Sequence[str], outlined: bool) -> str:
    """The text of a label file. Ultralytics wants a polygon in every row if there is one in any."""
    rows, boxes = [], replace(found, polygons=None, masks=None).outlines()
    for i, number in enumerate(found.class_ids(classes)):
        if outlined:
            outline = one_outline(found, i)
            fractions = ((boxes[i] if outline is None else outline) / size).clip(0, 1).ravel()
        else:
            low, high = (found.boxes[i].reshape(2, 2) / size).clip(0, 1)
            fractions = np.concatenate([(low + high) / 2, high - low])
        values = [*fractions, *([] if found.scores is None else [found.scores[i]])]
        rows.append(f"{number} {' '.join(f'{value:.6f}' for value in values)}\n")
    return "".join(rows)

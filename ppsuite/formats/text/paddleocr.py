"""PaddleOCR's detection lists and PPOCRLabel's `Label.txt`: an image's path, a tab, and its regions as JSON."""

import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ppsuite.files import write_text
from ppsuite.formats.base import Format, Part, Request
from ppsuite.formats.jsonl import rounded
from ppsuite.formats.listing import Listing, part_of
from ppsuite.formats.reading import File
from ppsuite.formats.text.regions import DONT_CARE, Region, bad_row, instances, regions_of
from ppsuite.formats.writing import listed_images
from ppsuite.records import Dataset, Problem

#: What PPOCRLabel fills in until someone types the text.
PLACEHOLDERS = ("TEMPORARY", "待识别")

_ROW = re.compile(r"(.{1,1000}?)[\t ,;](\[\s*(?:[{\[].*|\]\s*))")
_FILLED = re.compile(r'[^{\[]{1,1000}[\t ,;]\[\s*(?:\{\s*"|\[\s*\[\s*[-\d])|[^\t]*\t\[\s*\{\s*"')


def is_list(head: str) -> bool:
    """Whether a file starts with such rows. In a list of words, a text may be "[]", but not every text."""
    rows = [line for line in head.splitlines() if line.strip()]
    if not rows or rows[0].lstrip().startswith(("{", "[", "x:")):
        return False
    return any(map(_FILLED.match, rows)) or all(map(_ROW.fullmatch, rows[:-1] or rows))


def _find(listing: Listing, request: Request) -> Iterator[Part]:
    for files in [listing.files] if listing.single else listing.folders(".txt").values():
        for file in listing.lists(files):
            if is_list(file.head()) or (request.named and listing.single):
                yield Part(part_of(file.name), str(file), partial(_read, listing, file))


def _read(listing: Listing, file: File) -> Dataset:
    dataset = Dataset([], classes=["text"])
    for number, line in file.lines():
        where, row = f"{file}:{number}", _ROW.fullmatch(line)
        try:
            name, items = row.groups() if row else ()
            regions = [_region(item, where, dataset.problems) for item in json.loads(items)]
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
            expected = 'a path, a tab and [{"transcription": "...", "points": [[x, y], ...]}, ...]'
            dataset.problems.append(bad_row(where, expected, line))
            continue
        found = instances(regions, dataset.problems)
        dataset.samples.append(listing.sample(name.strip(), file, instances=found, origin=where))
    return dataset


def _region(item: Any, where: str, problems: list[Problem]) -> Region:
    extras: dict[str, Any] = (
        {"points": item} if isinstance(item, list) else dict(item)
    )  # a detector's results are bare points
    points = np.array(extras.pop("points"), np.float64).reshape(-1, 2)
    text, score = extras.pop("transcription", None), extras.pop("score", None)
    if text in PLACEHOLDERS:
        message = f"the text is PPOCRLabel's placeholder {text!r}; the outline is kept, with no text."
        problems.append(Problem(where, "placeholder-text", message))
        text = ""
    text = DONT_CARE if text == "*" else None if text is None else str(text)
    return Region(
        where, points, text, bool(extras.pop("difficult", False)), None if score is None else float(score), extras
    )


def _item(region: Region) -> dict[str, Any]:
    item = {"transcription": region.text or "", "points": rounded(region.points), "difficult": False}
    item |= {key: value for key, value in (region.extras or {}).items() if key in ("key_cls", "label", "linking")}
    return item if region.score is None else item | {"score": round(region.score, 6)}


def _write(dataset: Dataset, path: Path, images: bool) -> list[str]:
    path, names, notes = listed_images(dataset, path, "Label.txt", images)
    rows = (json.dumps(list(map(_item, regions_of(sample))), ensure_ascii=False) for sample in dataset.samples)
    write_text(path, "".join(f"{name}\t{row}\n" for name, row in zip(names, rows, strict=True)))
    return notes


PADDLEOCR = Format(
    "paddleocr",
    ("text",),
    "a .txt list (PPOCRLabel's Label.txt) with rows of an image's path, a tab and its regions as JSON",
    _find,
    _write,
    ("boxes", "polygons", "scores", "ignore", "texts"),
)

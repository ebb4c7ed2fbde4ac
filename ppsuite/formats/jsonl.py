"""The suite's own JSON lines: one object for each image or page, as `--json` prints them."""

import json
import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsuite.files import write_text
from ppsuite.formats.base import Format, Part, Request
from ppsuite.formats.listing import Listing, part_of
from ppsuite.formats.objects.figures import check_size
from ppsuite.formats.objects.legend import MaskLayers
from ppsuite.formats.objects.mask_files import read_values
from ppsuite.formats.objects.shapes import MAX_COORDINATE, class_name, side
from ppsuite.formats.reading import File, composed
from ppsuite.formats.writing import listed_images
from ppsuite.geometry import rle
from ppsuite.records import Dataset, Instances, Problem, Sample

_OUR_LINE = re.compile(r'\s*\{(?=[^\n]*"image"\s*:\s*")(?=[^\n]*"(instances|text|mask|width|error)"\s*:)')


def to_json(sample: Sample) -> dict[str, Any]:
    """One prediction. Fields that its task lacks are left out; those that it has are present even when empty."""
    line: dict[str, Any] = {"image": sample.name}
    if sample.page is not None:
        line["page"] = sample.page
    if sample.width:
        line |= {"width": int(sample.width), "height": int(sample.height)}
    if sample.text is not None:
        line["text"] = sample.text
    if "score" in sample.extras:
        line["score"] = round(float(sample.extras["score"]), 6)
    if "mask" in sample.extras:
        line["mask"] = str(sample.extras["mask"])
    if "masks" in sample.extras:
        line["masks"] = sample.extras["masks"]
    if sample.instances is not None:
        line["instances"] = [_instance(sample.instances, i, sample.height) for i in range(len(sample.instances))]
    return line


def rounded(values: NDArray[Any]) -> list[Any]:
    """Coordinates for JSON, to a hundredth of a pixel."""
    short = np.asarray(values, np.float64).round(2)
    return (short if np.count_nonzero(short % 1) else short.astype(np.int64)).tolist()


def _instance(found: Instances, i: int, height: int) -> dict[str, Any]:
    item: dict[str, Any] = {"label": found.labels[i]}
    if found.scores is not None:
        item["score"] = round(float(found.scores[i]), 6)
    item["box"] = rounded(found.boxes[i])
    if found.polygons is not None and found.polygons[i] is not None:
        item["polygon"] = rounded(found.polygons[i])
    if found.texts is not None:
        item["text"] = found.texts[i]
    if found.extras is not None and "line" in found.extras[i]:
        item["line"] = found.extras[i]["line"]
    if found.masks is not None and found.masks[i] is not None:
        item["rle"] = rle.encode(found.masks[i], height)
    if found.ignore[i]:
        item["ignore"] = True
    return item


def _find(listing: Listing, request: Request) -> Iterator[Part]:
    for file in listing.files if listing.single else listing.with_suffix(".jsonl", ".ndjson"):
        if _OUR_LINE.match(file.head()) or (listing.single and (request.named or file.suffix == ".jsonl")):
            yield Part(part_of(file.name), str(file), partial(_read, listing, file))


def _read(listing: Listing, file: File) -> Dataset:
    dataset = Dataset([])
    for number, row in file.lines():
        where = f"{file}:{number}"
        try:
            dataset.samples.append(_sample(json.loads(row), listing, file, where))
        except KeyError as error:
            dataset.problems.append(Problem(where, "bad-row", f"the field {error} is missing.", "error"))
        except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
            message = f"this is not one JSON object as `ppsuite predict --json` prints them ({error})."
            dataset.problems.append(Problem(where, "bad-row", message, "error"))
    dataset.classes = list(dict.fromkeys(label for s in dataset.samples if s.instances for label in s.instances.labels))
    return dataset


def _sample(line: dict[str, Any], listing: Listing, file: File, where: str) -> Sample:
    width, height = side(line.get("width")), side(line.get("height"))
    page = None if line.get("page") is None else int(line["page"])
    if page is not None and page < 1:
        raise ValueError("pages are numbered from 1")
    text = None if line.get("text") is None else composed(str(line["text"]))
    sample = listing.sample(line["image"], file, width=width, height=height, page=page, text=text, origin=where)
    if sample.path is None and os.path.isfile(line["image"]):  # noqa: PTH113 (Path raises on long names)
        sample.path = Path(line["image"])  # as the user typed it to `predict`
    if line.get("instances") is not None:
        sample.instances = _instances(line["instances"], width, height)
    if line.get("score") is not None:
        sample.extras["score"] = float(line["score"])
    if line.get("mask"):
        sample.extras["mask"] = line["mask"]
        sample.load_semantic = partial(read_values, _mask_file(line["mask"], listing, file))
    if line.get("masks"):  # overlapping classes
        sample.extras["masks"] = line["masks"]
        layers = tuple(_mask_file(name, listing, file) for name in line["masks"].values())
        sample.load_semantic = MaskLayers(layers, (width, height))
    return sample


def _mask_file(name: str, listing: Listing, file: File) -> File:
    """The path is as `predict` was given it, but the folder may have moved since, with `file` in it."""
    near = (listing.get(posixpath.join(file.folder, place)) for place in (name, PureWindowsPath(name).name))
    typed = File(name, name) if os.path.isfile(name) else None  # noqa: PTH113
    return next(near) or typed or next(near) or File(name, name)


def _instances(items: list[dict[str, Any]], width: int, height: int) -> Instances:
    def column(key: str, convert: Any, blank: Any = None) -> list[Any] | None:
        values = [blank if item.get(key) is None else convert(item[key]) for item in items]
        return values if any(key in item for item in items) else None

    polygons = column("polygon", lambda points: np.array(points, np.float64).reshape(-1, 2) if points else None)
    if any(item.get("rle") for item in items):
        check_size(width, height)
    masks = column("rle", lambda runs: rle.decode(runs, width, height))
    boxes = []
    for i, item in enumerate(items):
        if "box" not in item and polygons and polygons[i] is not None:
            boxes.append([*polygons[i].min(axis=0), *polygons[i].max(axis=0)])
        else:
            boxes.append(masks[i].box if "box" not in item and masks and masks[i] else item["box"])
    found = Instances.of(
        labels=[class_name(item.get("label", "text")) for item in items],
        boxes=boxes,
        polygons=polygons,
        masks=masks,
        scores=column("score", float, 1.0),
        texts=column("text", lambda text: composed(str(text)), ""),
        ignore=column("ignore", bool, False),
    )
    numbers = [found.boxes, found.scores, *(polygons or [])]
    if not all((np.abs(values) <= MAX_COORDINATE).all() for values in numbers if values is not None):
        raise ValueError("a coordinate or score is not of a size that fits a picture")
    return found


def _write(dataset: Dataset, path: Path, images: bool) -> list[str]:
    path, names, notes = listed_images(dataset, path, "labels.jsonl", images)
    samples = dataset.samples
    if images:
        samples = [replace(sample, name=name, page=None) for sample, name in zip(samples, names, strict=True)]
    write_text(path, "".join(json.dumps(to_json(sample), ensure_ascii=False) + "\n" for sample in samples))
    return notes


JSONL = Format(
    "jsonl",
    ("text", "words", "masks", "boxes"),
    "a .jsonl file, one object for each image, as `ppsuite predict --json` prints",
    _find,
    _write,
    ("boxes", "polygons", "masks", "labels", "scores", "ignore", "texts", "text"),
    ".jsonl",
)

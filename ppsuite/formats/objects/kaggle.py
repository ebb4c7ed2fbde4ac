"""Kaggle's run-length csv: ImageId and EncodedPixels, one row for each object."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from ppsuite.formats.base import UNSIZED, Format, Part, Request
from ppsuite.formats.listing import Listing, part_of
from ppsuite.formats.objects.bowl import NUCLEUS, fields_by_part
from ppsuite.formats.objects.exporting import image_ids, objects_of
from ppsuite.formats.objects.shapes import OBJECT, Shape, instances_of, measure, name_classes, parse, recording, side
from ppsuite.formats.objects.tables import plain_cell, write_table
from ppsuite.formats.reading import File, csv_header
from ppsuite.formats.semantic import canvas_of
from ppsuite.formats.writing import listed_images
from ppsuite.geometry import rle
from ppsuite.geometry.masks import Patch, paint
from ppsuite.images import MAX_PIXELS
from ppsuite.records import Dataset, Instances, Problem, Sample

#: The columns of the image and its runs, as the contests have named them.
_HEADERS = (("imageid", "encodedpixels"), ("id", "encodedpixels"), ("img", "rlemask"), ("id", "rlemask"), ("id", "rle"))
_Rows = list[tuple[int, dict[str, str]]]


def _find(listing: Listing, request: Request) -> Iterator[Part]:
    files = listing.files if listing.single else listing.with_suffix(".csv", ".tsv")
    if not files and (stage := re.fullmatch(r"(stage\d)_test.*", listing.root.absolute().name)):
        files = [file for end in ("", "_final") if (file := listing.get(f"../{stage[1]}_solution{end}.csv"))]
    for file in files:
        head = file.head()
        columns = next((pair for pair in _HEADERS if csv_header(head, *pair)), None)
        if listing.single and request.named:
            columns = columns or _HEADERS[0]
        if columns and (listing.single or not file.stem.lower().endswith("sample_submission")):
            part = "test" if "solution" in file.stem.lower() else part_of(file.name)
            in_masks = fields_by_part(listing)
            if part not in in_masks:
                yield Part(part, str(file), partial(_read, listing, file, columns), weak=bool(in_masks and not part))


def _read(listing: Listing, file: File, columns: tuple[str, str]) -> Dataset:
    dataset, rows = Dataset([]), defaultdict[str, _Rows](list)
    for number, row in file.table(*columns):
        rows[plain_cell(row[columns[0]])].append((number, row | {"runs": row[columns[1]]}))
    stage = re.match(r"stage\d", file.stem)
    for name, own in rows.items():
        number, first = own[0]
        where = f"{file}:{number}"
        if first.get("usage", "").lower() == "ignored":
            dataset.problems.append(Problem(where, "usage-ignored", f"{name} is marked Ignored, and was skipped."))
            continue
        sample = listing.sample(name, file, origin=where)
        for folder in (f"{stage[0]}_test", f"{stage[0]}_test_final", f"{stage[0]}_train") if stage else ():
            if not sample.path and (image := listing.get(f"{folder}/{name}/images/{name}.png")):
                sample.name, sample.path = image.base, image.path
        with recording(dataset.problems, where.__str__):
            if not name:
                raise ValueError("the row names no image. Fill in its first cell")
            sizes = {(side(row.get("width")), side(row.get("height"))) for _, row in own}
            if len(given := [size for size in sizes if all(size)]) > 1:
                raise ValueError(f"the rows of {name} give it different sizes. Make them agree")
            sample.width, sample.height = given[0] if given else (0, 0)
        decode = partial(_objects, file, own, NUCLEUS if stage or "usage" in first else OBJECT)
        if measure(sample).width and sample.height:
            sample.instances = decode(sample.width, sample.height, dataset.problems)
        else:
            sample.extras[UNSIZED] = decode
        dataset.samples.append(sample)
    return name_classes(dataset)


def _objects(file: File, rows: _Rows, label: str, width: int, height: int, problems: list[Problem]) -> Instances:
    def shape_of(row: dict[str, str]) -> Shape:
        if width * height > MAX_PIXELS:
            raise ValueError(f"the image is {width} x {height} pixels, and the limit is {MAX_PIXELS:,} pixels")
        return Shape(plain_cell(row.get("classid", "")) or label, mask=rle.decode(row["runs"], width, height))

    filled = (pair for pair in rows if pair[1]["runs"].lower() not in ("", "-1", "nan"))
    shapes = parse(filled, shape_of, lambda line: f"{file}:{line}", problems)
    return instances_of(shapes) if shapes else Instances.of(masks=[])


def _apart(found: Instances, sample: Sample) -> list[tuple[str, Patch, bool]]:
    """Each object's class, its pixels that no surer object has, and whether it lost any."""
    size = canvas_of(sample)
    patches = found.patches(*size)
    order = np.arange(len(found)) if found.scores is None else np.argsort(found.scores, kind="stable")
    owners, numbers = paint([patches[i] for i in order], *size), np.argsort(order) + 1
    own = [Patch.from_array(owners[p.window] == n, p.x, p.y) for p, n in zip(patches, numbers, strict=True)]
    return [
        (label, kept, kept.area < whole.area) for label, kept, whole in zip(found.labels, own, patches, strict=True)
    ]


def _write(dataset: Dataset, path: Path, images: bool) -> list[str]:
    dataset, more = objects_of(dataset)
    path, names, notes = listed_images(dataset, path, "labels.csv" if images else "submission.csv", images)
    names = image_ids([Sample(name) for name in names] if images else dataset.samples)
    classed = len(dataset.classes) > 1
    rows, trimmed = [], 0
    for name, sample in zip(names, dataset.samples, strict=True):
        width, height = canvas_of(sample)
        objects = _apart(sample.instances or Instances.of(), sample)
        trimmed += sum(lost for _, _, lost in objects)
        for label, runs in [(n, rle.encode(patch, height)) for n, patch, _ in objects if patch.area] or [("", "")]:
            rows.append([name, runs, *[height, width] * images, *[label] * (classed or images)])
    header = ["ImageId", "EncodedPixels", *["Height", "Width"] * images, *["ClassId"] * (classed or images)]
    write_table(path, header, rows)
    overlaps = f"Kaggle allows no overlaps: {trimmed} objects lost pixels to a surer or later one."
    return notes + more + [overlaps] * bool(trimmed)


KAGGLE = Format(
    "kaggle",
    ("masks", "boxes"),
    "a csv with the columns ImageId and EncodedPixels, one row for each object",
    _find,
    _write,
    ("boxes", "polygons", "masks", "semantic", "labels"),
)

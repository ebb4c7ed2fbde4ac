"""The VGG Image Annotator, versions 1 and 2: annotations and projects as JSON, and annotations as csv."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ppsuite.errors import UserError
from ppsuite.files import write_text
from ppsuite.formats.base import Format, Part, Request
from ppsuite.formats.listing import Listing, part_of
from ppsuite.formats.objects import figures
from ppsuite.formats.objects.exporting import attributes_of, extras_of, objects_of, one_outline, plain
from ppsuite.formats.objects.shapes import (
    OBJECT,
    Places,
    Shape,
    Where,
    assign,
    class_name,
    is_true,
    measure,
    name_classes,
    numbers,
    parse,
    recording,
)
from ppsuite.formats.objects.tables import plain_cell, write_table
from ppsuite.formats.reading import File, csv_header
from ppsuite.formats.writing import listed_images
from ppsuite.records import Dataset, Instances, Problem, Sample

_JSON = re.compile(r'("_via_\w+"\s*:|"regions"\s*:\s*[\[{]|"base64_img_data"\s*:)')
_COLUMNS = ("filename", "file_size", "file_attributes", "region_count", "region_id")
_REGION_COLUMNS = ("region_shape_attributes", "region_attributes")
_CLASS_KEYS = ("label", "class", "classname", "class_name", "category", "type", "name", "names", "object", "objects")
_OWN_KEYS = ("text", "transcription", "score", "ignore")
#: One image: its file name, its attributes, where it stands, and its regions, each with its place in the file.
_Entry = tuple[str, Any, str, list[tuple[int, Any]]]


def _find(listing: Listing, request: Request) -> Iterator[Part]:
    for file in listing.files if listing.single else listing.with_suffix(".json", ".csv"):
        head = file.head()
        table = bool(csv_header(head, "filename", *_REGION_COLUMNS))
        if table or _JSON.search(head) or (listing.single and request.named):
            yield Part(part_of(file.name), str(file), partial(_read, listing, file, table))


def _json_entries(file: File, dataset: Dataset) -> list[_Entry]:
    document = file.json()
    if isinstance(document, dict) and "_via_img_metadata" in document:
        dataset.extras["_via_attributes"] = document.get("_via_attributes")
        document = document["_via_img_metadata"]
    if not isinstance(document, dict):
        raise UserError(f"{file}: this is not a VIA file, which has one entry for each image. Export it again.")
    entries, count, places = [], 0, Places(file, r'"filename"\s*:')
    for place, item in enumerate(document.values()):
        with recording(dataset.problems, partial(places, place)):
            regions = item.get("regions") or []
            regions = list(regions.values() if isinstance(regions, dict) else regions)
            entries.append(
                (item["filename"].strip(), item.get("file_attributes"), places(place), [*enumerate(regions, count)])
            )
            count += len(regions)
    return entries


def _csv_entries(file: File, dataset: Dataset) -> list[_Entry]:
    entries: dict[str, _Entry] = {}
    for number, row in file.table("filename", *_REGION_COLUMNS):
        where, name = f"{file}:{number}", plain_cell(row["filename"])
        with recording(dataset.problems, where.__str__):
            if not name:
                raise ValueError("the row names no image. Fill in its first cell")
            if not row["regionshapeattributes"]:
                raise ValueError("region_shape_attributes is empty. Write {} for an image with no region")
            keys = ("fileattributes", "regionshapeattributes", "regionattributes")
            try:
                about, figure, attributes = (json.loads(row.get(key) or "{}") for key in keys)
            except (ValueError, RecursionError):
                raise ValueError("an attribute cell is not valid JSON. Export the file again") from None
            regions = entries.setdefault(name, (name, about, where, []))[3]
            regions += [(number, {"shape_attributes": figure, "region_attributes": attributes})] if figure else []
    return list(entries.values())


def _read(listing: Listing, file: File, table: bool) -> Dataset:
    dataset = Dataset([])
    entries = (_csv_entries if table else _json_entries)(file, dataset)
    where: Where = (lambda line: f"{file}:{line}") if table else Places(file, r'"shape_attributes"\s*:')
    key = _class_key([region for *_, regions in entries for _, region in regions], file, dataset.problems)
    for name, about, origin, regions in entries:
        sample = measure(listing.sample(name, file, origin=origin, extras={"attributes": about} if about else {}))
        shapes = parse(regions, partial(_shape, sample, key), where, dataset.problems)
        for shape in shapes:
            if key and not shape.label:
                message = f"a region of {name} has no '{key}', and was given the class '{OBJECT}'."
                dataset.problems.append(Problem(where(shape.place), "class-missing", message))
            shape.label = shape.label or OBJECT
        dataset.samples.append(assign(sample, shapes, where, dataset.problems))
    declared = dataset.extras.pop("_via_attributes", None)
    for step in ("region", key, "options"):
        declared = declared.get(step) if isinstance(declared, dict) else None
    return name_classes(dataset, map(class_name, declared if isinstance(declared, dict) else ()))


def _words(value: Any) -> str:
    """An attribute as text. That of check boxes is those that are ticked."""
    if isinstance(value, dict):
        return "+".join(name for name, ticked in value.items() if ticked)
    return "" if value is None else str(value).strip()


def _class_key(regions: list[Any], file: File, problems: list[Problem]) -> str:
    """The region attribute that holds the class: one with a usual name, else the one most often filled with words."""
    filled = Counter(
        key
        for region in regions
        if isinstance(region, dict) and isinstance(attributes := region.get("region_attributes"), dict)
        for key, value in attributes.items()
        if _words(value)
        and key.lower() not in _OWN_KEYS
        and (isinstance(value, str | dict) or key.lower() in _CLASS_KEYS)
    )
    usual = [key for name in _CLASS_KEYS for key in filled if key.lower() == name]
    key, *others = usual or [key for key, _ in filled.most_common()] or [""]
    if others and key.lower() != "label":
        message = f"classes were taken from the attribute '{key}', not '{others[0]}'. Name one 'label' to choose it."
        problems.append(Problem(str(file), "class-attribute", message))
    return key


def _shape(sample: Sample, key: str, region: dict[str, Any]) -> Shape:
    figure, attributes = region["shape_attributes"], dict(region.get("region_attributes") or {})
    label, kind = _words(attributes.pop(key, "")), figure["name"]
    if kind == "rect":
        x, y, width, height = numbers([figure[name] for name in ("x", "y", "width", "height")])
        shape = Shape(label, box=(x, y, x + width, y + height))
    elif kind in ("circle", "ellipse"):
        radii = [figure["r"]] * 2 if kind == "circle" else [figure["rx"], figure["ry"]]
        shape = figures.ellipse(label, figure["cx"], figure["cy"], *radii, figure.get("theta") or 0)
    elif kind == "point":
        shape = figures.line(label, [figure["cx"], figure["cy"]], sample)
    elif kind in ("polygon", "polyline"):
        if len(xs := figure["all_points_x"]) != len(ys := figure["all_points_y"]):
            raise ValueError(f"the {kind} has {len(xs)} x and {len(ys)} y values. Draw it again")
        points = np.column_stack([numbers(xs), numbers(ys)])
        closed = len(points) > 3 and np.abs(points[0] - points[-1]).max() <= figures.RADIUS
        shape = figures.polygon(label, points) if kind == "polygon" or closed else figures.line(label, points, sample)
    else:
        raise ValueError(f"VIA has no shape '{kind}'. Use rect, circle, ellipse, polygon, polyline or point")
    own = {name.lower(): attributes.pop(name) for name in list(attributes) if name.lower() in _OWN_KEYS}
    shape.text = None if (text := own.get("text", own.get("transcription"))) is None else str(text)
    shape.score = float(numbers(own["score"])) if _words(own.get("score")) else None
    shape.ignore = is_true(own.get("ignore"))
    shape.extras |= {"attributes": attributes} if attributes else {}
    return shape


def _figure(found: Instances, i: int) -> dict[str, Any]:
    figure = extras_of(found, i).get("_figure", {})
    if "ellipse" in figure:
        x, y, rx, ry, theta = figure["ellipse"]
        radii = {"name": "circle", "r": rx} if rx == ry else {"name": "ellipse", "rx": rx, "ry": ry, "theta": theta}
        return radii | {"cx": x, "cy": y}
    if (points := figure.get("line", one_outline(found, i))) is None:
        x, y, width, height = plain([*found.boxes[i, :2], *(found.boxes[i, 2:] - found.boxes[i, :2])])
        return {"name": "rect", "x": x, "y": y, "width": width, "height": height}
    xs, ys = plain(np.transpose(points))
    if len(xs) == 1:
        return {"name": "point", "cx": xs[0], "cy": ys[0]}
    return {"name": "polyline" if "line" in figure else "polygon", "all_points_x": xs, "all_points_y": ys}


def _region(found: Instances, i: int) -> dict[str, Any]:
    attributes = {**attributes_of(extras_of(found, i)), "label": found.labels[i]}
    attributes |= {} if found.texts is None else {"text": found.texts[i]}
    attributes |= {} if found.scores is None else {"score": plain(found.scores[i], 6)}
    attributes |= {"ignore": "true"} if found.ignore[i] else {}
    return {"shape_attributes": _figure(found, i), "region_attributes": attributes}


def _write(dataset: Dataset, path: Path, images: bool) -> list[str]:
    dataset, more = objects_of(dataset)
    path, names, notes = listed_images(dataset, path, "via_region_data.json", images)
    groups = [sample.instances or Instances.of() for sample in dataset.samples]
    entries, rows = dict[str, Any](), []
    for name, sample, found in zip(names, dataset.samples, groups, strict=True):
        image = path.parent / name if images else sample.path
        size = image.stat().st_size if image and image.exists() else -1
        about, regions = attributes_of(sample.extras), [_region(found, i) for i in range(len(found))]
        key = f"{name}{size}" if f"{name}{size}" not in entries else f"{name}{size}-{len(entries)}"
        entries[key] = {"filename": name, "size": size, "regions": regions, "file_attributes": about}
        for number, region in enumerate(regions or [{"shape_attributes": {}, "region_attributes": {}}]):
            rows.append([name, size, about, len(regions), number, *region.values()])
    if path.suffix.lower() == ".csv":
        cells = ([json.dumps(c, ensure_ascii=False) if isinstance(c, dict) else c for c in row] for row in rows)
        write_table(path, _COLUMNS + _REGION_COLUMNS, cells)
    else:
        write_text(path, json.dumps(entries, ensure_ascii=False))
    unused = len(dataset.classes) - len({label for found in groups for label in found.labels})
    return notes + more + [f"VIA keeps no list of classes: {unused} with no object were left out."] * bool(unused)


VIA = Format(
    "via",
    ("masks", "boxes", "text"),
    "a JSON or csv file from the VGG Image Annotator 1 or 2",
    _find,
    _write,
    ("boxes", "polygons", "masks", "semantic", "labels", "scores", "ignore", "texts", "attributes"),
)

"""labelme: one JSON file for each image, with every kind of shape."""

import base64
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from json import dumps
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsuite.errors import ImageError
from ppsuite.files import write_text
from ppsuite.formats.base import Format, Part, Request
from ppsuite.formats.listing import Listing, by_part, without_image_suffix
from ppsuite.formats.objects import figures
from ppsuite.formats.objects.class_lists import find_class_list, write_class_list
from ppsuite.formats.objects.exporting import attributes_of, drawn_rings, extras_of, known_size, objects_of, plain
from ppsuite.formats.objects.mask_files import base64_png, read_values
from ppsuite.formats.objects.shapes import (
    VOID,
    Places,
    Shape,
    assign,
    class_name,
    is_true,
    measure,
    name_classes,
    numbers,
    parse,
    recording,
    side,
    tell_apart,
)
from ppsuite.formats.reading import File
from ppsuite.formats.semantic import is_background
from ppsuite.formats.writing import file_names, place_images
from ppsuite.images import read_image
from ppsuite.records import Dataset, Instances, Problem, Sample

_HEAD = re.compile(r'"(shapes"\s*:\s*\[|imagePath"\s*:|imageData"\s*:)')
_IMAGE_FIELDS = ("flags", "id", "attributes", "model_labelled")


def _find(listing: Listing, request: Request) -> Iterator[Part]:
    files = listing.files if listing.single else listing.with_suffix(".json")
    own = {file for file in files if _HEAD.search(file.head()) or (listing.single and request.named)}
    # A damaged file among them must be named, not passed over.
    folders, stems = {file.folder for file in own}, {(image.folder, image.stem) for image in listing.images}
    files = [file for file in files if file in own or (file.folder in folders and (file.folder, file.stem) in stems)]
    for part, group in by_part(files).items():
        yield Part(part, str(Path(str(group[0])).parent), partial(_read, listing, group, request))


def _read(listing: Listing, files: list[File], request: Request) -> Dataset:
    dataset = Dataset([])
    for file in files:
        with recording(dataset.problems, file.__str__, "bad-file"):
            dataset.samples.append(_sample(listing, file, request, dataset.problems))
    declared = find_class_list(listing, files[0].folder, ("labels.txt", "classes.txt")).names
    return tell_apart(name_classes(dataset, (name for name in declared if not is_background(name))))


def _embedded(file: File) -> NDArray[Any]:
    try:
        return read_image(base64.b64decode(file.json()["imageData"]))
    except (ImageError, ValueError, TypeError):
        raise ImageError(f"Cannot read the image inside {file}. Put the image file beside it.") from None


def _sample(listing: Listing, file: File, request: Request, problems: list[Problem]) -> Sample:
    document = file.json()
    sample = listing.sample(str(document.get("imagePath") or file.stem), file)
    if sample.path is None and sample.load_image is None and listing.find_image(file.stem, file):
        sample = listing.sample(file.stem, file)  # the pair was renamed
    if sample.path is None and sample.load_image is None and document.get("imageData"):
        sample.load_image = partial(_embedded, file)
    sample.name = sample.name.rpartition("/")[2]
    sample.width, sample.height = side(document.get("imageWidth")), side(document.get("imageHeight"))
    sample.extras = {key: document[key] for key in _IMAGE_FIELDS if document.get(key) not in (None, {})}
    where = Places(file, r'"label"\s*:')
    shapes = parse(enumerate(document["shapes"]), partial(_shape, measure(sample), request), where, problems)
    return assign(sample, figures.merge_groups(shapes, sample), where, problems)


def _shape(sample: Sample, request: Request, item: dict[str, Any]) -> Shape:
    label, kind, values = class_name(item["label"]), item.get("shape_type") or "polygon", item["points"]
    if item["label"] is None or not label:
        raise ValueError("a shape has no label. Give it one")
    if kind in ("polygon", "oriented_rectangle", "rotation", "quadrilateral"):
        shape = figures.polygon(label, values)
    elif kind == "rectangle":
        points = figures.points_of(values, 2, kind)
        shape = Shape(label, box=(*points.min(axis=0), *points.max(axis=0)))
    elif kind == "circle":
        centre, edge, *_ = figures.points_of(values, 2, kind)
        shape = figures.ellipse(label, *centre, *[np.hypot(*(edge - centre))] * 2, 0)
    elif kind in ("line", "linestrip", "point", "points"):
        shape = (figures.dots if kind == "points" else figures.line)(label, values, sample)
    elif kind == "mask":
        x, y = figures.points_of(values, 1, kind).min(axis=0).astype(int).tolist()
        shape = Shape(label, mask=figures.placed(read_values(base64.b64decode(item["mask"])), x, y, sample))
    else:
        raise ValueError(f"the shape type '{kind}' has no area that could be trained on. Redraw it as a polygon")
    attributes = {**attributes_of(item), **(item.get("flags") or {})}
    shape.ignore = is_true(attributes.pop("ignore", "")) or label in (VOID, "###") or is_true(item.get("difficult"))
    shape.score = None if item.get("score") is None else float(numbers(item["score"]))
    text = item.get("text", item.get("description") if request.kind == "text" else None)
    shape.text = None if text is None else str(text)
    shape.extras |= {key: item[key] for key in ("id", "group_id", "description") if item.get(key) not in (None, "")}
    shape.extras |= {"attributes": attributes} if attributes else {}
    return shape


def _figures(found: Instances, i: int) -> list[dict[str, Any]]:
    """The shapes of one object."""
    figure = extras_of(found, i).get("_figure", {})
    x, y, rx, ry, _ = figure.get("ellipse", (0, 0, 0, 1, 0))
    if rx == ry:
        return [{"shape_type": "circle", "points": [[x, y], [x + rx, y]]}]
    if line := figure.get("line"):
        return [{"shape_type": {1: "point", 2: "line"}.get(len(line), "linestrip"), "points": line}]
    if "points" in figure:
        return [{"shape_type": "point", "points": [point]} for point in figure["points"]]
    if rings := drawn_rings(found, i):
        return [{"shape_type": "polygon", "points": plain(ring)} for ring in rings]
    if found.masks is not None and (mask := found.masks[i]) is not None and mask.area:
        left, top, right, bottom = map(int, mask.box)
        return [{"shape_type": "mask", "points": [[left, top], [right - 1, bottom - 1]], "mask": base64_png(mask.bits)}]
    return [{"shape_type": "rectangle", "points": plain(found.boxes[i].reshape(2, 2))}]


def _shapes(found: Instances) -> Iterator[dict[str, Any]]:
    for i, pieces, group in figures.with_groups(found, [_figures(found, i) for i in range(len(found))]):
        extras, label = extras_of(found, i), found.labels[i]
        attributes = attributes_of(extras) | ({"ignore": True} if found.ignore[i] and label != VOID else {})
        flags = {key: value for key, value in attributes.items() if isinstance(value, bool)}
        fields = {"label": label, "group_id": group, "description": extras.get("description", ""), "flags": flags}
        fields |= (
            {"attributes": {k: attributes[k] for k in attributes if k not in flags}} if attributes != flags else {}
        )
        fields |= {"id": extras["id"]} if "id" in extras else {}
        fields |= {} if found.scores is None else {"score": plain(found.scores[i], 6)}
        fields |= {} if found.texts is None else {"text": found.texts[i]}
        yield from (fields | piece for piece in pieces)


def _write(dataset: Dataset, folder: Path, images: bool) -> list[str]:
    dataset, notes = objects_of(dataset)
    names = file_names(dataset.samples)
    for sample, name in zip(dataset.samples, names, strict=True):
        place = name
        if sample.path and not images:
            with suppress(ValueError):  # on another drive
                place = Path(os.path.relpath(sample.path, folder)).as_posix()
        width, height = known_size(sample)
        document: dict[str, Any] = {
            "version": "5.4.1",
            "flags": {},
            "shapes": list(_shapes(sample.instances or Instances.of())),
        }
        document |= {"imagePath": place, "imageData": None, "imageHeight": height or None, "imageWidth": width or None}
        document |= {key: sample.extras[key] for key in _IMAGE_FIELDS if key in sample.extras}
        write_text(folder / f"{without_image_suffix(name)}.json", dumps(document, ensure_ascii=False, indent=2))
    classes = [name for name in dataset.classes if name != VOID and not is_background(name)]
    write_class_list(folder / "labels.txt", [VOID, "_background_", *classes])
    return notes + (place_images(dataset.samples, names, folder) if images else [])


LABELME = Format(
    "labelme",
    ("masks", "boxes", "text"),
    "images, and labelme's NAME.json for each",
    _find,
    _write,
    ("boxes", "polygons", "masks", "semantic", "labels", "scores", "ignore", "texts", "attributes"),
)

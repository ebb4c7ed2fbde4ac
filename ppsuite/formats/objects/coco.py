"""COCO JSON: data sets and result lists, with boxes, polygons and run-length masks.

Each object's `extras` is its annotation, so that ids and unknown fields survive rewriting.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsuite.errors import UserError
from ppsuite.formats.base import Format, Part, Request
from ppsuite.formats.listing import Listing, part_of
from ppsuite.formats.objects import figures
from ppsuite.formats.objects.coco_writing import without_collector, write
from ppsuite.formats.objects.shapes import (
    MAX_COORDINATE,
    OBJECT,
    Places,
    class_name,
    faulty,
    is_true,
    limits_of,
    measure,
    recording,
    repair,
    side,
    warn_of_boxes,
)
from ppsuite.formats.reading import File, composed
from ppsuite.geometry import rle
from ppsuite.geometry.masks import Patch
from ppsuite.records import Dataset, Instances, Problem, Sample, objects

_DATA_SET = re.compile(r'"(images|annotations|categories|licenses)"\s*:\s*\[\s*[\]{]')
_RESULTS = re.compile(r'\s*\[\s*\{(?=.*"image_id")(?=.*"(bbox|segmentation)")', re.DOTALL)
_OTHER_TASK = re.compile(r"captions|person_keypoints|image_info|panoptic")


def _find(listing: Listing, request: Request) -> Iterator[Part]:
    found = []
    for file in listing.files if listing.single else listing.with_suffix(".json"):
        head = file.head(1 << 16 if len(listing.files) < 100 or not file.stem[-3:].isdigit() else 8192)
        empty = listing.single and "".join(head.split()) == "[]"
        if empty or _RESULTS.match(head) or _DATA_SET.search(head) or (listing.single and request.named):
            found.append((file, head.lstrip().startswith("[")))
    for file, results in [pair for pair in found if not _OTHER_TASK.match(pair[0].stem)] or found:
        # Results that were saved in a data set's folder are not its labels.
        yield Part(part_of(file.name), str(file), partial(_read, listing, file, request), weak=results)


def _read(listing: Listing, file: File, request: Request) -> Dataset:
    with without_collector():
        document, dataset = file.json(), Dataset([])
        results = isinstance(document, list)
        if results:
            document = _as_data_set(document, dataset)
        keys = ("images", "annotations", "categories")
        if not (isinstance(document, dict) and "images" in document):
            raise UserError(f"{file}: a COCO file has the lists 'images', 'annotations' and 'categories'.")
        if wrong := [key for key in keys if not isinstance(document.get(key, []), list)]:
            raise UserError(f"{file}: '{wrong[0]}' must be a list.")
        names = _categories(document.get("categories", []), file, dataset)
        owners = _images(document["images"], listing, file, dataset)
        _Annotations(file, dataset, owners, names).read(document.get("annotations", []))
        if not results:
            dataset.extras["coco"] = {key: None if key in keys[:2] else value for key, value in document.items()}
            dataset.extras["coco_scored"] = any(s.instances and s.instances.scores is not None for s in dataset.samples)
    return warn_of_boxes(dataset, request.kind)


def _key(number: Any) -> str:
    """An id, however it was written: 7, 7.0 or "7"."""
    return str(int(number) if type(number) is float and number.is_integer() else number)


def _as_data_set(results: list[Any], dataset: Dataset) -> dict[str, Any]:
    """Results hold only ids, unless their writer added `file_name` and `category_name`."""
    images, categories = {}, {}
    for result in (result for result in results if isinstance(result, dict)):
        if "image_id" in result and (key := _key(result["image_id"])) not in images:
            images[key] = {
                "id": int(key) if key.isdecimal() and not isinstance(result["image_id"], str) else key,
                "file_name": result.get("file_name") or key,
            }
            segmentation = result.get("segmentation")
            size = segmentation.get("size") if isinstance(segmentation, dict) else result.get("image_size")
            images[key] |= dict(zip(("height", "width"), size, strict=False)) if isinstance(size, list) else {}
        if "category_id" in result:
            categories[_key(result["category_id"])] = {"id": result["category_id"], "name": result.get("category_name")}
    if not all(category["name"] for category in categories.values()):
        dataset.extras["numbered_classes"] = "id"
        categories = {key: category | {"name": key} for key, category in categories.items()}
    ordered = [categories[key] for key in sorted(categories, key=lambda key: (len(key), key))]
    return {"images": list(images.values()), "annotations": results, "categories": ordered}


def _categories(categories: list[Any], file: File, dataset: Dataset) -> dict[str, str]:
    """Class names by id."""
    names: dict[str, str] = {}
    numbers: dict[str, int] = {}
    for category in categories:
        with recording(dataset.problems, file.__str__, "bad-class"):
            name, number = "" if category["name"] is None else class_name(category["name"]), int(category["id"])
            if not name:
                name = category["name"] = str(number)
                message = f"the category {number} has no name, and is called by its id."
                dataset.problems.append(Problem(str(file), "class-missing", message))
            if names.setdefault(str(number), name) != name:
                raise ValueError(f"the categories '{names[str(number)]}' and '{name}' share the id {number}")
            if numbers.get(name, number) != number:
                message = f"the categories {numbers[name]} and {number} are both '{name}', and count as one."
                dataset.problems.append(Problem(str(file), "repeated-class", message))
            numbers[name] = number
    dataset.classes, dataset.class_numbers = list(numbers), numbers
    return names


def _images(images: list[Any], listing: Listing, file: File, dataset: Dataset) -> dict[str, int]:
    """Add the samples, and return their places by id."""
    owners: dict[str, int] = {}
    where = Places(file, r'"file_name"\s*:')
    for place, image in enumerate(images):
        with recording(dataset.problems, partial(where, place)):
            key = _key(image["id"])
            name = str(image.get("file_name") or key)
            if key in owners:
                if (first := dataset.samples[owners[key]].name) != name:
                    raise ValueError(f"the images {first} and {name} share the id {key}. Give each its own")
                dataset.problems.append(
                    Problem(where(place), "repeated-id", f"{name} is listed twice, and counts once.")
                )
                continue
            sample = Sample(name, origin=str(file)) if name == key else listing.sample(name, file)
            sample.width, sample.height = side(image.pop("width", 0)), side(image.pop("height", 0))
            image.pop("file_name", None)
            sample.extras, owners[key] = image, len(dataset.samples)
            dataset.samples.append(measure(sample))
    return owners


class _Annotations:
    """Reads all annotations into columns, and deals them to the images: a million take seconds."""

    def __init__(self, file: File, dataset: Dataset, owners: dict[str, int], names: dict[str, str]) -> None:
        self.dataset, self.owners, self.names = dataset, owners, names
        self.where = Places(file, r'"image_id"\s*:')

    def read(self, annotations: list[Any]) -> None:
        samples, problems = self.dataset.samples, self.dataset.problems
        if not self.names and annotations:
            self.names, self.dataset.classes = defaultdict(lambda: OBJECT), [OBJECT]
        rows = []
        for place, annotation in enumerate(annotations):
            try:
                rows.append(self._row(annotation, place))
            except (KeyError, ValueError, TypeError, AttributeError, IndexError, OverflowError):
                with recording(problems, partial(self.where, place)):
                    raise
        owners, places, labels, polygons, masks, texts, ignore, *numbers = (
            zip(*rows, strict=True) if rows else [()] * 12
        )
        del rows
        extras = objects(annotations if len(places) == len(annotations) else (annotations[place] for place in places))
        found = Instances(np.column_stack(numbers[:4]), objects(labels), np.array(ignore, bool), extras=extras)
        if any(polygon is not None for polygon in polygons):
            found.polygons = objects(polygons)
        if masks.count(None) < len(masks):
            found.masks = objects(masks)
        if texts.count(None) < len(texts):
            found.texts = objects("" if text is None else composed(str(text)) for text in texts)
        if (scored := ~np.isnan(scores := np.array(numbers[4], np.float64))).any():
            found.scores = np.where(scored, scores, 1.0)
        order = np.argsort(owners, kind="stable")
        self._deal(found[order], np.array(owners, int)[order], scored[order], np.array(places, int)[order])
        self._check_ids(extras, places)
        if samples and not annotations:
            problems.append(Problem(self.where(0), "no-labels", "there are no annotations: all images count as empty."))

    def _row(self, annotation: dict[str, Any], place: int) -> tuple[Any, ...]:
        if (owner := self.owners.get(_key(annotation["image_id"]))) is None:
            raise ValueError(f"no image has the id {annotation['image_id']}. Add the image or remove the annotation")
        try:
            label = self.names[_key(annotation.get("category_id"))]
        except KeyError:
            raise ValueError(f"no category has the id {annotation['category_id']}. Add it to 'categories'") from None
        polygon = mask = None
        if annotation.get("segmentation"):
            polygon, mask = _segmentation(annotation, self.dataset.samples[owner])
        if box := annotation.get("bbox"):
            if len(box) != 4:
                raise ValueError(f"a bbox is x, y, width and height, not {str(box)[:60]}")
            x, y, width, height = map(float, box)
            right, bottom = x + width, y + height
        elif polygon is not None:
            (x, y), (right, bottom) = polygon.min(axis=0), polygon.max(axis=0)
        else:
            x, y, right, bottom = mask.box if mask else annotation["bbox"]
        score = np.nan if (given := annotation.get("score")) is None else float(given)
        if not abs(x) + abs(y) + abs(right) + abs(bottom) + (0 if given is None else abs(score)) <= 4 * MAX_COORDINATE:
            raise ValueError(f"the bbox {str(box)[:60]} or its score is not of a size that fits a picture")
        text = annotation.get("text") if "text" in annotation else annotation.get("utf8_string")
        ignore = (flag := annotation.get("iscrowd") or annotation.get("ignore")) and is_true(flag)
        return owner, place, label, polygon, mask, text, ignore, x, y, right, bottom, score

    def _deal(self, found: Instances, owners: NDArray[Any], scored: NDArray[Any], places: NDArray[Any]) -> None:
        samples = self.dataset.samples
        limits = limits_of(np.reshape([(sample.width, sample.height) for sample in samples], (-1, 2)))
        damaged = set(owners[faulty(found.boxes, limits[owners])].tolist())
        predicted = set(range(len(samples)) if scored.all() else owners[scored].tolist())
        starts = np.searchsorted(owners, np.arange(len(samples) + 1)).tolist()
        for owner, (sample, start, stop) in enumerate(zip(samples, starts, starts[1:], strict=False)):
            sample.instances = found[start:stop]
            if owner not in predicted:
                sample.instances.scores = None
            if owner in damaged:
                repair(sample, lambda i, start=start: self.where(places[start + i]), self.dataset.problems)  # type: ignore[misc]

    def _check_ids(self, annotations: Any, places: tuple[int, ...]) -> None:
        seen = set()
        for place, annotation in zip(places, annotations, strict=True):
            if not isinstance(key := annotation.get("id"), (int, str)):
                continue
            if key in seen:
                message = f"the annotation id {key} is used again. Both are kept, but pycocotools would see only one."
                self.dataset.problems.append(Problem(self.where(place), "repeated-id", message))
            seen.add(key)


def _segmentation(annotation: dict[str, Any], sample: Sample) -> tuple[Any, Patch | None]:
    """One polygon, or a mask that is drawn when it is first used: a large set's would not fit in memory."""
    segmentation = annotation["segmentation"]
    if isinstance(segmentation, dict):
        height, width = map(side, segmentation["size"])
        figures.check_size(width, height)
        if (sample.width or width, sample.height or height) != (width, height):
            raise ValueError(
                f"the mask is {width} x {height} pixels and {sample.name} is {sample.width} x {sample.height}"
            )
        sample.width, sample.height = width, height
        rle.coco_lengths(segmentation["counts"], width, height)
        return None, Patch.later(partial(rle.decode_coco, segmentation["counts"], width, height))
    if not isinstance(segmentation[0], list):  # as VIA exports it
        segmentation = annotation["segmentation"] = [segmentation]
    pieces = [piece for values in segmentation if len(piece := figures.points_of(values, 0, "polygon")) > 2]
    if len(pieces) < 2:
        return pieces[0] if pieces else None, None
    figures.check_size(*np.ptp(np.concatenate(pieces), axis=0).clip(1).astype(int).tolist())
    return None, Patch.later(partial(figures.filled, pieces, Sample("", None, sample.width, sample.height)))


COCO = Format(
    "coco",
    ("boxes", "masks", "text"),
    "a COCO .json with images, annotations and categories, or a list of COCO results",
    _find,
    write,
    ("boxes", "polygons", "masks", "semantic", "labels", "scores", "ignore", "texts", "attributes"),
    ".json",
)

"""Writing COCO JSON: a list of results for predictions, else a whole data set."""

import gc
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ppsuite.files import whole_file
from ppsuite.formats.objects.exporting import (
    drawn_rings,
    image_ids,
    known_size,
    objects_of,
    plain,
    public,
)
from ppsuite.formats.objects.shapes import class_name, limits_of
from ppsuite.formats.writing import listed_images
from ppsuite.geometry import rle
from ppsuite.records import Dataset, Instances, Sample


@contextmanager
def without_collector() -> Iterator[None]:
    """Python would scan millions of new objects again and again for cycles, of which JSON has none."""
    running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if running:
            gc.enable()


@without_collector()
def write(dataset: Dataset, path: Path, images: bool) -> list[str]:
    dataset, notes = objects_of(dataset)
    groups = [sample.instances for sample in dataset.samples if sample.instances is not None]
    scored = any(found.scores is not None for found in groups) and all(f.scores is not None for f in groups if f)
    results = not images and not dataset.extras.get("coco_scored") and (scored or not groups)
    path, names, more = listed_images(dataset, path, "results.json" if results else "annotations.json", images)
    categories = _categories(dataset)
    document = (_results if results else _data_set)(dataset, names, categories)
    with whole_file(path) as partial:
        partial.write_bytes(_json(document))
    return notes + more


@without_collector()
def write_subsets(dataset: Dataset, subsets: Mapping[Path, Iterable[int]]) -> None:
    """A file for each set of places in a data set just as it was read from one COCO file.

    Annotations are written untouched, and are encoded once however many subsets hold them.
    """
    groups, nothing = (sample.instances for sample in dataset.samples), Instances.of()
    encoded = [_json(found.extras.tolist())[1:-1] if found and found.extras is not None else b"" for found in groups]
    bare = dataset.subset(replace(sample, instances=nothing) for sample in dataset.samples)
    document = _data_set(bare, [sample.name for sample in dataset.samples], _categories(dataset))
    images = document["images"]
    del document["annotations"]
    for path, places in subsets.items():
        chosen = [(images[place], encoded[place]) for place in places]
        ids = {image["id"] for image, _ in chosen}
        header = {key: _about(value, ids) for key, value in document.items()} | {"images": [i for i, _ in chosen]}
        with whole_file(path) as partial, partial.open("wb") as file:
            file.writelines([_json(header)[:-1], b',"annotations":[', b",".join(a for _, a in chosen if a), b"]}"])


def _json(value: Any) -> bytes:
    from pydantic_core import PydanticSerializationError, to_json  # several times as fast as the json module

    try:
        return to_json(value, fallback=lambda array: array.tolist(), inf_nan_mode="null")
    except PydanticSerializationError:  # it cannot escape a file name that is not UTF-8
        return json.dumps(value, default=lambda array: array.tolist()).encode()


def _categories(dataset: Dataset) -> list[dict[str, Any]]:
    """Those that were read, and one for each class that is new."""
    numbers = dict(dataset.class_numbers)
    if dataset.extras.get("numbered_classes"):
        numbers = {name: int(name) for name in dataset.classes if name.isdecimal()} | numbers
    read = (dataset.extras.get("coco") or {}).get("categories") or []
    categories = [entry for entry in read if numbers.get(class_name(entry["name"])) is not None]
    known, fresh = {class_name(entry["name"]) for entry in categories}, count(max(numbers.values(), default=0) + 1)
    names = (name for name in dict.fromkeys([*numbers, *dataset.classes]) if name not in known)
    return categories + [{"id": numbers[name] if name in numbers else next(fresh), "name": name} for name in names]


def _results(dataset: Dataset, names: list[str], categories: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A picture with no id is known by its stem, as a number if it is one. Names are added where there are any."""
    stems = image_ids(dataset.samples)
    numeric = all(stem.isdecimal() for stem in stems) and len(set(map(int, stems))) == len(stems)
    results, numbers = [], {class_name(entry["name"]): entry["id"] for entry in categories}
    for sample, name, stem in zip(dataset.samples, names, stems, strict=True):
        key = sample.extras.get("id", int(stem) if numeric else stem)
        about: dict[str, Any] = {} if name == str(sample.extras.get("id")) else {"file_name": name}
        about |= {"image_size": [sample.height, sample.width]} if about and sample.width else {}
        for label, annotation in _annotations(sample, key, numbers, results=True):
            named = {} if dataset.extras.get("numbered_classes") else {"category_name": label}
            results.append(annotation | about | named)
    return results


def _data_set(dataset: Dataset, names: list[str], categories: list[dict[str, Any]]) -> dict[str, Any]:
    given = [sample.extras.get("id") for sample in dataset.samples]
    fresh, used = _fresh_ids(given), set()
    images, annotations = [], []
    numbers = {class_name(entry["name"]): entry["id"] for entry in categories}
    for sample, name, key in zip(dataset.samples, names, given, strict=True):
        used.add(key := next(fresh) if key is None or key in used else key)
        width, height = known_size(sample)
        images.append({"id": 0, "file_name": name, "width": width, "height": height})
        images[-1] |= {field: value for field, value in public(sample.extras).items() if field not in images[-1]}
        images[-1]["id"] = key
        annotations += [annotation for _, annotation in _annotations(sample, key, numbers, results=False)]
    if nameless := [annotation for annotation in annotations if "id" not in annotation]:
        fresh = _fresh_ids([annotation.get("id") for annotation in annotations])
        for annotation in nameless:
            annotation["id"] = next(fresh)
    header = {key: _about(value, used) for key, value in (dataset.extras.get("coco") or {"info": {}}).items()}
    return header | {"images": images, "annotations": annotations, "categories": categories}


def _fresh_ids(taken: list[Any]) -> Iterator[int]:
    return count(max((key for key in taken if isinstance(key, int)), default=0) + 1)


def _about(value: Any, ids: set[Any]) -> Any:
    """Of another list that refers to images, such as TACO's scenes, the entries for those that are written."""
    if isinstance(value, list) and all(isinstance(e, dict) and isinstance(e.get("image_id"), int | str) for e in value):
        return [entry for entry in value if entry["image_id"] in ids]
    return value


def _annotations(
    sample: Sample, key: Any, numbers: dict[str, int], results: bool
) -> Iterator[tuple[str, dict[str, Any]]]:
    found = sample.instances
    assert found is not None
    extras = [{}] * len(found) if found.extras is None else found.extras.tolist()
    scores = None if found.scores is None else found.scores.tolist()
    columns = zip(found.labels.tolist(), found.boxes.tolist(), found.ignore.tolist(), extras, strict=True)
    for i, (label, box, ignore, extra) in enumerate(columns):
        annotation, bbox = {**extra, "image_id": key, "category_id": numbers[label]}, extra.get("bbox")
        if not (bbox and (results or "area" in extra) and _unchanged(bbox, box, sample)):
            annotation = public(annotation) | _geometry(found, i, sample, results)
        if ignore != bool(extra.get("iscrowd") or extra.get("ignore")) or not (results or "iscrowd" in extra):
            annotation |= {"iscrowd": int(ignore)} | ({"ignore": int(ignore)} if "ignore" in extra else {})
        if scores is not None and scores[i] != extra.get("score"):
            annotation["score"] = round(scores[i], 6)
        if found.texts is not None:
            annotation["text"] = found.texts[i]
        yield label, annotation


def _unchanged(bbox: Any, box: list[float], sample: Sample) -> bool:
    """Whether the box is still the one that was read, clipping aside. Its annotation is then written as it was."""
    x, y, width, height = map(float, bbox)
    read = [x, y, x + width, y + height]
    return read == box or np.clip(read, 0, limits_of((sample.width, sample.height))).tolist() == box


def _geometry(found: Instances, i: int, sample: Sample, results: bool) -> dict[str, Any]:
    left, top, right, bottom = found.boxes[i].tolist()
    bbox = [round(value, 4) for value in (left, top, right - left, bottom - top)]
    segmentation: Any = []
    area = bbox[2] * bbox[3]
    if rings := drawn_rings(found, i):
        segmentation = [plain(ring.ravel()) for ring in rings]
        area = sum(cv2.contourArea(ring.astype(np.float32)) for ring in rings)
    elif found.masks is not None and (mask := found.masks[i]) is not None:
        width, height = np.maximum(known_size(sample), mask.box[2:]).tolist()
        segmentation, area = {"size": [height, width], "counts": rle.encode_coco(mask, width, height)}, mask.area
    if results:
        return {"bbox": bbox} | ({"segmentation": segmentation} if segmentation else {})
    return {"bbox": bbox, "area": round(area, 4), "segmentation": segmentation}

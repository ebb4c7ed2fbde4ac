"""Laying several models' result files side by side, picture by picture, under one naming of images and classes."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ppsuite.errors import UserError
from ppsuite.formats.base import UNSIZED
from ppsuite.formats.listing import fold
from ppsuite.formats.matching import named_classes, pair, some
from ppsuite.formats.objects.exporting import classes_of
from ppsuite.geometry.boxes import box_iou
from ppsuite.records import Dataset, Instances, Sample

log = logging.getLogger(__name__)

_NUMBERINGS = {None: "names", "id": "COCO ids", "index": "places from 0"}
_SAME_IOU = 0.7
_PICTURES, _SUREST = 2000, 20  # that are compared in search of swapped classes
_FEWEST_PAIRS = 10
_GIVE_IMAGES = "Give --images with a COCO file that lists the images and categories."


@dataclass(frozen=True)
class Joined:
    """`found[i][m]` is what model m found in `pictures.samples[i]`, or None if its file does not list the picture."""

    pictures: Dataset
    found: list[list[Instances | None]]

    def only(self, places: Sequence[int]) -> "Joined":
        return Joined(self.pictures.subset(self.pictures.samples[i] for i in places), [self.found[i] for i in places])

    def listed(self) -> list[int]:
        """The places of the pictures that some file lists."""
        return [place for place, row in enumerate(self.found) if row.count(None) < len(row)]


def is_nameless(sample: Sample) -> bool:
    """COCO results know a picture only by its id."""
    return sample.name == str(sample.extras.get("id"))


def join(files: dict[str, Dataset], catalogue: Dataset | None = None, closed: bool = False) -> Joined:
    """The catalogue's pictures come first. If it is `closed`, a file may have no others."""
    _require_same_numbers(files)
    named = catalogue is not None and bool(catalogue.classes)
    pictures = catalogue.subset(catalogue.samples) if catalogue is not None else Dataset([])
    numbers = {name: number for file in files.values() for name, number in file.class_numbers.items()}
    if not named:
        pictures.extras = {"numbered_classes": _one_numbering(files)}
        pictures.class_numbers = numbers
    elif not pictures.class_numbers:  # numbers then stand for places, and the output keeps them
        numbered = any(file.extras.get("numbered_classes") for file in files.values())
        pictures.class_numbers = {name: i for i, name in enumerate(pictures.classes)} if numbered else numbers
    columns = []
    for name, file in files.items():
        paired, strangers = _pair(pictures, file if named else replace(file, extras={}))
        if strangers and closed:
            raise UserError(f"{name}: {len(strangers)} images are not among those of --images: {some(strangers)}.")
        if pictures.samples and strangers and not paired and catalogue is None:
            _doubt(pictures.samples[0], strangers[0])
        paired |= dict(enumerate(strangers, len(pictures)))
        pictures.samples += strangers
        columns.append({place: _boxes_of(sample) for place, sample in paired.items()})
    found = [[column.get(place) for column in columns] for place in range(len(pictures))]
    seen = classes_of(Dataset([Sample("", instances=own) for row in found for own in row]))
    if named and (strange := [label for label in seen if label not in pictures.classes]):
        known = ", ".join(pictures.classes[:20])
        raise UserError(f"The predictions' class '{strange[0]}' is not among those of the labels: {known}.")
    pictures.classes = pictures.classes or seen
    _require_same_meaning(list(files), found, shifts=not named)
    return Joined(pictures, found)


def _pair(pictures: Dataset, file: Dataset) -> tuple[dict[int, Sample], list[Sample]]:
    """Files that write names alike are joined by whole names, so that a/1.jpg in one is never b/1.jpg in another."""
    names = {(fold(sample.name), sample.page) for sample in pictures.samples}
    keyed: dict[tuple[str, int | None], Sample] = {}
    for sample in file.samples:
        if keyed.setdefault((fold(sample.name), sample.page), sample) is not sample:
            raise UserError(f"{sample.origin}: a second result for {sample.name}. Keep one.")
    if names.isdisjoint(keyed) or any(map(is_nameless, file.samples)):
        return pair(pictures, file)
    known, others = (file.subset(s for key, s in keyed.items() if (key in names) is listed) for listed in (True, False))
    return pair(pictures, known)[0], named_classes(pictures, others)


def _doubt(one: Sample, other: Sample) -> None:
    names = f"{one.origin} has the image {one.name} and {other.origin} has {other.name}, and they share none."
    if is_nameless(one) != is_nameless(other):
        raise UserError(f"{names} {_GIVE_IMAGES}")
    log.warning("Warning: %s", names)


def _boxes_of(sample: Sample) -> Instances:
    if UNSIZED in sample.extras:
        raise UserError(f"{sample.origin}: these results need the size of the image {sample.name}. {_GIVE_IMAGES}")
    if sample.instances is None and (sample.has_semantic or sample.text):
        raise UserError(f"{sample.origin} holds no boxes. To merge masks or texts, use `ppsuite predict MODEL,MODEL`.")
    return sample.instances or Instances.of(scores=[])


def _one_numbering(files: dict[str, Dataset]) -> str | None:
    ways = {file.extras.get("numbered_classes"): name for name, file in files.items() if file.classes}
    if len(ways) > 1:
        told = " and ".join(f"{name} has {_NUMBERINGS[way]}" for way, name in ways.items())
        raise UserError(f"The files tell classes in different ways: {told}. {_GIVE_IMAGES}")
    return next(iter(ways), None)


def _require_same_numbers(files: dict[str, Dataset]) -> None:
    """Of files that give both names and ids."""
    seen: dict[str | int, tuple[str, int, str]] = {}
    for path, file in files.items():
        for name, number in () if file.extras.get("numbered_classes") else file.class_numbers.items():
            for first in (seen.setdefault(key, (name, number, path)) for key in (name, number)):
                if first[:2] != (name, number):
                    raise UserError(
                        f"Class ids disagree: '{first[0]}' is {first[1]} in {first[2]}, and '{name}' is {number} in "
                        f"{path}. Number the classes alike in all files."
                    )


def _require_same_meaning(names: list[str], found: list[list[Instances | None]], shifts: bool) -> None:
    """Bare numbers that disagree show in the boxes: the same objects are steadily given another class."""
    used = [{label for row in found if (own := row[m]) for label in own.labels} for m in range(len(names))]
    for model, name in enumerate(names[1:], 1):
        pairs = Counter(p for row in found[:_PICTURES] if row[0] and (own := row[model]) for p in _calls(row[0], own))
        fault = _swap(pairs) or (shifts and _shift(used[0], used[model], pairs))
        if fault:
            raise UserError(
                f"Class ids disagree between {names[0]} and {name}: {fault}. Number the classes alike in all files."
            )


def _calls(*both: Instances) -> list[tuple[str, str]]:
    """What two models call the objects that both found. Each object counts once, with its surest class."""
    surest = []
    for found in both:
        found = found[np.argsort(-np.ones(len(found)) if found.scores is None else -found.scores)[:_SUREST]]
        surest.append(found[~np.triu(box_iou(found.boxes[:, None], found.boxes) > _SAME_IOU, 1).any(axis=0)])
    rows, columns = np.nonzero(box_iou(surest[0].boxes[:, None], surest[1].boxes) > _SAME_IOU)
    return list(zip(surest[0].labels[rows], surest[1].labels[columns], strict=True))


def _swap(pairs: Counter[tuple[str, str]]) -> str:
    for (ours, theirs), times in pairs.most_common(100):
        either = sum(count for (a, b), count in pairs.items() if a == ours or b == theirs)
        if ours != theirs and times >= max(_FEWEST_PAIRS, 0.75 * either):
            return f"what the first calls {ours}, the second calls {theirs} ({times} of {either} objects)"
    return ""


def _shift(ours: set[str], theirs: set[str], pairs: Counter[tuple[str, str]]) -> str:
    """One tool counts from 0 and the other from 1."""
    if len(ours) < 2 or not all(label.isdecimal() for label in ours | theirs):
        return ""
    low, high = sorted(sorted(map(int, labels)) for labels in (ours, theirs))
    if low[:1] == [0] and high == [number + 1 for number in low]:
        same = sum(count for (a, b), count in pairs.items() if a == b)
        if 2 * same <= pairs.total():
            return f"one has the ids {low[0]} to {low[-1]} and the other {high[0]} to {high[-1]}"
    return ""

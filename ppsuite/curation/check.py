"""Every problem of a data set in one pass: what its reader found, its pictures, shapes, classes and duplicates."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ppsuite import formats
from ppsuite.curation.convert import counts_of
from ppsuite.curation.locating import Locator
from ppsuite.curation.parts import part_names
from ppsuite.curation.pictures import Look, alike, has_picture, identical, look_at
from ppsuite.errors import UserError
from ppsuite.formats.objects.shapes import VOID
from ppsuite.geometry.polygons import crosses_itself
from ppsuite.records import Dataset, Problem, Sample

_ACROSS = "duplicate-across-parts"
_GIVE_FOLDER = "Give the folder that holds both the images and the labels."
_ROUNDING = 0.011  # of a pixel


@dataclass(frozen=True)
class Checked:
    """The parts that could be read, and all problems: errors first, then duplicates across parts."""

    format: str
    parts: dict[str, Dataset]
    problems: list[Problem]

    def summary(self) -> dict[str, Any]:
        errors = sum(problem.severity == "error" for problem in self.problems)
        return {
            "format": self.format,
            "parts": {name: counts_of(dataset) for name, dataset in self.parts.items()},
            "errors": errors,
            "warnings": len(self.problems) - errors,
            "codes": dict(Counter(problem.code for problem in self.problems)),
            "problems": [asdict(problem) for problem in self.problems],
        }


def check_data(path: str | Path, split: str | None = None, format: str | None = None) -> Checked:
    """Read every part and open every picture. A sample whose labels give no size gets its picture's.

    >>> [problem.code for problem in check_data("bccd").problems]
    ['box-empty', 'box-empty']
    """
    source, locator = formats.discover(path, None, format), Locator()
    parts, problems, looks = {}, list[Problem](), list[Look]()
    for name in part_names(source, split):
        try:
            parts[name] = dataset = source.read(name)
        except UserError as error:
            if len(source.parts) == 1 or name not in source.parts:
                raise
            problems.append(Problem(str(path), "bad-file", str(error), "error"))
            continue
        looks += (own := look_at(dataset.samples))
        problems += [*dataset.problems, *_picture_problems(dataset, own, locator)]
        for sample, look in zip(dataset.samples, own, strict=True):
            sample.width, sample.height = (sample.width, sample.height) if sample.width else look.size or (0, 0)
            problems += _shape_problems(sample, locator)
    problems += [*_class_problems(parts, locator), *_duplicates(parts, looks, locator)]
    problems.sort(key=lambda problem: (problem.severity != "error", problem.code != _ACROSS))
    return Checked(source.format, parts, list(dict.fromkeys(problems)))


def require_pictures(dataset: Dataset) -> None:
    """Refuse labels whose pictures are missing."""
    if missing := [sample for sample in dataset.samples if not has_picture(sample)]:
        raise UserError(
            f"{missing[0].origin or 'The labels'}: the image {missing[0].name} was not found "
            f"({len(missing)} of {len(dataset)} are missing). {_GIVE_FOLDER}"
        )


def require_trainable(dataset: Dataset) -> Dataset:
    """The checks that stop a run before it starts, with a quick look at each picture. Warnings are logged."""
    require_pictures(dataset)
    found = _picture_problems(dataset, look_at(dataset.samples, quick=True), Locator())
    formats.require_sound(replace(dataset, problems=[*found, *dataset.problems]))
    return dataset


def also_in(train: Dataset, val: Dataset) -> list[Sample]:
    """The validation pictures that are training pictures too, by their files' bytes."""
    groups = (group for group in identical([*train.samples, *val.samples]) if group[0] < len(train))
    return [val.samples[place - len(train)] for group in groups for place in group if place >= len(train)]


def _picture_problems(dataset: Dataset, looks: Sequence[Look], locator: Locator) -> Iterator[Problem]:
    if len(dataset) > 1 and not any(map(has_picture, dataset.samples)):
        first = dataset.samples[0]
        message = f"none of the {len(dataset)} images was found, such as {first.name}. {_GIVE_FOLDER}"
        yield Problem(locator.picture(first), "image-missing", message, "error")
        return
    for sample, look in zip(dataset.samples, looks, strict=True):
        if not has_picture(sample):
            message = f"the image {sample.name} was not found. Add it or remove its labels."
            yield Problem(locator.picture(sample), "image-missing", message, "error")
        elif look.fault:
            message = f"{look.fault.rstrip('.')}. Replace the image or remove its labels."
            yield Problem(locator.picture(sample), "image-unreadable", message, "error")
        elif look.size and sample.width and sample.height and look.size != (sample.width, sample.height):
            message = (
                f"the labels say that {sample.name} is {sample.width} x {sample.height} pixels, and it is "
                f"{look.size[0]} x {look.size[1]}. Correct the size, and the labels too if the image was resized."
            )
            yield Problem(locator.size(sample), "image-size", message, "error")


def _shape_problems(sample: Sample, locator: Locator) -> Iterator[Problem]:
    """What readers leave as it is: they clip and skip boxes, but not outlined text."""
    if not (found := sample.instances):
        return
    drawn: Any = [None] * len(found) if found.polygons is None else found.polygons
    faults = {}
    if outlined := [i for i, polygon in enumerate(drawn) if polygon is not None]:
        crossed = np.array(outlined)[crosses_itself([drawn[i] for i in outlined])]
        faults["polygon-crossed"] = crossed.tolist(), "crosses itself. Redraw it"
    limits = np.tile((sample.width or np.inf, sample.height or np.inf), 2)
    outside = ((found.boxes < -_ROUNDING) | (found.boxes > limits + _ROUNDING)).any(axis=1)
    faults["box-outside"] = np.flatnonzero(outside), f"reaches past the {sample.width} x {sample.height} image"
    faults["box-empty"] = np.flatnonzero((found.boxes[:, 2:] <= found.boxes[:, :2]).any(axis=1)), "has no area"
    firsts: dict[Any, int] = {}
    keys = zip(found.labels, map(bytes, found.boxes), (b"" if p is None else p.tobytes() for p in drawn), strict=True)
    again = [i for i, key in enumerate(keys) if firsts.setdefault(key, i) != i]
    faults["repeated-object"] = again if found.masks is None else [], "is labelled twice. Remove one"
    for code, (places, fault) in faults.items():
        for i in places:
            where = locator.picture(sample) if drawn[i] is None else locator.shape(sample, drawn[i])
            corners = ", ".join(f"{value:g}" for value in found.boxes[i])
            yield Problem(where, code, f"the {found.labels[i]} at ({corners}) in {sample.name} {fault}.")


def _class_problems(parts: dict[str, Dataset], locator: Locator) -> Iterator[Problem]:
    """A class that the set's own list lacks, or that a model could not learn. Each is told once, where it first is."""
    firsts = {name: _first_of_each_class(dataset) for name, dataset in parts.items()}
    for name, dataset in parts.items():
        declared = dataset.extras.get("declared_classes")
        for label, sample in firsts[name].items():
            if declared and label not in declared:
                message = f"the class '{label}' is not in the set's list of classes. Correct its spelling or add it."
            elif firsts.get("train") and label not in firsts["train"]:
                message = f"the class '{label}' is in {name}, and on no training image."
            else:
                continue
            yield Problem(locator.label(sample, label), "unknown-class", message)
        numbers = parts["train"].class_numbers if "train" in parts else {}
        for label, number in dataset.class_numbers.items():
            if numbers.get(label, number) != number and dataset.samples:
                message = f"the class '{label}' has the id {number} here and {numbers[label]} in train."
                yield Problem(dataset.samples[0].origin, "class-id", message)


def _first_of_each_class(dataset: Dataset) -> dict[str, Sample]:
    labelled = ((sample.instances.labels.tolist(), sample) for sample in dataset.samples[::-1] if sample.instances)
    return {label: sample for labels, sample in labelled for label in labels if label != VOID}


def _duplicates(parts: dict[str, Dataset], looks: Sequence[Look], locator: Locator) -> Iterator[Problem]:
    samples = [sample for dataset in parts.values() for sample in dataset.samples]
    homes = [name for name, dataset in parts.items() for _ in dataset.samples]
    copies = {place: (first, "looks the same as") for first, place in alike(looks)}
    copies |= {place: (group[0], "is identical to") for group in identical(samples, looks) for place in group[1:]}
    for place, (first, relation) in sorted(copies.items()):
        ours, theirs = (f"{samples[i].name} in {homes[i]}" if homes[i] else samples[i].name for i in (place, first))
        if homes[place] != homes[first]:
            message = f"{ours} {relation} {theirs}, so scores on {homes[place]} are too kind. Remove one."
            yield Problem(locator.picture(samples[place]), _ACROSS, message)
        elif _tasks(samples[place]) == _tasks(samples[first]):  # a picture may be listed for boxes and for masks
            yield Problem(locator.picture(samples[place]), "duplicate-image", f"{ours} {relation} {theirs}.")


def _tasks(sample: Sample) -> tuple[bool, bool]:
    return sample.instances is None, sample.has_semantic

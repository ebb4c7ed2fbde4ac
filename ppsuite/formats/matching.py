"""Pairing predictions from any tool with the images of the truth."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ppsuite.errors import UserError
from ppsuite.formats.base import UNSIZED
from ppsuite.formats.listing import fold, without_image_suffix
from ppsuite.formats.orientation import reoriented
from ppsuite.formats.problems import require_sound
from ppsuite.records import Dataset, Instances, Problem, Sample, objects

log = logging.getLogger(__name__)
_PREFIX = re.compile(r"^(poly_gt_|res_|gt_)")


def align(truth: Dataset, predictions: Dataset) -> list[Sample]:
    """One prediction for each true sample, in order; an empty one where there is none."""
    paired, strangers = pair(truth, predictions)
    if strangers and not paired:
        raise no_match(truth, strangers)
    if strangers:
        log.warning("%d predicted images are not in the truth and do not count: %s", len(strangers), some(strangers))
    if missing := [sample for place, sample in enumerate(truth.samples) if place not in paired]:
        log.warning("%d of %d images have no result and count as empty: %s", len(missing), len(truth), some(missing))
    return [paired.get(place) or _fitted(sample, None) for place, sample in enumerate(truth.samples)]


def no_match(truth: Dataset, strangers: list[Sample]) -> UserError:
    example = f", whose images are named like {truth.samples[0].name}" if truth.samples else ""
    return UserError(
        f"{strangers[0].origin}: no predicted image, such as {strangers[0].name}, is in the truth{example}. "
        "Check the paths and --split."
    )


def pair(truth: Dataset, predictions: Dataset) -> tuple[dict[int, Sample], list[Sample]]:
    """The predictions by the place of their true sample, with its name and size; and those that have none.

    Images are paired by path, name, stem or, in files that hold only ids, by id. Where the predictions have
    `extras["numbered_classes"]`, their labels are numbers, and become the truth's names.
    """
    places = defaultdict(list)
    for place, sample in enumerate(truth.samples):
        for key in dict.fromkeys([*_keys(sample), ("id", str(sample.extras.get("id")))]):
            places[key].append(place)
    paired: dict[int, Sample] = {}
    strangers = []
    for predicted in named_classes(truth, predictions):
        by_id = str(predicted.extras.get("id")) == predicted.name
        keys = [("id", predicted.name), *_keys(predicted)] if by_id else _keys(predicted)
        found = next((places[key] for key in keys if key in places), [])
        if len(found) > 1 and len({truth.samples[place].name for place in found}) == 1:
            found = [next((place for place in found if place not in paired), found[0])]  # listed twice in the truth
        if not found:
            strangers.append(predicted)
        elif len(found) > 1:
            a, b = (truth.samples[place].name for place in found[:2])
            raise UserError(f"{predicted.origin}: {predicted.name} could be {a} or {b}. Give its folder too.")
        elif found[0] in paired:
            raise UserError(
                f"{predicted.origin}: a second result for {truth.samples[found[0]].name}; "
                f"the first is {paired[found[0]].origin}. Keep one."
            )
        else:
            paired[found[0]] = predicted
    return {place: _fitted(truth.samples[place], found) for place, found in paired.items()}, strangers


def some(samples: list[Sample]) -> str:
    return ", ".join(sample.name for sample in samples[:3]) + ", ..." * (len(samples) > 3)


def _keys(sample: Sample) -> Iterator[tuple[Any, ...]]:
    """From the most telling to the least: ever shorter ends of the path, then the bare stem."""
    page = sample.page or 1
    if sample.path:
        yield "file", sample.path.absolute(), page
    name = fold(sample.name)
    whole = fold(str(sample.path)) if sample.path else name
    for path in dict.fromkeys([whole, name, without_image_suffix(whole), without_image_suffix(name)]):
        pieces = path.split("/")
        for start in range(len(pieces)):
            yield "path", "/".join(pieces[start:]), page
    stem = _PREFIX.sub("", without_image_suffix(name).rpartition("/")[2])
    yield "stem", stem, page
    if stem.isdigit():
        yield "number", stem.lstrip("0"), page


def _fitted(truth: Sample, predicted: Sample | None) -> Sample:
    if predicted is None:
        nothing = Instances.of(polygons=[], scores=[], texts=[])
        predicted = Sample(truth.name, instances=nothing, text=None if truth.text is None else "", page=truth.page)
    if UNSIZED in predicted.extras or UNSIZED in truth.extras:
        predicted = _sized(truth, predicted)
    predicted = reoriented(replace(predicted, name=truth.name, path=truth.path or predicted.path), truth.as_stored)
    return replace(predicted, width=predicted.width or truth.width, height=predicted.height or truth.height)


def _sized(truth: Sample, predicted: Sample) -> Sample:
    """Fractions and run lengths become pixels once the truth tells the picture's size."""
    if UNSIZED in predicted.extras and truth.width:
        extras, problems = dict(predicted.extras), list[Problem]()
        found = extras.pop(UNSIZED)(truth.width, truth.height, problems)
        require_sound(Dataset([], problems=problems))
        labels = found.labels if predicted.instances is None else predicted.instances.labels  # they may be renamed
        return replace(predicted, instances=replace(found, labels=labels), extras=extras)
    both_fractions = UNSIZED in truth.extras and UNSIZED in predicted.extras and predicted.instances is not None
    if truth.instances is not None and (
        both_fractions or (predicted.instances is not None and not predicted.instances)
    ):
        return predicted
    raise UserError(
        f"{(truth if UNSIZED in truth.extras else predicted).origin}: these labels need the size of the image "
        f"{truth.name}, which was not found. Give as the truth the folder that holds both the images and the labels."
    )


def named_classes(truth: Dataset, predictions: Dataset) -> list[Sample]:
    """`numbered_classes` is "id" for the truth's own numbers, as in COCO results, or "index" for places from 0."""
    numbering = predictions.extras.get("numbered_classes")
    if not numbering:
        return predictions.samples
    names = {str(place): name for place, name in enumerate(truth.classes)}
    if truth.class_numbers:
        ordered = sorted(truth.class_numbers, key=truth.class_numbers.__getitem__)
        names = {str(place if numbering == "index" else truth.class_numbers[n]): n for place, n in enumerate(ordered)}
    renamed = []
    for sample in predictions.samples:
        if sample.instances is not None:
            if strange := [label for label in sample.instances.labels if label not in names]:
                known = ", ".join(f"{number} ({name})" for number, name in list(names.items())[:10])
                raise UserError(
                    f"{sample.origin}: the truth has no class number {strange[0]}. "
                    f"Number them as it does: {known}{', ...' * (len(names) > 10)}."
                )
            labels = objects(names[label] for label in sample.instances.labels)
            sample = replace(sample, instances=replace(sample.instances, labels=labels))
        renamed.append(sample)
    return renamed

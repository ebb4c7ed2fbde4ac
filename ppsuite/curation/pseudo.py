"""Adding a model's confident predictions to a training set."""

import logging
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ppsuite import formats
from ppsuite.curation.convert import names_a_file
from ppsuite.curation.joining import is_nameless
from ppsuite.curation.parts import read_training_parts
from ppsuite.curation.pictures import has_picture, identical
from ppsuite.curation.saving import require_new, save
from ppsuite.errors import UserError
from ppsuite.formats.base import UNSIZED
from ppsuite.formats.listing import Listing, fold, sample_of
from ppsuite.formats.matching import named_classes, pair, some
from ppsuite.formats.objects.shapes import repair
from ppsuite.formats.provenance import MODEL_LABELLED, is_model_labelled
from ppsuite.formats.reading import File
from ppsuite.formats.semantic import size_of
from ppsuite.records import Dataset, Sample, objects
from ppsuite.scoring import read_predictions

log = logging.getLogger(__name__)


def add_pseudo_labels(
    path: str | Path,
    pred: str | Path,
    out: str | Path,
    threshold: float = 0.3,
    images: str | Path | None = None,
    split: str | None = None,
    format: str | None = None,
    pred_format: str | None = None,
    to: str | None = None,
) -> dict[str, Any]:
    """Write the training set with each new picture that has a prediction at or above `threshold`, and count them.

    A folder also gets the val part. Labels by people are never replaced; those of an earlier round are.

    >>> add_pseudo_labels("train.json", "submission.csv", "more.json", 0.5)["added_images"]
    """
    if not 0 <= threshold <= 1:
        raise UserError(f"--threshold is a score from 0 to 1, not {threshold}.")
    require_new(out := Path(out).expanduser())
    source = formats.discover(path, None, format)
    train = read_training_parts(source, split)
    others = {"val": formats.require_sound(source.read("val"))} if "val" in source.parts and not split else {}
    words = all(sample.text is not None and sample.instances is None for sample in train.samples)
    predicted = read_predictions(pred, "words" if words else None, pred_format)
    predicted = replace(predicted, samples=named_classes(train, predicted), extras={})
    found = _with_pictures(predicted, Listing(source.path), images)
    kept = [sure for sample in found if (sure := _confident(sample, threshold, train))]
    by_people = [s for part in (train, *others.values()) for s in part.samples if not is_model_labelled(s)]
    known = _among(kept, by_people)
    if known:
        message = "%d predicted pictures have labels already, and were not added: %s. For namesakes, give --images."
        log.warning(message, len(known), some([*known]))
    added = Dataset([])
    added.samples = [_as_labels(sample, added) for sample in kept if sample not in known]
    added.samples = [sample for sample in formats.require_sound(added).samples if _has_labels(sample)]
    earlier = _among([sample for sample in train.samples if is_model_labelled(sample)], added.samples)
    train = train.subset([*(sample for sample in train.samples if sample not in earlier), *added.samples])
    if others and names_a_file(out):
        log.info("A file holds one part: give the val part to training with --val.")
    save({"train": train} | ({} if names_a_file(out) else others), out, to)
    return {
        "out": out,
        "images": len(train),
        "added_images": len(added),
        "added_objects": sum(len(sample.instances or ()) for sample in added.samples),
        "below_threshold": len(found) - len(kept),
        "labelled_already": len(known),
        "replaced": len(earlier),
    }


def _with_pictures(predicted: Dataset, near: Listing, images: str | Path | None) -> list[Sample]:
    """Pictures are those of `images`, or else lie near the predictions or near the training labels."""
    if images is None:
        if nameless := next(filter(is_nameless, predicted.samples), None):
            raise UserError(f"{nameless.origin} knows its images only by id. Give --images with a COCO file of them.")
        anchor = near.files[0] if near.single else File("labels", "")
        found = ((s, None if has_picture(s) else near.find_image(s.name, anchor)) for s in predicted.samples)
        return [replace(s, path=file.path) if file and _fits(file, s.name) else s for s, file in found]
    if (place := Path(images).expanduser()).is_dir():
        catalogue = Dataset([sample_of(file, name=file.name) for file in Listing(place).images])
    else:
        catalogue = formats.read(place)
    paired, strangers = pair(catalogue, predicted)
    if strangers:
        raise UserError(f"{len(strangers)} predicted images are not in {images}: {some(strangers)}.")
    return [paired[place] for place in sorted(paired)]


def _fits(file: File, name: str) -> bool:
    """A training picture must not stand in for a missing one of the same name in another folder."""
    return "/" not in name or fold(file.location).split("/")[-2:-1] == fold(name).split("/")[-2:-1]


def _confident(sample: Sample, threshold: float, train: Dataset) -> Sample | None:
    """Only the kinds of label that the training set has. A semantic map has no score, and is taken whole."""
    found = sample.instances if train.classes or not train.semantic_classes else None
    if found is not None and found.scores is not None:
        found = found[found.scores >= threshold]
    if found and train.classes and (strange := sorted(set(found.labels).difference(train.classes))):
        known = ", ".join(train.classes[:20])
        raise UserError(f"{sample.origin}: the class '{strange[0]}' is not among the training set's: {known}.")
    sure = replace(sample, instances=found)
    if not train.semantic_classes:
        sure.semantic = sure.load_semantic = None
    if found is not None or sample.extras.get("score", 1.0) < threshold:
        sure.text = None
    return sure if _has_labels(sure) else None


def _has_labels(sample: Sample) -> bool:
    return bool(sample.instances or sample.text or sample.has_semantic)


def _among(samples: list[Sample], others: list[Sample]) -> dict[Sample, None]:
    """Those that are one of the others: by their files' bytes or, where a picture is missing, by name."""
    groups = (group for group in identical([*samples, *others]) if group[-1] >= len(samples))
    same = {samples[place] for group in groups for place in group if place < len(samples)}
    names = Counter((fold(other.name), other.path is None) for other in others)
    return dict.fromkeys(
        s for s in samples if s in same or names[fold(s.name), True] or (s.path is None and names[fold(s.name), False])
    )


def _as_labels(sample: Sample, added: Dataset) -> Sample:
    """With the picture's true size, clipped to it, and without the ids that belonged to another set."""
    if UNSIZED in sample.extras or not (has_picture(sample) or sample.width or sample.instances is None):
        raise UserError(
            f"{sample.origin}: the image {sample.name} was not found, so its size is unknown. "
            "Give --images with its folder, or with a COCO file that lists it."
        )
    labelled = replace(sample, extras={MODEL_LABELLED: True})
    if has_picture(sample):
        labelled.width, labelled.height = size_of(replace(sample, width=0))
    if (found := sample.instances) is None:
        return labelled
    # Under the name "score", it would make readers take the file for predictions.
    scores = np.ones(len(found)) if found.scores is None else found.scores
    extras = objects({MODEL_LABELLED: True, "model_score": round(score, 6)} for score in scores.tolist())
    labelled.instances = replace(found, boxes=found.boxes.copy(), scores=None, extras=extras)
    return repair(labelled, lambda _: sample.origin, added.problems)

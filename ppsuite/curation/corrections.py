"""Handing suspect pictures out as labelme files, and taking the corrected ones back into the data set."""

import hashlib
import json
import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ppsuite import formats
from ppsuite.curation.parts import sound_parts
from ppsuite.curation.pictures import has_picture
from ppsuite.curation.saving import require_new, save
from ppsuite.errors import UserError
from ppsuite.files import write_text
from ppsuite.formats.listing import without_image_suffix
from ppsuite.formats.objects.exporting import extras_of
from ppsuite.formats.objects.shapes import VOID
from ppsuite.formats.reading import File
from ppsuite.formats.writing import file_names
from ppsuite.records import Dataset, Instances, Sample, objects

log = logging.getLogger(__name__)

_FOLDER, _MANIFEST = "labelme", "suspects.json"
_GEOMETRY = ("bbox", "area", "segmentation", "_figure")  # in an object's extras, and stale once it is redrawn


def hand_out(suspects: Dataset, parts: Mapping[Sample, str], folder: Path) -> dict[Sample, str]:
    """Write the labelme files with their pictures, and a note of where each belongs. Gives each sample's file."""
    if not suspects.samples:
        return {}
    for note in formats.write(suspects, folder / _FOLDER, "labelme", any(map(has_picture, suspects.samples))):
        log.warning("%s", note)
    names = [f"{without_image_suffix(name)}.json" for name in file_names(suspects.samples)]
    manifest = {
        name: {"part": parts[sample], "image": sample.name, "labels": _digest(sample.instances)}
        for name, sample in zip(names, suspects.samples, strict=True)
    }
    write_text(folder / _MANIFEST, json.dumps(manifest, indent=1))
    return {sample: f"{_FOLDER}/{name}" for sample, name in zip(suspects.samples, names, strict=True)}


def merge_corrections(
    path: str | Path,
    review: str | Path,
    out: str | Path,
    split: str | None = None,
    format: str | None = None,
    to: str | None = None,
) -> dict[str, Any]:
    """Write the data set again with the labels of a review's labelme files. Untouched objects stay as they were."""
    require_new(out := Path(out).expanduser())
    folder, manifest = _manifest(Path(review).expanduser())
    parts = sound_parts(formats.discover(path, None, format), split)
    corrected = formats.require_sound(formats.read(folder / _FOLDER, format="labelme"))
    places = {(name, s.name, _digest(s.instances)): s for name, part in parts.items() for s in part.samples}
    classes = [*corrected.extras["declared_classes"], *(name for part in parts.values() for name in part.classes)]
    counts = Counter(changed_images=0, added=0, removed=0, redrawn=0)
    for fixed in corrected.samples:
        if (entry := manifest.get(Path(fixed.origin).name)) is None:
            raise UserError(f"{fixed.origin} is not a file of this review. Give it its old name, or move it away.")
        if (sample := places.get(entry)) is None:
            raise UserError(
                f"{fixed.origin}: {path} does not have {entry[1]} with the labels that were reviewed. "
                "Give the data set and --split that the review was made from."
            )
        assert sample.instances is not None and fixed.instances is not None
        if strange := sorted(set(fixed.instances.labels).difference(classes, [VOID], sample.instances.labels)):
            fix = f"Correct its spelling, or add it to {folder / _FOLDER / 'labels.txt'}."
            raise UserError(f"{fixed.origin}: '{strange[0]}' is not a class of the data set. {fix}")
        sample.instances, changes = _merged(sample, fixed)
        counts.update(changes, changed_images=int(any(changes.values())))
    save(parts, out, to)
    return {"out": out, "files": len(corrected), **counts}


def _manifest(review: Path) -> tuple[Path, dict[str, tuple[str, str, str]]]:
    """The review's folder, and for each labelme file its part, image and former labels."""
    folder = next((place for place in (review, review.resolve().parent) if (place / _MANIFEST).is_file()), None)
    if folder is None:
        raise UserError(f"{review} has no {_MANIFEST}. Give --merge the folder that `data review --out` wrote.")
    try:
        entries = File(_MANIFEST, str(folder / _MANIFEST)).json().items()
        return folder, {name: (str(e["part"]), str(e["image"]), str(e["labels"])) for name, e in entries}
    except (AttributeError, KeyError, TypeError):
        raise UserError(f"{folder / _MANIFEST} is damaged. Make the review again, and copy it from there.") from None


def _digest(found: Instances | None) -> str:
    listed = None if found is None else [found.labels.tolist(), found.boxes.round(2).tolist()]
    return hashlib.sha256(json.dumps(listed).encode()).hexdigest()[:16]


def _as_handed_out(sample: Sample, like: Sample) -> dict[int, Instances]:
    """Each object, by its place, as an untouched labelme file gives it back: clipped, say, or with a tighter box."""
    assert sample.instances is not None
    numbered = objects(extras_of(sample.instances, i) | {"id": i} for i in range(len(sample.instances)))
    plain = Sample("plain.png", None, like.width, like.height, replace(sample.instances, extras=numbered))
    with TemporaryDirectory() as folder:
        formats.write(Dataset([plain]), folder, "labelme")
        found = formats.read(folder, format="labelme").samples[0].instances or Instances.of()
    return {extras_of(found, j)["id"]: found[j] for j in range(len(found))}


def _merged(sample: Sample, fixed: Sample) -> tuple[Instances, dict[str, int]]:
    """The objects of `fixed`. Those that were there before keep their ids and fields."""
    before, after = sample.instances, fixed.instances
    assert before is not None and after is not None
    free = _as_handed_out(sample, fixed)
    unseen = before[[i for i in range(len(before)) if i not in free]]  # such as text that lies off the picture
    boxes = np.array([free[i].boxes[0] if i in free else [np.inf] * 4 for i in range(len(before))]).reshape(-1, 4)
    pieces: list[Instances | None] = []
    for j in range(len(after)):
        near = np.flatnonzero((np.abs(boxes - after.boxes[j]) < 0.01).all(axis=1)).tolist()
        same = next((i for i in near if i in free and _same(free[i], after[j], fixed)), -1)
        pieces.append(before[same] if free.pop(same, None) else None)
    ids = {str(extras["id"]): i for i in free if "id" in (extras := extras_of(before, i))}
    counts, merged = Counter(removed=len(free)), []
    for j, piece in enumerate(pieces):
        if piece is None:
            extras = dict(extras_of(after, j))
            if (old := ids.pop(str(extras.pop("id", None)), None)) is not None:
                extras = {key: value for key, value in extras_of(before, old).items() if key not in _GEOMETRY} | extras
            piece = replace(after[j], scores=None, extras=objects([extras]))
            if before.texts is not None and piece.texts is None:  # labelme's own field for words on a new shape
                piece.texts = objects([extras.get("description", "")])
            counts.update({"added": 1} if old is None else {"redrawn": 1, "removed": -1})
        merged.append(piece)
    return Instances.concat([*merged, unseen]) if any(counts.values()) else before, counts


def _same(old: Instances, new: Instances, sample: Sample) -> bool:
    """Of two single objects with one box."""
    texts = ["" if one.texts is None else one.texts[0] for one in (old, new)]
    if (old.labels[0], old.ignore[0], texts[0]) != (new.labels[0], new.ignore[0], texts[1]):
        return False
    if any(one.masks is not None and one.masks[0] is not None for one in (old, new)):
        size = np.maximum((sample.width, sample.height), np.ceil(old.boxes[0, 2:])).astype(int)
        return np.array_equal(old.patches(*size)[0].bits, new.patches(*size)[0].bits)
    (ours,), (theirs,) = old.outlines(), new.outlines()
    return ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=0, atol=0.01)

"""Stratified K-fold splits of a data set, written in its own format."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ppsuite import formats
from ppsuite.curation.contents import class_counts
from ppsuite.curation.parts import read_training_parts
from ppsuite.curation.pictures import has_picture, identical
from ppsuite.curation.saving import LISTS, are_packed, findable, format_for
from ppsuite.curation.stratification import stratify
from ppsuite.errors import UserError
from ppsuite.files import require_empty, whole_folder
from ppsuite.formats.objects.coco_writing import without_collector, write_subsets
from ppsuite.formats.objects.exporting import attributes_of
from ppsuite.formats.provenance import is_model_labelled
from ppsuite.formats.writing import LINKED
from ppsuite.records import Dataset, Sample

log = logging.getLogger(__name__)

MAX_FOLDS = 100
_OBJECTS = 1 / 16  # how much a class's objects count beside the pictures that show it


@dataclass(frozen=True)
class Folds:
    """Which pictures each fold validates and trains on, and how even the folds are."""

    fold_of: NDArray[np.intp]  #: for each picture, from 0; -1 for one that is in every training part
    model_labelled: NDArray[np.bool_]  #: these are left out where their fold validates
    classes: list[str]
    counts: NDArray[np.int64]  #: folds x classes, in the validation parts

    def val(self, fold: int) -> NDArray[np.intp]:
        return np.flatnonzero((self.fold_of == fold) & ~self.model_labelled)

    def train(self, fold: int) -> NDArray[np.intp]:
        return np.flatnonzero(self.fold_of != fold)


def assign_folds(dataset: Dataset, k: int = 5, seed: int = 0, groups: str | None = None) -> Folds:
    """Balance the pictures, each class's objects, and the pictures that show each class.

    Copies of one file stay together, and so do `groups`: "folder", a field of the images, or a regular expression.
    """
    if not 2 <= k <= MAX_FOLDS or seed < 0:
        raise UserError(f"--k is from 2 to {MAX_FOLDS} and --seed is 0 or more, not {k} and {seed}.")
    classes, counts = class_counts(dataset)
    guessed = np.array([is_model_labelled(sample) for sample in dataset.samples], bool)
    unit_of, own = _units(dataset.samples, groups), np.flatnonzero(~guessed)
    units, places, sizes = np.unique(unit_of[own], return_inverse=True, return_counts=True)
    if len(units) < k:
        what = "groups of pictures" if len(units) < len(own) else "pictures that are not model-labelled"
        raise UserError(f"{k} folds need at least {k} {what}, and there are {len(units)}. Lower --k.")
    members = sparse.csr_array((np.ones(len(own)), (places, own)), (len(units), len(dataset)))
    fold_of_unit = np.full(len(dataset), -1)
    amounts, importance = members @ sparse.hstack([counts, counts > 0]), np.repeat([_OBJECTS, 1], len(classes))
    fold_of_unit[units] = stratify(amounts, importance, sizes, k, seed)
    fold_of = fold_of_unit[unit_of]
    totals = np.array([counts[own[fold_of[own] == fold]].sum(axis=0) for fold in range(k)], np.int64)
    return Folds(fold_of, guessed, classes, totals)


@without_collector()
def save_folds(
    path: str | Path,
    out: str | Path | None = None,
    k: int = 5,
    seed: int = 0,
    groups: str | None = None,
    split: str | None = None,
    format: str | None = None,
    to: str | None = None,
) -> tuple[Folds, list[dict[str, Any]]]:
    """Write `cv_train_N` and `cv_val_N` for N from 1 into a new folder, by default `folds`. Also gives a row a fold.

    >>> save_folds("trash/train.json", "folds")[1][0]["val"]
    PosixPath('folds/cv_val_1.json')
    """
    out = _free_folder() if out is None else Path(out).expanduser()
    require_empty(out)
    dataset = read_training_parts(formats.discover(path, None, format), split)
    folds, to = assign_folds(dataset, k, seed, groups), format_for(dataset, to)
    suffix = "" if are_packed(dataset.samples) else LISTS.get(to, "")
    subsets = {
        f"cv_{part}_{fold + 1}{suffix}": places(fold)
        for fold in range(k)
        for part, places in (("train", folds.train), ("val", folds.val))
    }
    with whole_folder(out) as folder:
        for note in dict.fromkeys(_write(dataset, {folder / name: own for name, own in subsets.items()}, to)):
            log.warning("%s", note)
    if guessed := int(folds.model_labelled.sum()):
        log.info("%d model-labelled pictures are in no validation part.", guessed)
    return folds, [
        {
            "fold": fold + 1,
            **{part: out / f"cv_{part}_{fold + 1}{suffix}" for part in ("train", "val")},
            "train_images": len(folds.train(fold)),
            "val_images": len(folds.val(fold)),
            "val_counts": dict(zip(folds.classes, folds.counts[fold].tolist(), strict=True)),
        }
        for fold in range(k)
    ]


def _free_folder() -> Path:
    folders = map(Path, chain(["folds"], (f"folds{number}" for number in count(2))))
    return next(folder for folder in folders if not folder.exists())


def _write(dataset: Dataset, subsets: dict[Path, NDArray[np.intp]], format: str) -> Iterator[str]:
    first = next(iter(subsets))
    if first.suffix:
        samples = findable(dataset.samples, first)
    else:
        samples = [replace(sample, extras=sample.extras | {LINKED: True}) for sample in dataset.samples]
    if first.suffix and format == dataset.format == "coco" and len({sample.origin for sample in samples}) == 1:
        write_subsets(dataset.subset(samples), subsets)
        return
    images = not first.suffix and any(map(has_picture, samples))
    for path, places in subsets.items():
        yield from formats.write(dataset.subset(samples[place] for place in places), path, format, images)


def _units(samples: Sequence[Sample], groups: str | None) -> NDArray[np.intp]:
    """A number for each picture, shared by those that must stay together."""
    copies = [(group[0], place) for group in identical(samples) for place in group[1:]]
    if copies:
        log.info("%d pictures are copies of others, and share their fold.", len(copies))
    firsts: dict[str, int] = {}
    keys = _group_keys(samples, groups) if groups else []
    ties = np.array([*copies, *((firsts.setdefault(key, i), i) for i, key in enumerate(keys))], int).reshape(-1, 2)
    graph = sparse.csr_matrix((np.ones(len(ties)), tuple(ties.T)), (len(samples),) * 2)
    return connected_components(graph, directed=False)[1]


def _group_keys(samples: Sequence[Sample], groups: str) -> list[str]:
    keys = [(attributes_of(sample.extras) | sample.extras).get(groups) for sample in samples]
    if groups == "folder" and keys.count(None) == len(keys):
        keys = [(sample.path or Path(sample.name)).parent for sample in samples]
    elif keys.count(None) == len(keys):
        try:
            matches = [re.search(groups, sample.name) for sample in samples]
        except re.error as error:
            raise UserError(
                f"--groups {groups} is no field of the images, nor a regular expression: {error}."
            ) from None
        keys = [match and match[1 if match.re.groups else 0] for match in matches]
    if loose := [s for s, key in zip(samples, keys, strict=True) if key is None and not is_model_labelled(s)]:
        raise UserError(
            f"{loose[0].origin}: --groups {groups} is neither a field of {loose[0].name} nor found in its name "
            f"({len(loose)} of {len(samples)} pictures). Give 'folder', a field that all have, or a regular expression."
        )
    return [f"alone {place}" if key is None else f"in {key}" for place, key in enumerate(keys)]

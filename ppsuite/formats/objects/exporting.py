"""What the writers of boxes and masks share: names, sizes, outlines and plain numbers."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ppsuite.errors import UserError
from ppsuite.formats.listing import fold, without_image_suffix
from ppsuite.formats.objects.mask_files import objects_in
from ppsuite.formats.objects.shapes import OBJECT
from ppsuite.formats.semantic import is_background, size_of
from ppsuite.geometry.outlines import join, rings_of
from ppsuite.records import IGNORE_INDEX, Dataset, Instances, Sample


def image_ids(samples: Sequence[Sample]) -> list[str]:
    """Each picture's stem, or its path where two share a stem."""
    paths = [without_image_suffix(s.name.replace("\\", "/")) + (f"_page{s.page}" if s.page else "") for s in samples]
    counts = Counter(fold(path.rpartition("/")[2]) for path in paths)
    return [
        stem if counts[fold(stem := path.rpartition("/")[2])] == 1 else path if sample.page else sample.name
        for path, sample in zip(paths, samples, strict=True)
    ]


def known_size(sample: Sample) -> tuple[int, int]:
    """Width and height, or zeros, for formats that can do without."""
    with suppress(UserError):
        return size_of(sample)
    return 0, 0


def classes_of(*datasets: Dataset) -> list[str]:
    """The classes that are listed, then any other that an object has."""
    groups = (sample.instances for dataset in datasets for sample in dataset.samples if sample.instances)
    seen = {label for found in groups for label in found.labels.tolist()}
    return list(dict.fromkeys([*(name for dataset in datasets for name in dataset.classes), *sorted(seen)]))


def objects_of(dataset: Dataset) -> tuple[Dataset, list[str]]:
    """The data set with objects in every sample and all their classes listed, and notes.

    Where there are only semantic maps, each connected region is an object.
    """
    samples, notes = dataset.samples, []
    if maps := sum(sample.has_semantic for sample in samples):
        if labelled := [sample for sample in samples if sample.instances is not None]:
            alone = f", and with them {len(samples) - len(labelled)} images that have no other labels"
            samples, notes = labelled, [f"{maps} semantic maps were left out{alone * (labelled != samples)}."]
        else:
            samples = [replace(s, instances=regions(s.semantic_map(), dataset.semantic_classes)) for s in samples]
            dataset = replace(dataset, classes=[name for name in dataset.semantic_classes if not is_background(name)])
            notes = [f"{maps} semantic maps became one object for each connected region, with void as background."]
    samples = [replace(s, instances=Instances.of()) if s.instances is None else s for s in samples]
    return replace(dataset, samples=samples, classes=classes_of(dataset.subset(samples))), notes


def regions(semantic: NDArray[Any] | None, classes: Sequence[str]) -> Instances:
    """The connected regions of every class but the background."""
    if semantic is None:
        return Instances.of(masks=[])
    labels, masks = [], []
    for index in range(semantic.shape[2]) if semantic.ndim == 3 else np.unique(semantic).tolist():
        name = classes[index] if index < len(classes) else "background" if index == 0 else f"{OBJECT} {index}"
        if semantic.ndim == 3 or not (index == IGNORE_INDEX or is_background(name)):
            bits = semantic[..., index] if semantic.ndim == 3 else semantic == index
            pieces = objects_in(cv2.connectedComponents(bits.astype(np.uint8))[1])
            masks += pieces
            labels += [name] * len(pieces)
    return Instances.of(labels=labels, masks=masks)


def extras_of(found: Instances, i: int) -> dict[str, Any]:
    return {} if found.extras is None else found.extras[i]


def attributes_of(extras: dict[str, Any]) -> dict[str, Any]:
    """An object's or image's named properties, which every tool keeps in its own way."""
    return attributes if isinstance(attributes := extras.get("attributes"), dict) else {}


def public(extras: dict[str, Any]) -> dict[str, Any]:
    """The extra fields that belong in a file."""
    return {key: value for key, value in extras.items() if not key.startswith("_")}


def drawn_rings(found: Instances, i: int) -> list[NDArray[np.float64]]:
    """The polygons that an object was drawn with: none for a box or a painted mask, several for one in pieces."""
    pieces = extras_of(found, i).get("segmentation")
    if found.masks is not None and found.masks[i] is not None:
        if isinstance(pieces, list) and pieces:
            return [np.reshape(piece, (-1, 2)).astype(np.float64) for piece in pieces if len(piece) >= 6]
        if found.polygons is None or found.polygons[i] is None or found.masks[i].area:
            return []
    return [] if found.polygons is None or found.polygons[i] is None else [found.polygons[i]]


def one_outline(found: Instances, i: int) -> NDArray[np.float64] | None:
    """One polygon for the whole of an object, pieces and holes included; None for a box."""
    rings = drawn_rings(found, i)
    if not rings and found.masks is not None and found.masks[i] is not None and found.masks[i].area:
        rings = rings_of(found.masks[i])
    return join(rings) if rings else None


def plain(values: ArrayLike, digits: int = 4) -> Any:
    """Rounded Python numbers, whole ones if all are."""
    rounded = np.round(np.asarray(values, np.float64), digits) + 0.0
    return (rounded if (rounded % 1).any() else rounded.astype(np.int64)).tolist()

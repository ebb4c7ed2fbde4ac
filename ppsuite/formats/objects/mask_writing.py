"""Writing folders of masks."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ppsuite.errors import UserError
from ppsuite.formats.listing import fold, without_image_suffix
from ppsuite.formats.objects.class_lists import write_class_list
from ppsuite.formats.objects.exporting import classes_of, objects_of
from ppsuite.formats.objects.mask_files import write_indices
from ppsuite.formats.objects.mask_pairs import Dates
from ppsuite.formats.objects.object_maps import object_map
from ppsuite.formats.objects.shapes import VOID
from ppsuite.formats.semantic import flattened, rasterize, with_background
from ppsuite.formats.writing import file_names, place_images
from ppsuite.images import write_image
from ppsuite.records import Dataset, Sample


def folder_name(name: str) -> str:
    """A class name as a folder's name, on any system."""
    return re.sub(r'[<>:"/\\|?*\x00-\x1f]|^[. ]|[. ]$', "_", name) or "_"


def _drawn(dataset: Dataset) -> tuple[Dataset, list[str]]:
    """The samples that have semantic maps; if none has, all, with maps of their objects."""
    groups = [sample.instances for sample in dataset.samples if sample.instances]
    objects = sum(map(len, groups))
    if mapped := [sample for sample in dataset.samples if sample.has_semantic]:
        notes = [f"{len(dataset) - len(mapped)} images with no semantic map were left out."] * (
            mapped != dataset.samples
        )
        return dataset.subset(mapped), notes + [f"{objects} objects beside the maps were left out."] * bool(objects)
    classes = with_background([name for name in classes_of(dataset) if name != VOID])
    samples = [replace(s, load_semantic=partial(rasterize, s, classes)) for s in dataset.samples]
    note = f"{objects} objects were drawn into semantic maps: those that touch are joined, and ignored ones are void."
    return replace(dataset, samples=samples, semantic_classes=classes), [note] * bool(objects)


def _place(samples: Sequence[Sample], names: Sequence[str], folder: Path) -> tuple[list[list[str]], list[str]]:
    """Copy the pictures, two dates as two files; returns their paths from `folder`, and notes."""
    paths, files = [], []
    for sample, name in zip(samples, names, strict=True):
        dates = sample.load_image.files if isinstance(sample.load_image, Dates) else ()
        paths.append([f"{date}/{name}" for date in ("AB" if dates else ["images"])])
        files += [Sample(name, file.path, load_image=None if file.path else file.image) for file in dates] or [sample]
    return paths, place_images(files, [path for own in paths for path in own], folder)


def write_class_maps(dataset: Dataset, folder: Path, images: bool) -> list[str]:
    """masks/NAME.png with palette indices, or masks/CLASS/NAME.png in black and white where classes overlap."""
    dataset, notes = _drawn(dataset)
    names, layers = file_names(dataset.samples), [folder_name(name) for name in dataset.semantic_classes]
    for sample, name in zip(dataset.samples, names, strict=True):
        semantic, file = np.asarray(sample.semantic_map()), f"{without_image_suffix(name)}.png"
        if semantic.ndim == 2:
            write_indices(folder / "masks" / file, semantic)
            continue
        if len(set(map(fold, layers))) < len(layers):
            raise UserError("Two classes would share one folder of masks. Give them names that differ in more letters.")
        for index, layer in enumerate(layers):
            write_image(folder / "masks" / layer / file, semantic[..., index] * np.uint8(255))
    write_class_list(folder / "class_names.txt", dataset.semantic_classes)
    return notes + (_place(dataset.samples, names, folder)[1] if images else [])


def write_object_maps(dataset: Dataset, folder: Path, images: bool) -> list[str]:
    """instances/NAME.png with a number for each object, and masks/NAME.png with their classes."""
    dataset, notes = objects_of(dataset)
    for sample, name in zip(dataset.samples, file_names(dataset.samples), strict=True):
        write_indices(folder / "instances" / f"{without_image_suffix(name)}.png", object_map(sample))
    more = write_class_maps(dataset, folder, images)
    notes.append("Each pixel belongs to one object: a later one covers an earlier one.")
    return notes + more[any(sample.instances for sample in dataset.samples) :]


def write_lists(parts: dict[str, Dataset], folder: Path, images: bool) -> list[str]:
    """PaddleSeg's layout: a list for each part, and labels.txt."""
    notes = []
    for part, given in parts.items():
        dataset, more = _drawn(given)
        names = [re.sub(r"\s", "_", sample.name) for sample in dataset.samples]  # PaddleSeg splits rows at spaces
        names = file_names(replace(sample, name=name) for sample, name in zip(dataset.samples, names, strict=True))
        names = [f"{part}/{name}" if part else name for name in names]
        paths, missing = _place(dataset.samples, names, folder) if images else ([[f"images/{n}"] for n in names], [])
        rows, classes = [], dataset.semantic_classes
        for sample, name, own in zip(dataset.samples, names, paths, strict=True):
            indices, classes = flattened(sample, dataset.semantic_classes)
            write_indices(folder / (mask := f"annotations/{without_image_suffix(name)}.png"), indices)
            rows.append(" ".join([*own, mask]))
        write_class_list(folder / f"{part or 'list'}.txt", rows)
        write_class_list(folder / "labels.txt", classes)
        notes += (
            more
            + missing
            + ["Where classes overlap, the last covers the others."] * (classes != dataset.semantic_classes)
        )
    return notes

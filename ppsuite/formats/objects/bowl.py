"""The 2018 Data Science Bowl's layout: ID/images/ID.png, and one file for each object in ID/masks."""

import base64
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ppsuite.errors import UserError
from ppsuite.formats.base import Format, Part, Request
from ppsuite.formats.listing import Listing, part_of, sample_of, without_image_suffix
from ppsuite.formats.objects.caching import digests
from ppsuite.formats.objects.exporting import objects_of
from ppsuite.formats.objects.legend import fit_size
from ppsuite.formats.objects.mask_files import read_values
from ppsuite.formats.objects.shapes import measure
from ppsuite.formats.reading import File
from ppsuite.formats.semantic import canvas_of
from ppsuite.formats.writing import file_names, place_images
from ppsuite.geometry.masks import Patch, paint
from ppsuite.images import write_image
from ppsuite.records import Dataset, Instances, Problem

NUCLEUS = "nucleus"
_FOLDER = re.compile(r"((?:.*/)?)([^/]+)/(images|masks)", re.IGNORECASE)
#: For each picture: its file, if there is one, and its masks.
_Fields = dict[str, tuple[list[File], list[File]]]


def fields_by_part(listing: Listing) -> dict[str, _Fields]:
    """The pictures of each part that has mask files."""
    parts: dict[str, _Fields] = defaultdict(lambda: defaultdict(lambda: ([], [])))
    for file in listing.images:
        if match := _FOLDER.fullmatch(file.folder):
            parts[part_of(match[1])][match[1] + match[2]][match[3].lower() == "masks"].append(file)
    return {
        part: fields
        for part, fields in parts.items()
        if all(len(images) <= 1 for images, _ in fields.values())
        and any(masks and images and name.endswith(images[0].stem) for name, (images, masks) in fields.items())
    }


def _find(listing: Listing, request: Request) -> Iterator[Part]:
    for part, fields in fields_by_part(listing).items():
        yield Part(part, str(listing.root / next(iter(fields)).rpartition("/")[0]), partial(_read, fields))


def _digest(file: File) -> list[Any]:
    values = read_values(file)
    patch = Patch.from_array(values)
    packed = base64.b64encode(np.packbits(patch.bits).tobytes()).decode()
    return [values.shape[::-1], patch.x, patch.y, patch.bits.shape, packed]


def _read(fields: _Fields) -> Dataset:
    dataset = Dataset([], [NUCLEUS])
    found = iter(digests([file for _, masks in fields.values() for file in masks], _digest, "patch 1"))
    for folder, (images, masks) in fields.items():
        name = images[0].base if images else folder.rpartition("/")[2]
        origin = str(Path(str((masks or images)[0])).parent)
        sample, patches = sample_of(images[0] if images else None, name=name, origin=origin), []
        for file, digest in zip(masks, found, strict=False):
            if isinstance(digest, UserError):
                dataset.problems.append(Problem(str(file), "mask-unreadable", str(digest), "error"))
            elif fit_size(sample, tuple(digest[0]), file, dataset.problems):
                _, x, y, shape, packed = digest
                bits = np.unpackbits(np.frombuffer(base64.b64decode(packed), np.uint8), count=shape[0] * shape[1])
                if bits.size:
                    patches.append(Patch(x, y, bits.reshape(shape).view(bool)))
                else:
                    dataset.problems.append(Problem(str(file), "mask-empty", "the mask is empty, and was skipped."))
        if not masks:
            dataset.problems.append(Problem(origin, "no-labels", f"{name} has no masks, and counts as empty."))
        sample.instances = Instances.of(labels=NUCLEUS, masks=patches)
        dataset.samples.append(sample if masks else measure(sample))
    return dataset


def _write(dataset: Dataset, folder: Path, images: bool) -> list[str]:
    dataset, notes = objects_of(dataset)
    names = file_names(dataset.samples)
    stems = [without_image_suffix(name) for name in names]
    for sample, stem in zip(dataset.samples, stems, strict=True):
        size = canvas_of(sample)
        for number, patch in enumerate((sample.instances or Instances.of()).patches(*size), 1):
            write_image(folder / stem / "masks" / f"{number:05}.png", paint([patch], *size).astype(np.uint8) * 255)
    places = [f"{stem}/images/{name}" for stem, name in zip(stems, names, strict=True)]
    return notes + (place_images(dataset.samples, places, folder) if images else [])


BOWL = Format(
    "bowl",
    ("masks", "boxes"),
    "ID/images/ID.png with one mask file for each object in ID/masks",
    _find,
    _write,
    ("boxes", "polygons", "masks", "semantic"),
)

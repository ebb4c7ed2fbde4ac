"""Writing labels in any format, with their images if wanted, and telling what the format could not hold."""

import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from ppsuite.errors import UserError
from ppsuite.files import link, whole_file
from ppsuite.formats import base
from ppsuite.formats.base import UNSIZED, Content, Format
from ppsuite.formats.listing import fold, without_image_suffix
from ppsuite.formats.orientation import reoriented, turning
from ppsuite.formats.provenance import HOLDING_FORMATS, is_model_labelled, write_marks
from ppsuite.images import SUFFIXES, to_rgb8, write_image
from ppsuite.records import Dataset, Instances, Sample
from ppsuite.video import VIDEO_SUFFIXES

#: In `Sample.extras`: where the picture is to be put beside the labels, a link will do.
LINKED = "_linked"

_MOST_STEM_BYTES = 200  # of the 255 that a file's name may have

_LOSSES: dict[Content, str] = {
    "boxes": "holds no objects: {} were left out",
    "polygons": "holds no free polygons: {} were simplified",
    "masks": "holds no object masks: {} were reduced to outlines or boxes",
    "semantic": "holds no semantic maps: {} were left out",
    "labels": "holds no class names: those of {} objects were left out",
    "scores": "holds no scores: {} were left out",
    "ignore": "cannot mark objects as ignored, crowd or difficult: {} lost the mark",
    "texts": "holds no transcriptions: {} were left out",
    "attributes": "holds no attributes or flags: those of {} objects were left out",
    "text": "holds no text for a whole image: {} were left out",
}


def _filled(column: Any, test: Callable[[Any], Any] = lambda value: value is not None) -> int:
    return 0 if column is None else sum(bool(test(value)) for value in column)


_COUNTS: dict[Content, Callable[[Instances], Any]] = {
    "ignore": lambda found: found.ignore.sum(),
    "labels": lambda found: (found.labels != "text").sum(),
    "scores": lambda found: _filled(found.scores),
    "texts": lambda found: _filled(found.texts, bool),
    "masks": lambda found: _filled(found.masks),
    "polygons": lambda found: _filled(found.polygons),
    "attributes": lambda found: _filled(found.extras, lambda extras: extras.get("attributes")),
}


def write(dataset: Dataset, path: str | Path, format: str | None = None, images: bool = False) -> list[str]:
    """Write truth or predictions, and return sentences on what the format could not hold.

    With `images`, the pictures are put beside the labels, so that the output trains as it stands.
    """
    return write_parts({"": dataset}, path, format, images)


def write_parts(
    parts: dict[str, Dataset], path: str | Path, format: str | None = None, images: bool = False
) -> list[str]:
    """Like `write`, for several parts: in the format's own layout, else as PATH/PART or, for a file, NAME_PART."""
    path = Path(path).expanduser()
    target = writer(path, format)
    assert target.write
    samples = [sample for dataset in parts.values() for sample in dataset.samples]
    if target.name != "yolo" and (unsized := [sample for sample in samples if UNSIZED in sample.extras]):
        raise UserError(
            f"{unsized[0].origin}: these labels need the size of the image {unsized[0].name}, which was not found. "
            "Give the folder that holds both the images and the labels."
        )
    if not images:
        parts = {n: part.subset(reoriented(s, target.as_stored) for s in part.samples) for n, part in parts.items()}
    notes = target.write_parts(parts, path, images) if target.write_parts else []
    for name, dataset in {} if target.write_parts else parts.items():
        place = path.with_stem(f"{path.stem}_{name}") if path.suffix and not path.is_dir() else path / name
        own = target.write(dataset, place if name else path, images)
        notes += [f"{name}: {note}" if len(parts) > 1 else note for note in own]
        _mark(dataset.samples, place if name else path, target, images)
    if target.write_parts:
        _mark(samples, path, target, images)
    return [*notes, *_losses(Dataset(samples, format=next((p.format for p in parts.values()), "")), target)]


def _mark(samples: list[Sample], path: Path, target: Format, images: bool) -> None:
    """Without the images, some formats keep a picture's name and others give it a plain one."""
    marked = []
    if target.name not in HOLDING_FORMATS and any(map(is_model_labelled, samples)):
        marked = [pair for pair in zip(samples, file_names(samples), strict=True) if is_model_labelled(pair[0])]
    write_marks(path, [name for sample, plain in marked for name in (plain, plain if images else sample.name)])


def writer(path: Path, format: str | None = None) -> Format:
    """The format of this name, else the one that the path's extension stands for."""
    if format and (named := base.get(format)).write:
        return named
    writable = [candidate for candidate in base.every() if candidate.write]
    if not format and path.suffix and (implied := [f for f in writable if f.suffix == path.suffix.lower()]):
        return implied[0]
    cause = f"The format {format} is only read" if format else f"The name {path} does not tell which format to write"
    raise UserError(f"{cause}. Give --to with one of: {', '.join(candidate.name for candidate in writable)}.")


def _losses(dataset: Dataset, target: Format) -> list[str]:
    counts: Counter[Content] = Counter()
    groups = [sample.instances for sample in dataset.samples if sample.instances]
    counts["semantic"] = sum(sample.has_semantic for sample in dataset.samples)
    counts["text"] = sum(bool(sample.text) and sample.instances is None for sample in dataset.samples)
    if not {"boxes", "polygons", "masks", "semantic"}.intersection(target.holds):
        counts["boxes"], groups = sum(map(len, groups)), []
    for content, count in _COUNTS.items():
        counts[content] = 0 if content in target.holds else int(sum(map(count, groups)))
    counts["labels"] *= dataset.format != target.name  # else the format itself supplied the name
    lost = [content for content in _LOSSES if counts[content] and content not in target.holds]
    return [f"The {target.name} format {_LOSSES[content].format(counts[content])}." for content in lost]


class FileNames:
    """Gives each sample a plain image file name. No two share a stem, and none leads out of a folder."""

    def __init__(self) -> None:
        self._taken = Counter[str]()

    def take(self, sample: Sample) -> str:
        name = PurePosixPath(sample.name.replace("\\", "/")).name.encode(errors="replace").decode()
        name = "".join("_" if letter in '<>:"|?*' or letter < " " else letter for letter in name)
        name = name.lstrip(". ") or "image"
        stem = without_image_suffix(name)
        suffix = name[len(stem) :] or (sample.path.suffix if sample.path else "")
        if stem.lower().endswith((".pdf", *VIDEO_SUFFIXES)):
            stem, suffix = stem.rpartition(".")[0], ".png"
        stem = stem.encode()[:_MOST_STEM_BYTES].decode(errors="ignore")
        if sample.page:
            stem, suffix = f"{stem}_page{sample.page}", ".png"
        unique = stem
        while self._taken[fold(unique)]:
            self._taken[fold(stem)] += 1
            unique = f"{stem}_{self._taken[fold(stem)]}"
        self._taken[fold(unique)] += 1
        return unique + (suffix if suffix.lower() in SUFFIXES else ".png")


def file_names(samples: Iterable[Sample]) -> list[str]:
    """A name from `FileNames` for each sample."""
    return list(map(FileNames().take, samples))


def place_images(samples: Sequence[Sample], names: Sequence[str], folder: Path) -> list[str]:
    """Put each sample's picture in `folder` under its name; returns a sentence on those that were not found.

    A picture with an EXIF rotation is saved as its labels see it, so that every tool agrees on where they lie.
    """
    missing, reduced = [], 0
    for sample, name in zip(samples, names, strict=True):
        target = folder / name
        if sample.path is None and sample.image is None and sample.load_image is None:
            missing.append(sample.name)
        elif sample.path and _is_plain_file(sample, sample.path):
            if LINKED in sample.extras and not target.exists():
                link(sample.path, target)
            elif not (target.exists() and target.samefile(sample.path)):
                with whole_file(target) as partial:
                    shutil.copyfile(sample.path, partial)
        elif sample.path and target.exists() and target.samefile(sample.path):
            raise UserError(f"Writing there would replace the image {target}. Name another folder.")
        else:
            pixels = sample.pixels()
            plain = pixels.dtype == np.uint8 and (pixels.ndim == 2 or pixels.shape[2] in (1, 3))
            if not plain and target.suffix.lower() in (".tif", ".tiff"):
                import tifffile

                with whole_file(target) as partial:
                    tifffile.imwrite(partial, pixels, photometric="minisblack", planarconfig="contig")
            else:
                reduced += not plain
                write_image(target, pixels if plain else to_rgb8(pixels), quality=97)
    notes = [f"{len(missing)} images were not found, and so not copied, such as {name}." for name in missing[:1]]
    return notes + [f"{reduced} images with more bands or bits were saved as 8-bit RGB."] * bool(reduced)


def _is_plain_file(sample: Sample, path: Path) -> bool:
    """Whether the file can be copied as it is. A label file could name any file, so only pictures are."""
    changed = sample.image is not None or sample.load_image or sample.page or turning(path)
    return not changed and path.suffix.lower() in SUFFIXES


def listed_images(dataset: Dataset, path: Path, default: str, images: bool) -> tuple[Path, list[str], list[str]]:
    """For a format that is one list: its file, what it calls each image, and notes. `path` may be its folder."""
    path = path / default if path.is_dir() or not path.suffix else path
    if not images:
        names = (
            file_names(dataset.samples) if any(s.page for s in dataset.samples) else [s.name for s in dataset.samples]
        )
        return path, names, []
    folder = "images" if path.name == default else f"{path.stem}_images"  # several lists may share a folder
    names = [f"{folder}/{name}" for name in file_names(dataset.samples)]
    return path, names, place_images(dataset.samples, names, path.parent)

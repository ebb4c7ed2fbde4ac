"""Rewriting a data set in another format, with its parts and its pictures."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ppsuite import formats
from ppsuite.errors import UserError
from ppsuite.files import PARTIAL, require_empty, whole_folder, writing
from ppsuite.formats.base import Format
from ppsuite.formats.writing import write_parts, writer
from ppsuite.records import Dataset

_FILE_SUFFIXES = (".json", ".jsonl", ".csv", ".tsv", ".txt", ".xml", ".zip")


@dataclass(frozen=True)
class Conversion:
    """What was written, and what was not."""

    source_format: str
    format: str
    written: list[Path]
    parts: dict[str, dict[str, int]]  #: the images, objects and semantic maps that were read, by part
    warnings: int  #: labels that were repaired or skipped in reading
    notes: list[str]  #: what the target could not hold


def convert(
    path: str | Path,
    out: str | Path,
    to: str | None = None,
    format: str | None = None,
    images: bool = True,
    points: formats.Points = "xy",
    pixel_size: float | None = None,
) -> Conversion:
    """Write every part under `out`, whole or not at all. Nothing that exists is replaced.

    >>> convert("bccd", "bccd_yolo", "yolo").parts["val"]
    {'images': 87, 'objects': 1137, 'maps': 0}
    """
    out = Path(out).expanduser()
    target, is_file = writer(out, to), names_a_file(out)
    if is_file and out.exists():
        raise UserError(f"{out} already exists. Name another file, or remove it first.")
    if not is_file:
        require_empty(out)
    source = formats.discover(path, "words" if target.kinds == ("words",) else None, format, points)
    parts = {name: formats.require_sound(source.read(name)) for name in source.parts}
    _require_something_to_keep(parts, target, path)
    samples = [sample for dataset in parts.values() for sample in dataset.samples]
    pictured = any(sample.path or sample.load_image for sample in samples)
    alike = with_shared_classes(parts, pixel_size)
    if len(parts) == 1 and (is_file or "train" in parts):
        alike = {"": next(iter(alike.values()))}
    written = [] if is_file else [out]
    with files_beside(out, written) if is_file else whole_folder(out) as folder:
        notes = write_parts(alike, folder / out.name if is_file else folder, target.name, images and pictured)
    notes += ["No image was found, so only the labels were written."] * (images and not pictured)
    counts = {name: counts_of(dataset) for name, dataset in parts.items()}
    warnings = sum(len(dataset.problems) for dataset in parts.values())
    return Conversion(next(iter(parts.values())).format, target.name, written, counts, warnings, notes)


def names_a_file(out: Path) -> bool:
    return out.suffix.lower() in _FILE_SUFFIXES and not out.is_dir()


def _require_something_to_keep(parts: dict[str, Dataset], target: Format, path: str | Path) -> None:
    samples = [sample for dataset in parts.values() for sample in dataset.samples]
    if target.holds == ("text",) and all(sample.text is None for sample in samples):
        fix = "Cut the words out with `ppsuite data crops`."
        raise UserError(f"The {target.name} format holds one text for each image, and {path} has shapes. {fix}")
    if "text" not in target.holds and all(s.text is not None and s.instances is None for s in samples):
        raise UserError(f"The {target.name} format holds shapes, and {path} has only texts. Use --to words or lmdb.")


def with_shared_classes(parts: dict[str, Dataset], pixel_size: float | None = None) -> dict[str, Dataset]:
    """A class has one number in all parts, even where some lack it."""
    classes = list(dict.fromkeys(name for dataset in parts.values() for name in dataset.classes))
    longest = max((dataset.semantic_classes for dataset in parts.values()), key=len)
    return {
        name: replace(
            dataset,
            classes=classes,
            semantic_classes=longest if longest[: len(own := dataset.semantic_classes)] == own else own,
            extras=dataset.extras | {"pixel_size": pixel_size},
        )
        for name, dataset in parts.items()
    }


def counts_of(dataset: Dataset) -> dict[str, int]:
    return {
        "images": len(dataset),
        "objects": sum(len(sample.instances or ()) for sample in dataset.samples),
        "maps": sum(sample.has_semantic for sample in dataset.samples),
    }


@contextmanager
def files_beside(out: Path, written: list[Path]) -> Iterator[Path]:
    """Yield a temporary folder, whose entries move to the folder of `out` if all are new."""
    with writing(out):
        out.parent.mkdir(parents=True, exist_ok=True)
    with writing(out), tempfile.TemporaryDirectory(prefix=PARTIAL, dir=out.parent) as name:
        yield Path(name)
        entries = sorted(Path(name).iterdir(), key=Path.is_file)  # the labels last: they show that all is there
        if taken := [place for entry in entries if (place := out.with_name(entry.name)).exists()]:
            raise UserError(f"{taken[0]} already exists. Give --out another name, or remove it first.")
        written += [entry.rename(out.with_name(entry.name)) for entry in entries]

"""Folders and zips with one label file to an image, as the text benchmarks are distributed."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from ppsuite.errors import UserError
from ppsuite.files import whole_file, write_text
from ppsuite.formats.base import Part
from ppsuite.formats.listing import Listing, fold, part_of, without_image_suffix
from ppsuite.formats.orientation import fits_only_shown
from ppsuite.formats.reading import File
from ppsuite.formats.text.regions import Region, instances
from ppsuite.formats.writing import file_names, place_images
from ppsuite.records import Dataset, Problem

#: The regions of each file, in order. Faults are added to the list.
Parser = Callable[[Sequence[File], list[Problem]], Iterable[list[Region]]]

_PREFIX = re.compile(r"^(poly_gt_|gt_|res_)", re.IGNORECASE)


def image_name(listing: Listing, file: File) -> str:
    """ "gt_img_1.txt" labels "img_1", "a.jpg.txt" labels "a.jpg", and CTW1500's "0001001.txt" labels "1001"."""
    bare = _PREFIX.sub("", file.stem)
    names = dict.fromkeys([bare, file.stem, bare.lstrip("0").zfill(4) if bare.isdigit() else bare])
    return bare if len(names) == 1 else next((name for name in names if listing.find_image(name, file)), bare)


def parts(listing: Listing, folders: Iterable[list[File]], parse: Parser, weak: bool = False) -> Iterator[Part]:
    """Folders of one split are joined, unless they label the same images: then they are rivals."""
    groups: dict[str, list[dict[str, File]]] = defaultdict(list)
    for files in folders:
        first = files[0]
        image = listing.find_image(image_name(listing, first), first)
        # CTW1500's test labels come in a folder that names no split, but its images' folder does.
        inside = image is not None and not image.name.startswith("../")
        part = part_of(first.folder) or (part_of(image.folder) if image and inside else "")
        scope = image.folder if image else ""
        keyed = {f"{scope}/{without_image_suffix(_PREFIX.sub('', file.stem))}": file for file in files}
        if len(keyed) < len(files):
            keyed = {f"{scope}/{file.stem}": file for file in files}
        joined = next((group for group in groups[part] if group.keys().isdisjoint(keyed)), None)
        if joined is None:
            groups[part].append(keyed)
        else:
            joined |= keyed
    for part, rivals in groups.items():
        for group in rivals:
            files = list(group.values())
            where = str(files[0]) if len(files) == 1 else f"{str(files[0])[: -len(files[0].base)]}*{files[0].suffix}"
            yield Part(part, where, partial(_read, listing, files, parse, part), weak)


def _read(listing: Listing, files: list[File], parse: Parser, part: str) -> Dataset:
    dataset = Dataset([], classes=["text"])
    for file, regions in zip(files, parse(files, dataset.problems), strict=True):
        found = instances(regions, dataset.problems)
        sample = listing.sample(image_name(listing, file), file, part, instances=found, as_stored=True)
        sample.as_stored = not fits_only_shown(sample)
        dataset.samples.append(sample)
    images = (listing.find_image(image_name(listing, file), file, part) for file in files)
    dataset.problems += unlabelled(listing, filter(None, images), files[0].suffix)
    return dataset


def unlabelled(listing: Listing, labelled: Iterable[File], suffix: str) -> list[Problem]:
    """A warning for each other image in the folders of the labelled ones."""
    seen = set(labelled)
    homes = {image.folder for image in seen}
    others = (image for image in listing.images if image.folder in homes and image not in seen)
    return [Problem(str(image), "no-labels", f"it has no {suffix} file; skipped.") for image in others]


def each(parse: Callable[[File, list[Problem]], list[Region]]) -> Parser:
    """A parser of files that stand alone. One that cannot be read is an error that does not hide the next."""

    def parser(files: Sequence[File], problems: list[Problem]) -> Iterator[list[Region]]:
        for file in files:
            try:
                yield parse(file, problems)
            except UserError as error:
                problems.append(unreadable(file, error))
                yield []

    return parser


def unreadable(file: File, error: UserError) -> Problem:
    line, message = re.fullmatch(rf"(?:{re.escape(str(file))}(:\d+)?: )?(.*)", str(error), re.DOTALL).groups()  # type: ignore[union-attr]
    return Problem(f"{file}{line or ''}", "bad-file", message, "error")


def write_files(dataset: Dataset, path: Path, images: bool, pattern: str, rows: Iterable[Iterable[str]]) -> list[str]:
    """One file of rows for each sample, named by `pattern` from the image's stem, in a folder or a zip."""
    names = file_names(dataset.samples)
    files = {
        pattern.format(without_image_suffix(name)): "".join(f"{row}\n" for row in sample_rows)
        for name, sample_rows in zip(names, rows, strict=True)
    }
    if path.suffix.lower() == ".zip":
        _write_zip(path, files)
        return ["A zip holds only the labels. Name a folder to have the images too."] if images else []
    if path.is_file():
        raise UserError(f"{path} is a file, and this format is a folder or a .zip. Name one of those.")
    folder = path / "gts" if images else path
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        write_text(folder / name, text)
    ours = set(map(fold, files))
    stale = [file for file in folder.glob(pattern.format("*")) if fold(file.name) not in ours]
    notes = [f"{folder} already held {len(stale)} other such files, which will be read with these."] if stale else []
    return notes + (place_images(dataset.samples, names, path / "images") if images else [])


def _write_zip(path: Path, files: Mapping[str, str]) -> None:
    with whole_file(path) as partial_path, zipfile.ZipFile(partial_path, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, text in files.items():
            packed.writestr(name, text)

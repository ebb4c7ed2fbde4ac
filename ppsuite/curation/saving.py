"""Writing a changed data set in the format that it came in, so that it trains from where it is put."""

import logging
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from ppsuite.curation.convert import files_beside, names_a_file, with_shared_classes
from ppsuite.curation.pictures import has_picture
from ppsuite.errors import UserError
from ppsuite.files import link, require_empty, whole_folder
from ppsuite.formats import base
from ppsuite.formats.listing import Listing
from ppsuite.formats.writing import FileNames, write_parts, writer
from ppsuite.records import Dataset, Sample

log = logging.getLogger(__name__)

#: The formats that list all pictures in one file, and its extension.
LISTS = {
    **dict.fromkeys(("coco", "via"), ".json"),
    **dict.fromkeys(("paddleocr", "words"), ".txt"),
    **dict.fromkeys(("kaggle", "prediction-string"), ".csv"),
    "cvat": ".xml",
    "jsonl": ".jsonl",
}
LINKS = "linked_images"


def format_for(dataset: Dataset, to: str | None) -> str:
    """The format named, else the data set's own. LMDB is only read, so it gives a list of words."""
    return writer(Path(), to or (dataset.format if base.get(dataset.format).write else "words")).name


def require_new(out: Path) -> None:
    if not names_a_file(out):
        require_empty(out)
    elif out.exists():
        raise UserError(f"{out} already exists. Name another file, or remove it first.")


def are_packed(samples: Sequence[Sample]) -> bool:
    """Whether some pictures are no files of their own, and so cannot be named in a list."""
    return any(sample.path is None and has_picture(sample) for sample in samples)


def save(parts: dict[str, Dataset], out: Path, to: str | None = None) -> None:
    """A new folder gets copies of the pictures. A new file takes one part, whose pictures keep their names."""
    require_new(out)
    first, *others = parts.values()
    format, samples = format_for(first, to), [sample for dataset in parts.values() for sample in dataset.samples]
    if not names_a_file(out):
        named = parts if others else {"": first}
        with whole_folder(out) as folder:
            notes = write_parts(with_shared_classes(named), folder, format, any(map(has_picture, samples)))
    elif others:
        raise UserError(f"{out} can hold one part, not {', '.join(parts)}. Name a folder, or choose with --split.")
    else:
        format = format if to or LISTS.get(format) == out.suffix.lower() else writer(out).name
        packed = are_packed(samples) or format not in LISTS
        dataset = first if packed else first.subset(findable(samples, out))
        with files_beside(out, []) as folder:
            notes = write_parts({"": dataset}, folder / out.name, format, packed)
    for note in notes:
        log.warning("%s", note)


def findable(samples: Sequence[Sample], file: Path) -> list[Sample]:
    """The samples for a list at `file`. Pictures that their names would not lead to get links beside it.

    Where even that fails, as for namesakes, the name becomes the picture's whole path.
    """
    for sample in (lost := _lost(samples, file)):
        assert sample.path
        folder = PurePosixPath(sample.name).parent.name.strip(".:")
        if not (target := file.parent / LINKS / folder / FileNames().take(sample)).exists():
            link(sample.path, target)
    renamed = {s: replace(s, name=s.path.resolve().as_posix()) for s in _lost(samples if lost else [], file) if s.path}
    if renamed:
        log.info("%d pictures are listed by their whole paths, as their names would lead to others.", len(renamed))
    return [renamed.get(sample, sample) for sample in samples]


def _lost(samples: Sequence[Sample], file: Path) -> list[Sample]:
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=file.parent, prefix=".", suffix=f"-{file.name}") as stand_in:
        listing = Listing(Path(stand_in.name))
    found = ((s, s.path, listing.find_image(s.name, listing.files[0])) for s in samples if s.path)
    return [sample for sample, path, image in found if not (image and path.samefile(image.location))]

"""Finding the other date of a picture, for models that detect change."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ppsuite.errors import ImageError
from ppsuite.formats.objects.mask_pairs import DATE_FOLDERS, Dates
from ppsuite.formats.reading import File
from ppsuite.images import read_image
from ppsuite.records import Sample


def paired(samples: Iterable[Sample], bands: int) -> Iterator[Sample]:
    """One sample for each two files of one name in folders such as A and B, if each has half of the `bands`."""
    seen: set[tuple[Path, Path]] = set()
    halves: dict[Path, bool] = {}
    for sample in samples:
        pair = None if sample.path is None or sample.origin or sample.page else _pair(sample.path.absolute())
        if pair and pair[0].parent not in halves:
            with suppress(ImageError):  # it is reported when its turn comes
                halves[pair[0].parent] = 2 * read_image(pair[0]).shape[2] == bands
        if not pair or not halves.get(pair[0].parent, True):
            yield sample
        elif pair not in seen:
            seen.add(pair)
            yield replace(sample, load_image=Dates(tuple(File(file.name, str(file)) for file in pair)))


def _pair(file: Path) -> tuple[Path, Path] | None:
    name = file.parent.name.lower()
    for dates in DATE_FOLDERS.items():
        if name in dates:
            folders = {folder.name.lower(): folder for folder in file.parent.parent.iterdir()}
            first, second = (folders.get(date, file / date) / file.name for date in dates)
            return (first, second) if first.is_file() and second.is_file() else None
    return None

"""Word crops in LMDB, under the keys `num-samples`, `image-000000001` and `label-000000001`."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from ppsuite.errors import ImageError, UserError
from ppsuite.formats.base import Format, Part, Request
from ppsuite.formats.listing import Listing, part_of
from ppsuite.formats.reading import File
from ppsuite.images import read_image
from ppsuite.records import Dataset, Problem, Sample


def _find(listing: Listing, request: Request) -> Iterator[Part]:
    groups = defaultdict(list)
    for file in listing.with_suffix(".mdb"):
        if file.stem.lower() != "lock":
            groups[part_of(file.folder)].append(file)
    for part, files in groups.items():
        yield Part(part, str(files[0]), partial(_read, files))


@cache
def _database(path: Path) -> Any:
    """LMDB allows one opening in a process. Without locks it serves a forked child too, and a read-only folder."""
    import lmdb

    try:
        database = lmdb.open(str(path), subdir=False, readonly=True, lock=False, readahead=False)
    except lmdb.Error as error:
        raise UserError(f"{path} is not an LMDB database ({error}).") from None
    if (database.info()["last_pgno"] + 1) * database.stat()["psize"] > path.stat().st_size:
        raise UserError(f"{path} is cut short. Copy it again.")  # reading past its end would kill the process
    return database


def _image(path: Path, key: str) -> NDArray[Any]:
    with _database(path).begin() as transaction:
        data = transaction.get(key.encode(), b"")
    try:
        return read_image(data)
    except ImageError as error:
        raise ImageError(f"{path}, {key}: {error}") from None


def _read(files: list[File]) -> Dataset:
    dataset = Dataset([])
    for file in files:
        if file.path is None:
            raise UserError(f"{file}: LMDB cannot be read inside a zip. Unpack it.")
        path, before = file.path.resolve(), len(dataset) + len(dataset.problems)
        with _database(path).begin() as transaction:
            stated, cursor = transaction.get(b"num-samples", b"").strip(), transaction.cursor()
            for key, value in cursor if cursor.set_range(b"label-") else ():
                if not key.startswith(b"label-"):
                    break
                number = key[6:].decode(errors="replace")
                where, name = f"{file} (label-{number})", f"image-{number}"
                try:
                    sample = Sample(f"{file.folder}/{name}".lstrip("/"), text=value.decode().strip(), origin=where)
                    sample.load_image = partial(_image, path, name)
                    dataset.samples.append(sample)
                except UnicodeDecodeError:
                    dataset.problems.append(Problem(where, "bad-row", "the text is not UTF-8.", "error"))
        if not (count := len(dataset) + len(dataset.problems) - before):
            raise UserError(f"{file} has no keys such as label-000000001, and so is no set of words.")
        if stated.isdigit() and int(stated) != count:
            message = f"num-samples is {int(stated)}, but there are {count} labels; those are read."
            dataset.problems.append(Problem(str(file), "wrong-count", message))
    return dataset


LMDB = Format("lmdb", ("words",), "a folder with data.mdb, whose keys are image-000000001 and label-000000001", _find)

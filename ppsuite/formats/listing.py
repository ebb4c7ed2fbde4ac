"""The files under a folder, a zip or one label file, listed once for all formats."""

import os
import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, TypeVar

from ppsuite.errors import UserError
from ppsuite.formats.reading import ZIP_ERRORS, File, archive
from ppsuite.images import SUFFIXES
from ppsuite.records import Sample

MAX_FILES = 20_000_000

_Key = TypeVar("_Key")
_CROWD = 200
_FEW_NAMESAKES = 8
_PARTS = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}
_PARTS |= {name: name for name in ("train", "val", "test", "trainval")}
_IMAGE_FOLDER = re.compile(r"image|img|jpe?g|photo|picture", re.IGNORECASE)
_MASK_FOLDER = re.compile(r"mask|segmentation|label|annot|ground_?truth|visuali", re.IGNORECASE)


def fold(name: str) -> str:
    """A path in the form in which paths are compared: forward slashes, one letter case, composed accents."""
    return posixpath.normpath(unicodedata.normalize("NFC", name.strip().replace("\\", "/")).casefold())


def without_image_suffix(name: str) -> str:
    """ "a.b.JPG" gives "a.b", and so does "a.b"."""
    stem, dot, suffix = name.rpartition(".")
    return stem if dot + suffix.lower() in SUFFIXES else name


@lru_cache(maxsize=4096)
def part_of(name: str) -> str:
    """The split that a relative path names, by its innermost word that names one.

    >>> part_of("train_data/ch4_Test_images"), part_of("instances_val2017.json"), part_of("latest")
    ('test', 'val', '')
    """
    for piece in reversed(name.split("/")):
        words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", piece)
        if parts := [_PARTS[word.lower()] for word in words if word.lower() in _PARTS]:
            return "trainval" if parts[-2:] == ["train", "val"] else parts[-1]
    return ""


def grouped(files: Iterable[File], key: Callable[[File], _Key]) -> dict[_Key, list[File]]:
    groups = defaultdict(list)
    for file in files:
        groups[key(file)].append(file)
    return dict(groups)


def by_part(files: Iterable[File]) -> dict[str, list[File]]:
    """Label files, one to an image, grouped by the split that their folder names."""
    return grouped(files, lambda file: part_of(file.folder))


class Namesakes:
    """Images by stem. A video set has a 0001.jpg in thousands of folders, too many to compare for each label."""

    def __init__(self, by_stem: dict[str, list[File]]) -> None:
        self._by_stem = by_stem
        self._by_folder: dict[str, dict[str, list[File]]] = {}

    def of(self, stem: str, folder: str) -> list[File]:
        """The images with this stem. Of a crowd, those whose path shares the rarest of the names in `folder`."""
        if len(files := self._by_stem.get(stem, [])) <= _FEW_NAMESAKES:
            return files
        if stem not in self._by_folder:
            under = self._by_folder[stem] = defaultdict[str, list[File]](list)
            for file in files:
                for name in set(fold(file.folder).split("/")):
                    under[name].append(file)
        return min(filter(None, map(self._by_folder[stem].get, fold(folder).split("/"))), key=len, default=files)


def _hidden(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "__pycache__", "Thumbs.db")


def _entries(folder: str | Path) -> list[os.DirEntry[str]]:
    try:
        return sorted((entry for entry in os.scandir(folder) if not _hidden(entry.name)), key=lambda entry: entry.name)
    except OSError:
        return []


def _members(location: str, prefix: str) -> list[File]:
    try:
        members = sorted(archive(Path(location)).namelist())
    except (OSError, *ZIP_ERRORS) as error:
        raise UserError(f"Cannot read {location} as a zip: {error}. Fetch or pack it again.") from None
    names = ((member.replace("\\", "/").removeprefix("./"), member) for member in members)
    return [
        File(prefix + name, location, member)
        for name, member in names
        if not name.endswith("/") and not any(map(_hidden, name.split("/")))
    ]


def _walk(folder: str, prefix: str, above: frozenset[str]) -> Iterator[File]:
    """Links are followed, but not round in a circle."""
    if (real := os.path.realpath(folder)) in above:
        return
    for entry in _entries(folder):
        if entry.is_dir():
            yield from _walk(entry.path, f"{prefix}{entry.name}/", above | {real})
        elif entry.is_file():
            yield File(prefix + entry.name, entry.path)


class Listing:
    """`files` holds all that the user pointed at. Images and side files are also sought close by."""

    def __init__(self, path: Path, open_zips: bool = False) -> None:
        if not path.exists():
            raise UserError(f"{path} does not exist.")
        self.path = path
        self.single = not path.is_dir() and path.suffix.lower() != ".zip"  #: the user named one label file
        self.root = path.parent if self.single else path
        self.files: list[File] = []
        if self.single:
            self.files = [File(path.name, str(path))]
        elif not path.is_dir():
            self.files = _members(str(path), "")
        else:
            for file in _walk(str(path), "", frozenset()):
                packed = open_zips and file.suffix == ".zip" and not Path(file.location[:-4]).is_dir()
                self.files += _members(file.location, f"{file.name[:-4]}/") if packed else [file]
                if len(self.files) > MAX_FILES:
                    raise UserError(f"{path} holds more than {MAX_FILES:,} files. Name the data set's own folder.")
        self._folders: dict[str, str | None] = {}
        self._scanned: dict[str, dict[str, os.DirEntry[str]]] = {}

    @cached_property
    def _by_name(self) -> dict[str, File]:
        return {fold(file.name): file for file in self.files} | {file.name: file for file in self.files}

    @cached_property
    def _by_suffix(self) -> dict[str, list[File]]:
        return grouped(self.files, lambda file: file.suffix)

    @cached_property
    def images(self) -> list[File]:
        return self.with_suffix(*SUFFIXES)

    def with_suffix(self, *suffixes: str) -> list[File]:
        """The files with one of these lower-case extensions, by name."""
        return sorted((file for suffix in suffixes for file in self._by_suffix.get(suffix, ())), key=lambda f: f.name)

    def folders(self, *suffixes: str) -> dict[str, list[File]]:
        """The same, grouped by folder."""
        return grouped(self.with_suffix(*suffixes), lambda file: file.folder)

    def lists(self, files: list[File]) -> list[File]:
        """Of one folder's files, those that may list many images. In a crowd, most label one image each."""
        return (
            files
            if len(files) <= _CROWD
            else [f for f in files if not re.search(r"\d", f.stem) or part_of(f.stem)][:_CROWD]
        )

    def get(self, name: str) -> File | None:
        """The file at a path from the root, in any letter case. It may lie outside, as "../classes.txt" does."""
        name = posixpath.normpath(name.strip().replace("\\", "/"))
        if found := self._by_name.get(name) or self._by_name.get(fold(name)):
            return found
        if not (self.single or name.startswith(("../", "/")) or name[1:3] == ":/") or "\0" in name:
            return None
        folder, slash, base = name.rpartition("/")
        if (home := self.find_folder(folder + slash)) is None:
            return None
        if os.path.isfile(place := os.path.join(home, base)):  # noqa: PTH113, PTH118 (Path raises on long names)
            return File(name, place)
        entry = self._scan(home).get(fold(base))
        return File(name, entry.path) if entry and entry.is_file() else None

    def find_folder(self, name: str) -> str | None:
        """Where a folder is, in any letter case. Many files ask for the same one."""
        if name not in self._folders:
            place: str | None = os.path.normpath(self.root / name)
            if not os.path.isdir(str(place)):  # noqa: PTH112
                place = "/" if name.startswith("/") else os.fspath(self.root)
                for piece in name.strip("/").split("/"):
                    if place and piece == "..":
                        place = os.path.normpath(f"{place}/..")
                    else:
                        place = entry.path if place and (entry := self._scan(place).get(fold(piece))) else None
            self._folders[name] = place
        return self._folders[name]

    def _scan(self, folder: str) -> dict[str, os.DirEntry[str]]:
        if folder not in self._scanned:
            self._scanned[folder] = {fold(entry.name): entry for entry in _entries(folder)}
        return self._scanned[folder]

    def find_image(self, name: str, near: File, part: str = "") -> File | None:
        """The image that the label file `near` calls `name`: a path, a file name or a stem.

        A path is tried from the label's folder and those above it. Else the name is sought in every folder; of several,
        the one in the same split and the nearest wins, and a tie finds nothing. A missing image stays missing: its
        namesake in another split or another folder of the set does not stand in for it.
        """
        name = name.strip().replace("\\", "/")
        stem = without_image_suffix(name)
        if stem != name:
            for folder in _upwards(near.folder):
                # Outside the root, only a path with a folder in it is evidence enough.
                if ("/" in name or not folder.startswith("..")) and (found := self.get(posixpath.join(folder, name))):
                    return found
        written, _, key = fold(stem).rpartition("/")
        if not written and near.suffix not in SUFFIXES and len(beside := self._beside.get((near.folder, key), [])) == 1:
            return beside[0]
        part = part_of(written) or part or part_of(near.folder) or self._own_part or part_of(near.name)
        clue = written or near.folder
        options = [file for file in self._by_stem.of(key, clue) if file != near]
        if not options and (not self.images or near.suffix in SUFFIXES):
            options = [file for file in self._close_by.of(key, clue) if file.location != near.location]
        if (stem == name and not self.single) or part == "test" or part in self._image_parts:
            options = [file for file in options if not _other_split(part_of(file.folder), part)]
        elif part == self._own_part == "train":
            options = [file for file in options if part_of(file.folder) != "test"]
        if (home := written.rpartition("/")[2]) in self._image_homes:
            options = [file for file in options if fold(file.folder).rpartition("/")[2] == home]
        if len(options) < 2:
            return options[0] if options else None
        ranked = sorted(((_fit(file, name, near, part), file) for file in options), key=lambda pair: pair[0])
        return ranked[-1][1] if ranked[-1][0] != ranked[-2][0] else None

    def sample(self, name: str, near: File, part: str = "", **fields: Any) -> Sample:
        """A `Sample` with its image found, even in a zip. A bare stem gives way to the image's own file name."""
        image = self.find_image(name, near, part)
        if image and without_image_suffix(name) == name:
            name += image.base[len(image.stem) :]
        return sample_of(image, **{"name": name.replace("\\", "/"), "origin": str(near), **fields})

    @cached_property
    def _own_part(self) -> str:
        """The split of labels that were named alone. A whole set's folder may well be called "train_data"."""
        return "" if self.images else part_of(self.path.name) or part_of(self.root.absolute().name)

    @cached_property
    def _by_stem(self) -> Namesakes:
        return _index(self.images)

    @cached_property
    def _beside(self) -> dict[tuple[str, str], list[File]]:
        return grouped(self.images, lambda file: (file.folder, fold(file.stem)))

    @cached_property
    def _image_parts(self) -> set[str]:
        return {part_of(file.folder) for file in self.images}

    @cached_property
    def _image_homes(self) -> set[str]:
        return {fold(folder).rpartition("/")[2] for folder in {file.folder for file in self.images} if folder}

    @cached_property
    def _close_by(self) -> Namesakes:
        """Images near labels that were named alone. Only likely folders are opened: the root may be anywhere."""
        root = Path(os.path.normpath(self.root.absolute()))
        folders = [("", root)] if self.single else []
        inside = folders.copy()
        if _MASK_FOLDER.search(root.name) or re.search("gt|txt|xml|json|format|fold", root.name.lower()):
            folders.append(("../", root.parent))
        beyond = [("../../", root.parent.parent)] if part_of(root.name) else []  # from labels/train to images/train
        for prefix, folder in [*inside, ("../", root.parent), *beyond]:
            for entry in _entries(folder):
                if _IMAGE_FOLDER.search(entry.name) or (part_of(entry.name) and (prefix, folder) in folders):
                    here = f"{prefix}{entry.name}/"
                    folders.append((here, Path(entry.path)))
                    folders += [(f"{here}{e.name}/", Path(e.path)) for e in _entries(entry.path) if e.is_dir()]
        files = {e.path: File(prefix + e.name, e.path) for prefix, folder in folders[::-1] for e in _entries(folder)}
        return _index(file for file in files.values() if file.suffix in SUFFIXES)


def sample_of(image: File | None, **fields: Any) -> Sample:
    """A `Sample` whose pixels are this file's."""
    sample = Sample(**fields)
    if image and image.path:
        sample.path = image.path
    elif image:
        sample.load_image = partial(image.image, sample.as_stored)
    return sample


def _index(images: Iterable[File]) -> Namesakes:
    return Namesakes(grouped(images, lambda file: fold(file.stem)))


@lru_cache(maxsize=4096)
def _upwards(folder: str) -> list[str]:
    pieces = folder.split("/") if folder else []
    return [*("/".join(pieces[:depth]) for depth in range(len(pieces), -1, -1)), "..", "../.."]


def _other_split(one: str, other: str) -> bool:
    return one not in other and other not in one


def _fit(image: File, name: str, near: File, part: str) -> tuple[int, ...]:
    """Larger for a likelier image."""

    def shared(one: list[str], other: list[str]) -> int:
        return next((i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))

    folders, own = image.folder.split("/"), near.folder.split("/")
    return (
        shared(fold(image.name).split("/")[::-1], fold(name).split("/")[::-1]),
        not _other_split(part_of(image.folder), part),
        part_of(image.folder) == part,
        image.folder == near.folder or not _MASK_FOLDER.search("/".join(folders[shared(folders, own) :])),
        shared(folders, own),
        shared(folders[::-1], own[::-1]),
        bool(_IMAGE_FOLDER.search(image.folder)),
        -len(folders),
        image.suffix != ".png",  # beside a JPEG of the same name, a PNG is its mask
    )

"""Which images and label files make up each part of a YOLO data set."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ppsuite.errors import UserError
from ppsuite.formats.listing import Listing, fold, grouped, without_image_suffix
from ppsuite.formats.reading import File
from ppsuite.images import SUFFIXES

_IMAGES = re.compile(r"(^|/)(images|jpegimages)(?=/|$)(?!.*/images(/|$))", re.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    """One picture, with its file and its label file where they were found."""

    name: str
    image: File | None
    label: File | None


def files_under(listing: Listing, folder: str) -> list[File]:
    """All files below a folder given from the root, which may lie outside it."""
    folder = posixpath.normpath(folder)
    if listing.single or folder.startswith(("..", "/")) or folder[1:3] == ":/":
        place = listing.find_folder(folder)
        # A path such as "../../.." or "/" would have a whole disk searched.
        far = place and Path(place).resolve() in (*listing.root.resolve().parents[1:], Path("/"))
        found = Listing(Path(place)).files if place and Path(place).is_dir() and not far else []
        return [replace(file, name=posixpath.normpath(f"{folder}/{file.name}")) for file in found]
    inside = {
        name for name in {file.folder for file in listing.files} if f"{fold(name)}/".startswith(f"{fold(folder)}/")
    }
    return [file for file in listing.files if folder == "." or file.folder in inside]


def listed_file(listing: Listing, source: File, name: str) -> File | None:
    """The file that a list names: from the list's folder or one above, else by a shorter end of its path."""
    ends = list(_ends(name.strip().replace("\\", "/")))
    paths = (posixpath.join(source.folder, ups, end) for end in ends[:-1] or ends for ups in ("", "..", "../.."))
    return next(filter(None, map(listing.get, paths)), None)


def is_image_list(file: File) -> bool:
    first = file.head().strip().partition("\n")[0].strip()
    return without_image_suffix(first) != first


def label_place(name: str) -> str:
    """The path with its last folder "images" changed to "labels"."""
    return _IMAGES.sub(r"\1labels", name, count=1)


@dataclass(frozen=True)
class Tree:
    """Images whose labels have the extension `suffix`: ".txt" for rows, ".png" for semantic maps."""

    listing: Listing
    suffix: str

    @cached_property
    def _labels_by_stem(self) -> dict[str, list[File]]:
        return grouped(self.listing.with_suffix(".txt") if self.suffix == ".txt" else [], lambda file: fold(file.stem))

    def in_folder(self, folder: str) -> list[Entry]:
        """The images below a folder, and the labels that have no image."""
        files = files_under(self.listing, folder)
        apart = files_under(self.listing, label_place(folder)) if label_place(folder) != folder else []
        beside = [file for file in files if self.suffix == ".txt" or label_place(file.name) == file.name != file.base]
        labels = {fold(f.name[: -len(f.suffix)]): f for f in beside + apart if f.suffix == self.suffix}
        entries, used = [], set()
        for image in files:
            stem = fold(without_image_suffix(image.name))
            label = labels.get(label_place(stem)) or labels.get(stem)
            if image.suffix in SUFFIXES and label != image:
                entries.append(Entry(image.base, image, label))
                used.add(label)
        spare = (file for file in labels.values() if file not in used and file.base.lower() != "classes.txt")
        return entries + [Entry(file.stem, None, file) for file in spare]

    def in_list(self, file: File, root: str) -> list[Entry]:
        """The images that a text file lists, by paths from the data set's root or from the file."""
        entries = []
        for _, row in file.lines():
            name = row.strip().replace("\\", "/")
            paths = [posixpath.join(folder, end) for end in _ends(name) for folder in (file.folder, root)]
            image = next(filter(None, map(self.listing.get, paths[:4])), None) or self.listing.find_image(name, file)
            image = image or next(filter(None, map(self.listing.get, paths[4:])), None)
            stems = [without_image_suffix(path) for path in ([image.name] if image else paths)]
            places = (place + self.suffix for stem in stems for place in (label_place(stem), stem))
            label = next((found for place in places if (found := self.listing.get(place)) and found != image), None)
            namesakes = self._labels_by_stem.get(fold(posixpath.basename(stems[0])), [])
            unique = (
                namesakes[0]
                if len(namesakes) == 1 and not (image and image.folder.endswith(posixpath.dirname(name)))
                else None
            )
            entries.append(Entry(image.base if image else posixpath.basename(name), image, label or unique))
        return entries

    def named_by(self, config: File, document: dict[str, Any], key: str) -> list[Entry]:
        """What a data YAML's key names: a folder, a list file, or several."""
        values = document[key] if isinstance(document[key], list) else [document[key]]
        root = str(document.get("path") or ".").strip().replace("\\", "/")
        entries = []
        for value in (str(value).strip().replace("\\", "/") for value in values):
            # A YAML often still names the folders of the machine that it came from, so shorter ends are tried too.
            whole = posixpath.normpath(posixpath.join(root, value))
            places = dict.fromkeys(posixpath.join(config.folder, end) for end in (whole, value, *_ends(whole)))
            found = next(filter(None, (self._at(posixpath.normpath(place), value) for place in places)), None)
            if not found:
                raise UserError(
                    f"{config}: '{key}' names {whole}, where there is no image or label. Correct it or 'path'."
                )
            entries += found
        return list(dict.fromkeys(entries))

    def _at(self, place: str, value: str) -> list[Entry]:
        if file := self.listing.get(place):
            return self.in_list(file, place.removesuffix(posixpath.normpath(value)).rstrip("/"))
        # The last word of a path alone ("train", "images") would take in other trees or parts.
        return self.in_folder(place) if "/" in place or "/" not in value.strip("./") else []


def _ends(path: str) -> Iterator[str]:
    pieces = path.split("/")
    return ("/".join(pieces[start:]) for start in range(len(pieces)))

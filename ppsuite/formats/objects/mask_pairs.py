"""Pairing mask files with their images, by the folder and file names that people use."""

import posixpath
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsuite.errors import ImageError
from ppsuite.formats.listing import Listing, Namesakes, fold, grouped, part_of, without_image_suffix
from ppsuite.formats.objects.yolo_layout import files_under
from ppsuite.formats.reading import File
from ppsuite.images import SUFFIXES

_MASK_WORDS = r"masks?|labels?|annot(ations?)?|ann|gts?|gtfine|truths?|seg(mentations?|maps?)?|targets?|manual"
_OBJECT_WORDS = r"inst(ances?)?"
_MASK = re.compile(rf"(train|val|test)?({_MASK_WORDS}|{_OBJECT_WORDS}|groundtruth)")
_IMAGE = re.compile(r"images?|imgs?|jpe?g|jpegimages|leftimg|photos?|frames?|inputs?|originals?|raw|rgb")
_FILLER = re.compile(r"dir|ground|png|tiff?|bit|files?|st")
_MASK_END = re.compile(rf"[-_. ]({_MASK_WORDS}|{_OBJECT_WORDS}|l|cp_masks|gtfine_labeltrainids)$")
_IMAGE_END = re.compile(r"[-_. ](image|img|sat|rgb|leftimg8bit)$")
DATE_FOLDERS = {
    "a": "b",
    "t1": "t2",
    "time1": "time2",
    "before": "after",
    "pre": "post",
    "im1": "im2",
    "image1": "image2",
}


@dataclass(frozen=True)
class Dates:
    """Reads the pictures of one place as one, with their bands side by side."""

    files: tuple[File, ...]

    def __call__(self) -> NDArray[Any]:
        first, second = (file.image() for file in self.files)
        if (first.shape, first.dtype) != (second.shape, second.dtype):
            one, other = (f"{p.shape[1]} x {p.shape[0]} with {p.shape[2]} bands of {p.dtype}" for p in (first, second))
            raise ImageError(f"{self.files[0]} is {one}, and {self.files[1]} is {other}. Make the two dates alike.")
        return np.concatenate([first, second], axis=2)


@dataclass
class Pair:
    """One picture: no file, one, or one for each date. Its masks are by class, or under "" for one map of all."""

    name: str
    images: tuple[File, ...]
    masks: dict[str, list[File]]
    part: str

    @property
    def stem(self) -> str:
        return fold(without_image_suffix(self.name)).rpartition("/")[2]

    @property
    def first_mask(self) -> File:
        return next(iter(self.masks.values()))[0]


@lru_cache(maxsize=4096)
def _words(folder: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", folder).casefold()))


@lru_cache(maxsize=4096)
def _role(folder: str) -> str:
    """ "mask", "image" or "", by the innermost word that says: "segmentation/images" holds images."""
    words = (word for word in reversed(_words(folder)) if _MASK.fullmatch(word) or _IMAGE.fullmatch(word))
    word = next(words, "")
    return word and ("image" if _IMAGE.fullmatch(word) else "mask")


@lru_cache(maxsize=4096)
def _place(folder: str) -> tuple[str, ...]:
    """What is left of a folder's path without the words for images and masks."""
    words = (re.sub(r"(?<=.)annot$", "", word) for word in _words(folder))
    return tuple(word for word in words if not any(kind.fullmatch(word) for kind in (_MASK, _IMAGE, _FILLER)))


def names_objects(file: File) -> bool:
    """Whether a mask's name or folder says that it numbers objects."""
    return any(re.fullmatch(_OBJECT_WORDS, word) for word in _words(file.folder)[-2:] + _words(file.stem)[-1:])


def _split(files: list[File]) -> tuple[list[File], list[File]]:
    """Images and masks. Where no name tells, a PNG beside a JPEG of the same name is its mask."""
    photos = {(file.folder, fold(file.stem)) for file in files if file.suffix in (".jpg", ".jpeg")}
    masks = {file for file in files if _MASK_END.search(fold(file.stem))}
    in_mask_folders = {file for file in files if _role(file.folder) == "mask"}
    if len(in_mask_folders) == len(files):  # the word may be the whole set's name
        in_mask_folders = {f for f in files if _role(f.folder.partition("/")[2]) == "mask"} or in_mask_folders
    masks |= in_mask_folders if len(in_mask_folders) < len(files) or not masks else set()
    masks = masks or {file for file in files if file.suffix == ".png" and (file.folder, fold(file.stem)) in photos}
    return [file for file in files if file not in masks], [file for file in files if file in masks]


def _beside(listing: Listing) -> list[File]:
    """The images of a folder of masks that was named alone."""
    root = listing.root.absolute()
    home, inner = (root.parent, f"/{root.name}") if _role(root.name) != "mask" else (root, "")
    if _role(home.name) != "mask":
        return []
    folders = [other for other in home.parent.iterdir() if _role(other.name) == "image"]
    ups = "../" * (1 + bool(inner))
    near = (f"{ups}{other.name}{inner}" for other in folders if _place(other.name) == _place(home.name))
    return [file for folder in near for file in files_under(listing, folder) if file.suffix in SUFFIXES]


def find_pairs(listing: Listing, alone: bool) -> tuple[list[Pair], list[File]]:
    """The pairs, and the images that have no mask. With `alone`, all files are masks if no name says which are."""
    images, masks = _split(listing.images)
    if alone and not masks:
        images, masks = [], images
    images = images or _beside(listing)
    by_stem = grouped(images, lambda file: fold(file.stem))
    namesakes = Namesakes(grouped(images, lambda file: _IMAGE_END.sub("", fold(file.stem))) | by_stem)
    pairs: dict[object, Pair] = {}
    for mask in masks:
        stem, part = fold(mask.stem), part_of(mask.folder.replace("annot", "_"))
        options = namesakes.of(stem, mask.folder) or namesakes.of(stem := _MASK_END.sub("", stem), mask.folder)
        own = _own_images(mask, part, options)
        layer = _layer(mask, own)
        key = own or (posixpath.dirname(mask.folder) if layer else mask.folder, stem)
        name, part = (own[0].base, part or part_of(own[0].folder)) if own else (_MASK_END.sub("", mask.stem), part)
        pairs.setdefault(key, Pair(name, own, {}, part)).masks.setdefault(layer, []).append(mask)
    used = {image for pair in pairs.values() for image in pair.images}
    folders = {image.folder for image in used}
    return list(pairs.values()), [image for image in images if image not in used and image.folder in folders]


def _own_images(mask: File, part: str, options: list[File]) -> tuple[File, ...]:
    options = [image for image in options if part_of(image.folder) in (part, "") or not part]
    place = _place(mask.folder)
    if len(options) > 1:
        fits = grouped(options, lambda image: (_place(image.folder) == place, len({*_place(image.folder)} & {*place})))
        options = fits[max(fits)]
    if len(options) == 2:
        for first, second in (options, options[::-1]):
            if _dates(first.folder, second.folder):
                return first, second
    return tuple(options) if len(options) == 1 else ()


def _dates(first: str, second: str) -> bool:
    ones, others = first.lower().split("/"), second.lower().split("/")
    differing = [(one, other) for one, other in zip(ones, others, strict=False) if one != other]
    return len(differing) == 1 and DATE_FOLDERS.get(differing[0][0]) == differing[0][1]


def _layer(mask: File, images: tuple[File, ...]) -> str:
    """The class of a mask in masks/CLASS/, unless its image lies in such a folder too."""
    above, _, name = mask.folder.rpartition("/")
    inside = _role(above) == "mask" and (part_of(name) == "" or part_of(above) != "")
    return name if inside and not (images and name in images[0].folder.split("/")) else ""

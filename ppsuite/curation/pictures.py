"""Looking at a data set's pictures: which are missing or damaged, and which are the same."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from ppsuite.errors import UserError
from ppsuite.images import image_size, to_rgb8
from ppsuite.parallel import run_ahead
from ppsuite.progress import track
from ppsuite.records import Sample

_SIDE = 32  # of the grey thumbnails by which pictures are compared
_SMALL_FILE = 100_000  # bytes of JPEG that take about a millisecond to decode
_MOST_PACKED = 5000  # pictures inside a zip or LMDB that a quick look opens
_MOST_COMPARED = 200  # other pictures, for each picture and each quarter of its hash


@dataclass(frozen=True)
class Look:
    """What opening a picture showed. All is empty for one that was not opened."""

    size: tuple[int, int] | None = None
    fault: str = ""
    thumbnail: NDArray[np.uint8] | None = None
    digest: bytes = b""  #: of the pixels, for a picture that is not a file


def has_picture(sample: Sample) -> bool:
    return not (sample.path is None and sample.load_image is None and sample.image is None)


def look_at(samples: Sequence[Sample], quick: bool = False) -> list[Look]:
    """Decode every picture. If `quick`, a PNG or large JPEG is only checked to be whole, and no thumbnail is made."""
    packed = set([sample for sample in samples if sample.path is None][_MOST_PACKED:] if quick else ())

    def look(sample: Sample) -> Look:
        try:
            return _look(sample, quick) if has_picture(sample) and sample not in packed else Look()
        except UserError as error:
            return Look(fault=str(error))

    workers = min(os.cpu_count() or 1, 8)
    futures = run_ahead(ThreadPoolExecutor(workers), look, samples, 4 * workers)
    return [future.result() for future in track(futures, len(samples), "Opening the pictures")]


def _look(sample: Sample, quick: bool) -> Look:
    if sample.path and sample.load_image is None and sample.page is None:
        size = image_size(sample.path, sample.as_stored)
        # On any doubt, the reader that training uses has the last word.
        with suppress(Exception), Image.open(sample.path, formats=("JPEG", "PNG")) as picture:
            if quick and picture.format == "PNG":
                picture.verify()
                return Look(size)
            if picture.format != "PNG":
                if quick and _is_large_and_whole(sample.path):
                    return Look(size)
                picture.draft("L", (4 * _SIDE, 4 * _SIDE) if not quick else (1, 1))
                grey = np.asarray(ImageOps.exif_transpose(picture).convert("L"))
                return Look(size, thumbnail=None if quick else _thumbnail(grey))
    pixels = sample.pixels()
    small = None if quick else _thumbnail(cv2.cvtColor(to_rgb8(pixels), cv2.COLOR_RGB2GRAY))
    digest = b"" if sample.path and not sample.page else hashlib.sha256(np.ascontiguousarray(pixels).data).digest()
    return Look((pixels.shape[1], pixels.shape[0]), thumbnail=small, digest=digest)


def _is_large_and_whole(jpeg: Path) -> bool:
    """A download that broke off lacks the end marker."""
    with jpeg.open("rb") as file:
        return file.seek(-2, os.SEEK_END) > _SMALL_FILE and file.read() == b"\xff\xd9"


def _thumbnail(grey: NDArray[Any]) -> NDArray[np.uint8]:
    return cv2.resize(grey, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)


def identical(samples: Sequence[Sample], looks: Sequence[Look] = ()) -> list[list[int]]:
    """The places of pictures with the same bytes, in groups. Only files that share their length are read."""
    by_length = defaultdict(list)
    for place, sample in enumerate(samples):
        if sample.path and not sample.page:
            with suppress(OSError):  # `look_at` names an unreadable file
                by_length[sample.path.stat().st_size].append((place, sample.path))
    digests = [(place, look.digest) for place, look in enumerate(looks) if look.digest]
    for place, path in (pair for length, pairs in by_length.items() if length and pairs[1:] for pair in pairs):
        with suppress(OSError):
            digests.append((place, hashlib.sha256(path.read_bytes()).digest()))
    return _groups(digests)


def alike(looks: Sequence[Look]) -> list[tuple[int, int]]:
    """For each picture that looks like an earlier one, as a resized or re-saved copy does, both their places.

    Only pictures that share a quarter of a 64-bit hash of their gradients are compared.
    """
    shown = {i: look.thumbnail for i, look in enumerate(looks) if look.thumbnail is not None}
    keys = []
    for place, thumbnail in shown.items():
        coarse = cv2.resize(thumbnail.astype(np.float32), (9, 8), interpolation=cv2.INTER_AREA)
        bits = np.packbits(np.diff(coarse) > 1).reshape(2, 4).T
        keys += [(place, (quarter, bits[quarter].tobytes())) for quarter in range(4)]
    firsts: dict[int, int] = {}
    for group in _groups(keys):
        group.sort(key=lambda place: shown[place].mean())  # so that copies lie close in a crowded group
        pixels = np.array([shown[place].ravel() for place in group], np.int16)
        aspects = np.log([np.divide(*looks[place].size or (1, 1)) for place in group])
        contrasts, means = pixels.std(axis=1), pixels.mean(axis=1)
        for i in np.flatnonzero(contrasts > 2):
            near = np.arange(i + 1, min(np.searchsorted(means, means[i] + 1.5), i + _MOST_COMPARED))
            near = near[np.abs(aspects[near] - aspects[i]) < 0.02]
            for j in near[np.abs(pixels[near] - pixels[i]).max(axis=1) <= 0.3 * contrasts[i]]:
                first, second = sorted((group[i], group[j]))
                firsts[second] = min(first, firsts.get(second, first))
    return sorted((first, second) for second, first in firsts.items())


def _groups(keyed: Iterable[tuple[int, Any]]) -> list[list[int]]:
    groups = defaultdict(list)
    for place, key in keyed:
        groups[key].append(place)
    return sorted(sorted(group) for group in groups.values() if len(group) > 1)

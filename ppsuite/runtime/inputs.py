"""From what users name (files, folders, documents, videos, arrays) to one sample for each picture, page or frame."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NoReturn

from ppsuite.errors import ImageError, UserError
from ppsuite.images import SUFFIXES, ImageLike, page_count, read_image
from ppsuite.records import Sample
from ppsuite.video import VIDEO_SUFFIXES, frames, is_video, read_frame

Input = ImageLike | Sample

# A folder's files with these endings are earlier results, not inputs.
OVERLAY_SUFFIX, VIDEO_OVERLAY_SUFFIX = ".overlay.jpg", ".overlay.mp4"
MASK_SUFFIX = ".mask.png"


def samples_of(inputs: Iterable[Input]) -> Iterator[Sample]:
    """Samples in input order. Only a video's frames are decoded yet, and a bad picture raises only when it is."""
    for item in inputs:
        if isinstance(item, Sample):
            yield item
        elif isinstance(item, str | Path):
            for file in files_in(Path(item)):
                yield from _frames(file) if is_video(file) else _pages(file, partial(Sample, str(file), path=file))
        elif isinstance(item, bytes):
            yield from _pages(item, partial(Sample, ""))
        else:
            yield Sample("", load_image=partial(read_image, item))


def files_in(path: Path) -> list[Path]:
    """A file itself, or a folder's pictures, PDFs and videos at any depth, with page2 before page10."""
    if not path.is_dir():
        return [path]
    files = [
        file
        for file in path.rglob("*")
        if file.suffix.lower() in SUFFIXES | VIDEO_SUFFIXES | {".pdf"}
        and not any(part.startswith((".", "__MACOSX")) for part in file.relative_to(path).parts)
        and not file.name.endswith((OVERLAY_SUFFIX, VIDEO_OVERLAY_SUFFIX, MASK_SUFFIX))
        and (file.is_file() or not file.exists())  # a broken link is reported, and a pipe would never end
    ]
    if not files:
        raise UserError(f"{path} holds no pictures, PDF files or videos.")
    return sorted(files, key=_natural)


def _natural(file: Path) -> list[str | int]:
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", file.as_posix()))]


def _pages(source: Path | bytes, make: Callable[..., Sample]) -> Iterator[Sample]:
    try:
        count = page_count(source)
    except ImageError as error:
        yield make(load_image=partial(_raise, error))
        return
    for page in range(count):
        yield make(page=page + 1 if count > 1 else None, load_image=partial(read_image, source, page))


def _frames(file: Path) -> Iterator[Sample]:
    try:
        for index, frame in enumerate(frames(file)):
            yield Sample(str(file), file, image=frame, page=index + 1, load_image=partial(read_frame, file, index))
    except ImageError as error:
        yield Sample(str(file), file, load_image=partial(_raise, error))


def _raise(error: ImageError) -> NoReturn:
    raise error

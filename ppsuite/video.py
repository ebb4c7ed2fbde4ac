"""Video files, read and written a frame at a time."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ppsuite.errors import ImageError, RunError
from ppsuite.files import whole_file

log = logging.getLogger(__name__)

VIDEO_SUFFIXES = frozenset({".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv"})

# FFmpeg would also open a playlist under such a name, and then whatever files or addresses it lists.
_STARTS = (b"RIFF", b"\x1aE\xdf\xa3", b"\0\0\1\xba", b"\0\0\1\xb3", b"0&\xb2u")
_QUICKTIME_ATOMS = (b"ftyp", b"moov", b"mdat", b"wide", b"free")
_USUAL_RATE = 25.0


def is_video(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() in VIDEO_SUFFIXES


def frames(path: Path) -> Iterator[NDArray[np.uint8]]:
    """Each frame in RGB, turned as a player shows it."""
    with _opened(path) as capture:
        stated, count = int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0
        while (frame := capture.read()[1]) is not None:
            count += 1
            yield cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)
    if not count:
        raise ImageError(f"Cannot read {path}: no frame of it decodes. Convert it to H.264 in an MP4 file.")
    if count < 0.98 * stated - 1:  # some containers state only an estimate
        log.warning("Warning: %s states %d frames, and only %d decode. It may be cut short.", path, stated, count)


def read_frame(path: Path, index: int) -> NDArray[np.uint8]:
    """One frame, counted from 0."""
    with _opened(path) as capture:
        capture.set(cv2.CAP_PROP_POS_FRAMES, index)
        if (frame := capture.read()[1]) is None:
            raise ImageError(f"Cannot read frame {index + 1} of {path}.")
        return cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)


@contextmanager
def video_writer(path: Path, like: Path) -> Iterator[Callable[[NDArray[np.uint8]], None]]:
    """Yield a function that adds an RGB frame to an MP4 file with the size and rate of the video `like`."""
    with _opened(like) as capture:
        rate = capture.get(cv2.CAP_PROP_FPS)
        size = int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
    with whole_file(path) as partial:
        rate = round(rate, 2) if 0.01 <= rate <= 600 else _USUAL_RATE  # MPEG-4 has 16 bits for its time base
        writer = cv2.VideoWriter(str(partial.absolute()), cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*"mp4v"), rate, size)
        if not writer.isOpened():
            raise RunError(f"Cannot write the video {path}. Give --out a result file, such as results.jsonl.")
        try:
            yield lambda frame: writer.write(cv2.cvtColor(cv2.resize(frame, size), cv2.COLOR_RGB2BGR))
        finally:
            writer.release()


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with path.open("rb") as file:
            start = file.read(8)
    except OSError as error:
        raise ImageError(f"Cannot read {path}: {error.strerror}") from error
    if not (start.startswith(_STARTS) or start[4:] in _QUICKTIME_ATOMS):
        raise ImageError(f"Cannot read {path}: it is not an MP4, MOV, AVI, MKV, WebM, MPEG or WMV video.")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # a fault is told once, in our words
    capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
    try:
        if not capture.isOpened():
            raise ImageError(f"Cannot read {path}: the video is damaged or cut short.")
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        yield capture
    finally:
        capture.release()

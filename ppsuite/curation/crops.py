"""Outlined text as a recognition set: one straightened strip for each word."""

import threading
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsuite import formats
from ppsuite.errors import UserError
from ppsuite.files import require_empty, whole_folder
from ppsuite.formats.writing import FileNames
from ppsuite.geometry.strips import Ribbon
from ppsuite.images import to_rgb8
from ppsuite.records import Dataset, Problem, Sample

MAX_HEIGHT = 64  #: recognisers take 32 to 48 pixels, so taller strips would only cost memory
_LEAST_SIDE = 2


def word_crops(dataset: Dataset) -> Dataset:
    """A sample for each transcribed word that is not ignored. Its pixels are cut when they are first wanted.

    >>> crop = word_crops(formats.read("total_text", "text", "train")).samples[0]
    >>> crop.text, crop.pixels().shape
    """
    crops, names = Dataset([], problems=list(dataset.problems), part=dataset.part, format=dataset.format), FileNames()
    for sample in dataset.samples:
        words = _words(sample, crops.problems)
        photo = _Photo(sample, {number: ribbon for number, _, ribbon in words})
        stem = PurePosixPath(names.take(sample)).stem
        crops.samples += [
            Sample(f"{stem}_{number + 1}.png", text=text, load_image=partial(photo.take, number), origin=sample.origin)
            for number, text, _ in words
        ]
    return crops


def save_crops(path: Path, out: Path, part: str | None = None, format: str | None = None) -> list[dict[str, Any]]:
    """Write `images` and `labels.txt` for one part or each, whole or not at all, and say how many words each has."""
    require_empty(out)
    source, rows = formats.discover(path, "text", format), []
    with whole_folder(out) as folder:
        for name in source.parts if part is None else [part.lower()]:
            labelled = source.read(name)
            crops = formats.require_sound(word_crops(labelled))
            if crops.samples:
                formats.write(crops, folder / name / "labels.txt", "words", images=True)
            outlines = sum(len(sample.instances or ()) for sample in labelled.samples)
            rows.append(
                {"part": name or "all", "words": len(crops), "left_out": outlines - len(crops), "out": out / name}
            )
        if not any(row["words"] for row in rows):
            raise UserError(f"{path} has no outline with a transcription, so there is no word to cut.")
    return rows


def _words(sample: Sample, problems: list[Problem]) -> list[tuple[int, str, Ribbon]]:
    """The place, text and ribbon of each usable word."""
    found, words = sample.instances, []
    if found is None:
        return []
    for number, outline in enumerate(found.outlines()):
        if found.ignore[number]:
            continue
        text = "" if found.texts is None else found.texts[number].strip()
        ribbon = labelled_ribbon(outline, text)
        if text and min(ribbon.size) >= _LEAST_SIDE:
            words.append((number, text, ribbon))
        else:
            code, fault = ("tiny-word", f"is under {_LEAST_SIDE} pixels") if text else ("no-text", "has no text")
            problems.append(Problem(sample.origin or sample.name, code, f"outline {number + 1} {fault}; not cropped."))
    return words


def labelled_ribbon(outline: NDArray[np.float64], text: str) -> Ribbon:
    """The ribbon of a label, in the direction of its points unless its text shows that they begin elsewhere."""
    ribbon = Ribbon.of(outline, ordered=True)
    length, thickness = ribbon.size
    if len(text) > 2 and thickness > 1.5 * length:  # many tools begin at the top left, however the text runs
        return Ribbon.of(outline)
    if len(text) == 1 and length > 1.5 * thickness and _is_steep(ribbon):
        return ribbon.turned(3)  # a narrow letter, not a vertical word
    return ribbon


def _is_steep(ribbon: Ribbon) -> bool:
    across, down = ribbon.rungs[-1, 0] - ribbon.rungs[0, 0]
    return bool(down > abs(across))


class _Photo:
    """Cuts all of a picture's words at once and holds each until it is taken, so one pass decodes the picture once."""

    def __init__(self, sample: Sample, ribbons: dict[int, Ribbon]) -> None:
        self.sample, self.ribbons = sample, ribbons
        self.waiting: dict[int, NDArray[np.uint8]] = {}
        self.lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return _Photo, (self.sample, self.ribbons)

    def take(self, number: int) -> NDArray[np.uint8]:
        with self.lock:
            if number not in self.waiting:
                image = to_rgb8(self.sample.pixels())
                self.waiting = {
                    place: ribbon.cut(image, min(round(ribbon.size[1]), MAX_HEIGHT))
                    for place, ribbon in self.ribbons.items()
                }
            return self.waiting.pop(number)

"""The line of a label file on which a picture or a shape stands. Readers keep none for what they found sound."""

import re
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ppsuite.errors import UserError
from ppsuite.formats.reading import File
from ppsuite.images import SUFFIXES
from ppsuite.records import Sample

_MOST_SEARCHED = 300_000_000  # characters in all; past that, a problem names only its file


class Locator:
    """Gives "file:line" by searching the file's text, or the sample's origin where that finds nothing."""

    def __init__(self) -> None:
        self._left = _MOST_SEARCHED
        self._text = lru_cache(maxsize=2)(_text_of)

    def picture(self, sample: Sample) -> str:
        return self._find(sample, rf"{re.escape(sample.name)}(?<![\w-].{{{len(sample.name)}}})")

    def size(self, sample: Sample) -> str:
        """In a file of one picture, its recorded width; else its name."""
        place = self._find(sample, rf'(?:<width>|"imageWidth"\s*:)\s*{sample.width}\b')
        return place if place != sample.origin else self.picture(sample)

    def label(self, sample: Sample, label: str) -> str:
        return self._find(sample, rf'[>"]\s*{re.escape(label)}\s*[<"]')

    def shape(self, sample: Sample, points: NDArray[np.float64]) -> str:
        """Found by the whole parts of its first coordinates."""
        first, *rest = (str(abs(int(value))) for value in points.ravel()[:8])
        fraction = r"(?:\.\d*)?"
        return self._find(sample, rf"{first}(?<![\d.]{first})" + "".join(rf"{fraction}\D{{1,80}}{n}" for n in rest))

    def _find(self, sample: Sample, pattern: str) -> str:
        text = self._text(sample.origin) if self._left > 0 else ""
        found = re.search(pattern, text)
        self._left -= found.end() if found else len(text)
        if found is None:
            return sample.origin or sample.name
        return f"{sample.origin}:{text.count(chr(10), 0, found.start()) + 1}"


def _text_of(origin: str) -> str:
    """Empty for an origin that has a line already, or is no text file."""
    try:
        return "" if Path(origin).suffix.lower() in SUFFIXES else File(origin, origin).text()
    except UserError:
        return ""

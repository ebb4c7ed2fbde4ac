"""All of OCR that is not a network: the scale to detect at, the strips to read, and the order of the words."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ppsuite._native import strips
from ppsuite.geometry.strips import Ribbon


class Glyph(NamedTuple):
    """One character that a recogniser read."""

    text: str
    centre: float  #: as a share of its strip's width
    probability: float


class Word(NamedTuple):
    text: str
    score: float  #: the mean probability of its characters
    polygon: NDArray[np.float64]
    line: int


@dataclass(frozen=True)
class Cutting:
    """How strips are cut, and which readings are believed."""

    height: int = 32
    max_width: int = 3200
    margin: float = 0.0  #: at each side of an outline, as a share of its thickness
    end_margin: float = 0.0
    join_gap: float = -1.0  #: among 20 or more outlines, those nearer than this many heights are read as one strip
    min_score: float = 0.0
    sure: float = 0.95  #: level text that is read with this confidence is not tried upside down


#: From strips to the glyphs of each, from left to right.
Recognise = Callable[[list[NDArray[np.uint8]]], Sequence[Sequence[Glyph]]]


def pairing(ppocr_detector: bool, ppocr_recogniser: bool, height: int, max_width: int) -> Cutting:
    """The cutting that suits a detector and a recogniser."""
    return Cutting(height, max_width, *strips.pairing(ppocr_detector, ppocr_recogniser))


def letter_height(ppocr_detector: bool) -> float:
    """The height, in a detector's input, at which it best finds small letters."""
    return strips.letters(ppocr_detector)


def read_words(
    image: NDArray[np.uint8], polygons: Iterable[ArrayLike], recognise: Recognise, cutting: Cutting
) -> list[Word]:
    """The words in the outlines, in reading order. Doubtful strips are read again, turned or as stacked letters."""
    return list(map(Word._make, strips.read(np.ascontiguousarray(image), polygons, recognise, cutting)))


def order_lines(polygons: Iterable[ArrayLike], right_to_left: bool = False) -> list[list[int]]:
    """Lines in reading order, each with the places of its words from left to right.

    >>> order_lines([[(50, 0), (90, 0), (90, 10), (50, 10)], [(0, 0), (45, 0), (45, 10), (0, 10)]])
    [[1, 0]]
    """
    return strips.lines([Ribbon.of(polygon, ordered=True).rungs for polygon in polygons], right_to_left)


def mirrored(text: str) -> str:
    """From the order in which a line is typed to the order in which it stands from the left, or back.

    A line with any right-to-left letter is reversed, except within its numbers and left-to-right words.
    """
    return text if text.isascii() else strips.logical(text)


def working_scales(image: NDArray[np.uint8], own_scale: float, letters: float, fine: bool = False) -> list[float]:
    """The scale to detect at: the detector's own, unless there is print, whose small `letters` get that height.

    With `fine`, a large photograph is shrunk less. A second scale serves only for text too large for the first.
    """
    return strips.scales(np.ascontiguousarray(image), own_scale, letters, fine)


def choose_between_scales(
    fine: Sequence[NDArray[Any]], coarse: Sequence[NDArray[Any]], scale: float
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The places of the outlines to keep from the finer `scale`, and of huge coarse ones that replace fragments."""
    kept, added = strips.choose(fine, coarse, scale)
    return np.array(kept, np.intp), np.array(added, np.intp)

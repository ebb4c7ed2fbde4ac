"""Setting lines of text from cached glyph bitmaps."""

import threading
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ppsuite.synth.fonts import open_face, rasterize
from ppsuite.synth.layers import Layer

#: The font size at which glyphs are kept. Other sizes are scaled from it.
EM = 40
#: A size at which glyphs are also kept, fitted to the pixel grid as a screen's are.
SCREEN_EM = 14

_KERNED = frozenset(map("".join, product("AFLPTVWYry", "ATVWYaeo.,")))
_FREETYPE = threading.Lock()  # a face must not be entered by two threads
_face = lru_cache(maxsize=1536)(open_face)


class Glyph(NamedTuple):
    ink: NDArray[np.uint8]
    left: int
    top: int
    advance: float


@lru_cache(maxsize=120_000)
def glyph(file: str, size: int, text: str) -> Glyph:
    """One character, or one word that had to be shaped whole."""
    with _FREETYPE:
        face = _face(file, size)
        return Glyph(*rasterize(face, text), face.getlength(text))


@lru_cache(maxsize=120_000)
def _kerning(file: str, size: int, pair: str) -> float:
    with _FREETYPE:
        together = _face(file, size).getlength(pair)
    return together - glyph(file, size, pair[0]).advance - glyph(file, size, pair[1]).advance


@lru_cache(maxsize=65_536)
def needs_shaping(char: str) -> bool:
    """Whether the character's form or place depends on its neighbours, as in Indic and South-East Asian scripts."""
    code = ord(char)
    return unicodedata.category(char) in ("Mn", "Mc", "Me", "Cf") or 0x0900 <= code < 0x10A0 or 0x1780 <= code < 0x18B0


def pieces(word: str) -> Sequence[str]:
    """The parts of a word that can be drawn one by one."""
    return word if word.isascii() or not any(map(needs_shaping, word)) else [word]


def set_line(file: str, words: Sequence[str], tracking: float = 0, gap: float = 1, size: int = EM) -> Layer:
    """Words along the baseline y = 0 from x = 0, each with a tight box that at least spans the small letters' height.

    `tracking` is the extra room after each letter, in ems, and `gap` multiplies the width of a space.
    """
    placed = []
    boxes: list[tuple[int, ...]] = []
    pen, right, extra = 0.0, -size, tracking * size
    space = (min(max(glyph(file, size, " ").advance, 0.22 * size), 0.62 * size) + 2 * max(extra, 0)) * gap
    for word in words:
        # Slanted letters overhang, and must not reach into the box before.
        parts = pieces(word)
        pen = max(pen, right + 0.14 * size - glyph(file, size, parts[0]).left)
        left, top, bottom, before = 1 << 30, round(-0.45 * size), 0, ""
        for piece in parts:  # the hot loop, hence comparisons in place of min and max
            ink, x, y, advance = glyph(file, size, piece)
            if before + piece in _KERNED:
                pen += _kerning(file, size, before + piece)
            x += int(pen + 0.5)
            height, width = ink.shape
            placed.append((ink, x, y, x + width, y + height, x < right))
            left = x if x < left else left
            top = y if y < top else top
            right = x + width if x + width > right else right
            bottom = y + height if y + height > bottom else bottom
            pen += advance + extra
            before = piece
        left = max(left, boxes[-1][2] + 1) if boxes else left
        boxes.append((left, top, right, top, right, bottom, left, bottom))
        pen += space
    x0, y0 = boxes[0][0] - 2, min(box[1] for box in boxes) - 2
    mask = np.zeros((max(box[5] for box in boxes) + 2 - y0, right + 2 - x0), np.uint8)
    for ink, left, top, right, bottom, touches in placed:
        window = slice(top - y0, bottom - y0), slice(left - x0, right - x0)
        mask[window] = np.maximum(mask[window], ink) if touches else ink
    return Layer(mask, x0, y0, list(np.array(boxes, np.float64).reshape(-1, 4, 2)), list(words))

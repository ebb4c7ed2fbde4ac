"""A page being typeset: text that never overlaps, and the rules and pictures around it."""

from dataclasses import dataclass, field
from random import Random

import cv2

from ppsuite.synth.effects import blend, printed
from ppsuite.synth.fonts import Font
from ppsuite.synth.glyphs import EM, SCREEN_EM
from ppsuite.synth.layers import Layer, Points
from ppsuite.synth.stock import Stock
from ppsuite.synth.surfaces import Colour, Pixels
from ppsuite.synth.texts import Register


@dataclass(frozen=True)
class Style:
    font: Font
    size: float
    ink: Colour
    capitals: bool = False


@dataclass
class Sheet:
    """The picture so far, with its words' outlines and texts."""

    stock: Stock
    dice: Random
    image: Pixels
    wear: int | None = None  #: seeds the printer's faults, which are alike on every line; None on a screen
    polygons: list[Points] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)

    def write(
        self, style: Style, register: Register, span: tuple[float, float], y: float, most: int = 99, align: float = 0
    ) -> tuple[float, float, float]:
        """Set up to `most` words between the two x of `span`, wholly below `y`. Gives their left, right and bottom."""
        left, right = span
        size = SCREEN_EM if self.wear is None and abs(style.size - SCREEN_EM) < 1 else EM
        factor = 1 if size == SCREEN_EM else style.size / EM
        room = (right - left) / style.size / (0.6 if style.font.monospaced or style.capitals else 0.48)
        words: list[str] = []
        while len(words) < most and room > 0:
            if not (text := self.stock.more(self.dice, style.font, register, style.capitals)):
                break
            words += text.split()
            room -= len(text) + 1
        line = None
        if words:
            line = self.stock.line(self.dice, style.font, " ".join(words), 0, self.dice.choice((1, 1, 1, 1.4)), size)
            line = _shortened(line, (right - left) / factor - 2)
        if line is None:
            return left, left, y
        line = line.scaled(factor)
        line = line.moved(left + align * (right - left - line.width) - line.x, y + max(0.8 * style.size, -line.y))
        window = self.image[max(line.y, 0) :, max(line.x, 0) :][: line.height, : line.width]
        if min(line.x, line.y) < 0 or window.shape[:2] != line.mask.shape:
            return left, left, y
        worn = self.wear is not None and style.size > 17
        blend(window, printed(Random(self.wear), line.mask) if worn else line.mask, style.ink)
        self.polygons += line.polygons
        self.texts += line.texts
        return line.x, line.x + line.width, line.y + line.height

    def box(self, left: float, top: float, right: float, bottom: float, paint: Colour, thickness: int = -1) -> None:
        """A rectangle, filled unless it has a thickness; a rule if it has no height or width."""
        cv2.rectangle(self.image, (round(left), round(top)), (round(right), round(bottom)), paint, thickness)


def _shortened(line: Layer, width: float) -> Layer | None:
    """The words that fit in `width`, if any."""
    count = sum(polygon[1, 0] + 2 - line.x <= width for polygon in line.polygons)
    if not count:
        return None
    mask = line.mask[:, : int(line.polygons[count - 1][1, 0]) + 2 - line.x]
    return Layer(mask, line.x, line.y, line.polygons[:count], line.texts[:count])

"""The fonts, words and backgrounds that one source draws on, checked against each other."""

import logging
import string
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import accumulate
from pathlib import Path
from random import Random
from typing import Literal

import numpy as np
from PIL import features

from ppsuite.errors import UserError
from ppsuite.formats.reading import File
from ppsuite.records import Sample
from ppsuite.synth.fonts import Font, find_fonts
from ppsuite.synth.glyphs import EM, glyph, needs_shaping, pieces, set_line
from ppsuite.synth.layers import Layer
from ppsuite.synth.settings import Synth
from ppsuite.synth.surfaces import find_pictures
from ppsuite.synth.texts import Register, token

log = logging.getLogger(__name__)

#: What a font is wanted for.
Use = Literal["sign", "body", "heading", "till"]
MAX_ENTRY = 200
_MAX_TOKEN = 25
_ASCII = frozenset(string.digits + string.ascii_letters + string.punctuation + " ")
#: Typeset forms, which are labelled with the plain characters unless labels may hold them.
_TYPESET = (("fi", "ﬁ"), ("fl", "ﬂ"), ("'", "’"), ('"', "”"))


class Stock:
    """Chooses text, and fonts that can truly draw it."""

    def __init__(self, settings: Synth) -> None:
        self.settings = settings
        self.pictures = find_pictures(settings.backgrounds) if settings.backgrounds else []
        fonts = find_fonts(settings.fonts, settings.families, settings.skip_families)
        chars = unicodedata.normalize("NFC", settings.chars or "")
        self.entries = _read_entries(settings.words, chars, fonts) if settings.words else []
        self.verbatim = bool(self.entries) and not settings.vary
        listed = set().union(*self.entries)
        if settings.vary:
            listed |= {other for char in listed for other in char.upper()}
        self.allowed = frozenset(chars or listed | ({" "} if self.verbatim else _ASCII))
        if chars and not self.entries:
            _check_chars(chars, fonts)
        visible = sorted(self.allowed - {" "})
        self.alphabet = [char for char in visible if any(font.covers(char) for font in fonts)]
        if not self.alphabet:
            raise UserError("The fonts have no Latin letters or digits. Give a word list in their script with --words.")
        #: The share of text made of random characters, as the built-in words hold only ASCII.
        self.jumbled = 0.0 if self.entries else sum(not char.isascii() for char in self.alphabet) / len(self.alphabet)
        self.fonts = [font for font in fonts if any(map(font.covers, self.alphabet))]
        faces = Counter(font.family.split()[0] for font in self.fonts)
        uses: tuple[Use, ...] = ("sign", "body", "heading", "till")
        self._odds = {
            use: list(accumulate(_fitness(font, use) / faces[font.family.split()[0]] ** 0.5 for font in self.fonts))
            for use in uses
        }

    def start(self, dice: Random, use: Use, register: Register) -> tuple[Font, str]:
        """Some text, and a font for it."""
        for _ in range(200):
            text = self._text(dice, register)
            for _ in range(4):
                font = dice.choices(self.fonts, cum_weights=self._odds[use])[0]
                if fitted := self._fitted(text, font):
                    return font, fitted
            if able := [font for font in self.fonts if self._fitted(text, font)]:
                font = dice.choice(able)
                return font, self._fitted(text, font)
        raise UserError(f"The fonts leave the text blank, such as '{text}'. Name others with --fonts.")

    def more(self, dice: Random, font: Font, register: Register, capitals: bool = False) -> str:
        """More text for the same font; empty if none was found."""
        for _ in range(20):
            text = self._text(dice, register)
            if fitted := (capitals and self._fitted(self._upper(text), font)) or self._fitted(text, font):
                return fitted
        return ""

    def line(self, dice: Random, font: Font, text: str, tracking: float = 0, gap: float = 1, size: int = EM) -> Layer:
        """`text` set in `font`. Half of the time it gets ligatures and curly quotes."""
        words = shown = text.split()
        if dice.random() < 0.5 and not font.monospaced and abs(tracking) < 0.03:
            for plain, typeset in _TYPESET:
                if plain in text and typeset not in self.allowed and _draws(font, typeset):
                    shown = [word.replace(plain, typeset) for word in shown]
            if '"' in text and "“" not in self.allowed and _draws(font, "“"):
                shown = ["“" + word[1:] if word[0] == "”" else word for word in shown]
        layer = set_line(font.file, shown, tracking, gap, size)
        layer.texts = words
        return layer

    def _text(self, dice: Random, register: Register) -> str:
        if self.verbatim:
            return dice.choice(self.entries)
        if dice.random() >= self.jumbled:
            for _ in range(8):
                text = token(dice, register, self.entries)
                if len(text) <= _MAX_TOKEN or self.entries:
                    for form in (text, text.upper(), text.lower()):
                        if self.allowed.issuperset(form):
                            return form
        return dice.choice(self.entries) if self.entries else "".join(dice.choices(self.alphabet, k=dice.randint(1, 8)))

    def _upper(self, text: str) -> str:
        return text.upper() if not self.verbatim and self.allowed.issuperset(text.upper()) else text

    def _fitted(self, text: str, font: Font) -> str:
        """The text as this font can show it, which may be in capitals; else empty."""
        if _draws(font, text):
            return text
        return upper if (upper := self._upper(text)) != text and _draws(font, upper) else ""


def draw(make: Callable[[Stock, Random], Sample], stock: Stock, rng: np.random.Generator) -> Sample:
    """One sample. Python's generator gives single numbers ten times faster than NumPy's, so the latter seeds it."""
    return make(stock, Random(int(rng.integers(1 << 63))))


def _draws(font: Font, text: str) -> bool:
    if not font.covers(text):
        return False
    # Blank glyphs in ASCII are already left out of the coverage.
    return text.isascii() or all(glyph(font.file, EM, part).ink.size for word in text.split() for part in pieces(word))


def _fitness(font: Font, use: Use) -> float:
    """How common a font like this is in that use."""
    odds = (0.3 if font.italic else 1.0) * (0.15 if font.weight < 300 else 1)
    if font.monospaced:
        odds *= 6 if use == "till" else 0.3
    plain = min(1, font.likeness / 0.6)
    odds *= plain**1.5 if use == "sign" else plain**3 * (1 if font.covers("a") else 0.2)
    if use in ("sign", "heading"):
        return odds * (2.5 if font.weight >= 600 else 1)
    return odds * (0.3 if font.weight >= 600 else 1)


def _refuse_script(text: str, where: str) -> None:
    if any(unicodedata.bidirectional(char) in ("R", "AL") for char in text):
        raise UserError(f"{where}: right-to-left text cannot be rendered. Remove it, and train on real crops of it.")
    if any(map(needs_shaping, text)) and not features.check("raqm"):
        raise UserError(
            f"{where}: this script needs shaping, which Pillow cannot do here. Install FriBiDi (libfribidi0)."
        )


def _check_chars(chars: str, fonts: Sequence[Font]) -> None:
    _refuse_script(chars, "--chars")
    if any(map(needs_shaping, chars)):
        raise UserError("--chars: random strings of this script would be ill-formed. Give a word list with --words.")
    if not chars.strip():
        raise UserError("--chars holds only spaces. List the characters that labels may hold.")
    if missing := [char for char in dict.fromkeys(chars) if not any(font.covers(char) for font in fonts)]:
        raise UserError(f"--chars: no font has {''.join(missing[:20])!r}. Name fonts that do with --fonts.")


def _read_entries(path: Path, chars: str, fonts: Sequence[Font]) -> list[str]:
    """The lines of a word list that can be drawn; the others are counted and named."""
    entries = {}
    for number, line in File(path.name, str(path)).lines():
        if entry := " ".join(unicodedata.normalize("NFC", line).split()):
            if len(entry) > MAX_ENTRY:
                raise UserError(f"{path}:{number}: the line is over {MAX_ENTRY} characters. Put one entry on a line.")
            if not entry.isascii():
                _refuse_script(entry, f"{path}:{number}")
            entries[number] = entry
    if not entries:
        raise UserError(f"{path} holds no words. Put one on each line.")
    alphabet = set().union(*entries.values())
    drawable = sorted({frozenset(filter(font.covers, alphabet)) for font in fonts}, key=len, reverse=True)
    limits = {
        "characters outside --chars": [frozenset(chars or alphabet)],
        "characters that no one font has (name others with --fonts)": drawable,
    }
    for reason, sets in limits.items():
        if unfit := [number for number, entry in entries.items() if not any(s.issuperset(entry) for s in sets)]:
            if len(unfit) == len(entries):
                raise UserError(f"{path}: every entry holds {reason}, such as '{entries[unfit[0]]}'.")
            named = ", ".join(f"'{entries[number]}' (line {number})" for number in unfit[:3])
            log.warning("%s: left out %d of %d entries for %s: %s.", path, len(unfit), len(entries), reason, named)
            for number in unfit:
                del entries[number]
    return list(entries.values())

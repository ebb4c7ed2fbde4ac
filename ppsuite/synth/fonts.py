"""Finding fonts, and learning which characters each really draws."""

import hashlib
import json
import logging
import math
import os
import string
import time
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFont

from ppsuite.errors import UserError, unknown
from ppsuite.files import cache_folder, write_text

log = logging.getLogger(__name__)

SUFFIXES = frozenset({".ttf", ".otf", ".ttc", ".otc"})
#: Stands for the path of the font inside Pillow.
BUILT_IN = ""

_SURVEY_VERSION = 1
_CAPTION_FONTS = ("dejavusans", "notosans-regular", "arial", "segoeui", "liberationsans-regular", "freesans")
_VISIBLE_ASCII = string.digits + string.ascii_letters + string.punctuation
_TWO_SHAPED = "abdeghnqr"  # letters whose capital is not just a larger copy
_LEAST_LIKENESS = 0.2


@dataclass(frozen=True)
class Font:
    """One face, with what is known of it."""

    file: str
    family: str
    weight: int  #: 400 is regular, 700 bold
    italic: bool
    monospaced: bool
    likeness: float  #: the share of its Latin letters that resemble a plain font's: low for scripts and ornaments
    edges: Sequence[int]  #: the code points at which coverage starts and stops, in turn

    def covers(self, text: str) -> bool:
        """Whether it has a true glyph for every character but spaces."""
        if text.isascii() and self._has_ascii and text.isprintable():
            return True
        return all(bisect_right(self.edges, ord(char)) & 1 or char == " " for char in text)

    @cached_property
    def _has_ascii(self) -> bool:
        return all(bisect_right(self.edges, ord(char)) & 1 for char in _VISIBLE_ASCII)


def open_face(file: str, size: int) -> ImageFont.FreeTypeFont:
    """The font at `size` pixels to the em, with text shaping where Pillow has it."""
    return ImageFont.FreeTypeFont(file or BytesIO(_built_in_bytes()), size)


def rasterize(face: ImageFont.FreeTypeFont, text: str) -> tuple[NDArray[np.uint8], int, int]:
    """The ink of `text`, cut tight, and the x and y of its corner from the start of the baseline."""
    core, (left, top) = face.getmask2(text, "L", anchor="ls")
    if 0 in core.size:
        return np.zeros((0, 0), np.uint8), 0, 0
    picture = Image.new("L", core.size)
    picture.im.paste(core, (0, 0, *core.size))
    ink = np.asarray(picture)
    x, y, width, height = cv2.boundingRect(ink)
    return ink[y : y + height, x : x + width].copy(), left + x, top + y


def find_fonts(where: Path | None = None, families: Sequence[str] = (), skip: Sequence[str] = ()) -> list[Font]:
    """The usable fonts in a file or folder; else the system's; else Pillow's own."""
    if where is not None and not where.exists():
        raise UserError(f"{where} was not found. Name a font file or a folder of fonts.")
    files = _system_files() if where is None else [where] if where.is_file() else _files_in([where])
    fonts, notice = [], time.monotonic() + 3
    for file in files:
        if time.monotonic() > notice:
            log.info("Examining %d fonts. This is done once.", len(files))
            notice = math.inf
        found = _describe(file)
        if isinstance(found, Font):
            fonts.append(found)
        elif where is not None:
            log.warning("Left out %s: %s.", file, found)
    if not fonts and where is not None:
        raise UserError(f"{where} holds no usable font. Give .ttf, .otf or .ttc files.")
    fonts = fonts or [Font(BUILT_IN, **_survey(BUILT_IN))]
    for name in families:
        if not any(_named(font, [name]) for font in fonts):
            raise unknown("font family", name, sorted({font.family for font in fonts}))
    for name in skip:
        if not any(_named(font, [name]) for font in fonts):
            log.warning("skip_families names '%s', which matches no font.", name)
    fonts = [font for font in fonts if (not families or _named(font, families)) and not _named(font, skip)]
    if not fonts:
        raise UserError("skip_families leaves no font. Skip fewer, or add fonts.")
    return fonts


def font_for(text: str) -> Path | None:
    """A system font that has every character of `text`, a plain one if possible; None if there is none."""
    visible = "".join(char for char in set(text) if char.isprintable())
    return next(
        (file for file in _caption_order() if isinstance(f := _describe(file), Font) and f.covers(visible)), None
    )


def _named(font: Font, names: Sequence[str]) -> bool:
    return any(name.casefold() in font.family.casefold() for name in names)


def _system_folders() -> list[Path]:
    home = Path.home()
    folders = [home / ".fonts", home / ".local/share/fonts", home / "Library/Fonts"]
    folders += map(Path, ("/usr/share/fonts", "/usr/local/share/fonts", "/usr/share/texmf/fonts/opentype"))
    folders += map(Path, ("/Library/Fonts", "/System/Library/Fonts"))
    windows = {"WINDIR": "Fonts", "LOCALAPPDATA": "Microsoft/Windows/Fonts"}
    return folders + [Path(os.environ[name], below) for name, below in windows.items() if name in os.environ]


def _system_files() -> list[Path]:
    return _files_in(_system_folders())


def _files_in(folders: Iterable[Path]) -> list[Path]:
    found = (path for folder in folders for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES)
    return sorted({path.resolve() for path in found if path.is_file()})


@cache
def _caption_order() -> list[Path]:
    """Well-known plain fonts, then the largest, which cover the most: so few need to be examined."""
    return sorted(_system_files(), key=lambda file: (file.stem.lower() not in _CAPTION_FONTS, -file.stat().st_size))


def _describe(file: Path) -> Font | str:
    """The font, or why it cannot be used."""
    status = file.stat()
    return _recall(str(file.absolute()), status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=8192)
def _recall(file: str, *version: int) -> Font | str:
    key = hashlib.sha256(os.fsencode(" ".join(map(str, (_SURVEY_VERSION, file, *version))))).hexdigest()[:32]
    try:
        facts = json.loads((cache_folder("fonts") / f"{key}.json").read_bytes())
    except (OSError, ValueError):
        try:
            facts = _survey(file)
        except Exception as error:  # noqa: BLE001 - fontTools and FreeType raise every kind for a damaged file
            facts = str(error).rstrip(".") or "it is damaged"
        with suppress(OSError):  # the cache may be read-only
            write_text(cache_folder("fonts") / f"{key}.json", json.dumps(facts))
    return facts if isinstance(facts, str) else Font(file, **facts)


@cache
def _built_in_bytes() -> bytes:
    face: Any = ImageFont.load_default(10)
    return face.font_bytes


def _survey(file: str) -> dict[str, Any]:
    """The fields of a Font, from its tables and from the look of its letters."""
    from fontTools import agl
    from fontTools.ttLib import TTFont

    logging.getLogger("fontTools").setLevel(logging.ERROR)
    with BytesIO(_built_in_bytes()) if file == BUILT_IN else Path(file).open("rb") as stream:
        tables = TTFont(stream, fontNumber=0, lazy=True)
        names = {chr(code): name for code, name in (tables.getBestCmap() or {}).items() if name != ".notdef"}
        weight = tables["OS/2"].usWeightClass if "OS/2" in tables else 400
        slanted = bool(tables["head"].macStyle & 2 or tables["post"].italicAngle)
    face = open_face(file, 32)
    inks = {char: rasterize(face, char)[0] for char in _VISIBLE_ASCII if char in names}
    # Some fonts fill what they lack with blanks, or with one box or logo.
    copies = Counter(ink.tobytes() for ink in inks.values())
    false = {char for char, ink in inks.items() if not ink.size or copies[ink.tobytes()] > 5}
    letters = {char: inks[char] for char in string.ascii_letters if char in inks and char not in false}
    likeness, false_case = _judge_letters(letters)
    renamed = sum(agl.toUnicode(names[char]).lower() not in ("", char.lower()) for char in letters)
    if likeness < _LEAST_LIKENESS or renamed > len(letters) / 2:
        raise ValueError("its glyphs are symbols, not the letters that they stand for")
    codes = {ord(char) for char in names if char not in false and not false_case(char)}
    if not codes:
        raise ValueError("it maps no Unicode characters")
    return {
        "family": face.getname()[0] or Path(file).stem,
        "weight": weight,
        "italic": slanted,
        "monospaced": "i" in letters and face.getlength("i") == face.getlength("M"),
        "likeness": likeness,
        "edges": sorted(codes ^ {code + 1 for code in codes}),
    }


def _judge_letters(letters: dict[str, NDArray[np.uint8]]) -> tuple[float, Callable[[str], bool]]:
    """The likeness to a plain font, and a test for the case (if any) that is only drawn as the other."""
    if len(letters) < 20:
        return 1.0, lambda char: False
    plain = _plain_shapes()
    shapes = max(({char: _shape(ink, lean) for char, ink in letters.items()} for lean in (0, 0.25)), key=_likeness)
    pairs = [(char, char.upper()) for char in _TWO_SHAPED if char in shapes and char.upper() in shapes]
    if sum(shapes[small] @ shapes[capital] > 0.85 for small, capital in pairs) < 4:
        return _likeness(shapes), lambda char: False
    capitals = sum(shapes[small] @ (plain[capital] - plain[small]) for small, capital in pairs) > 0
    return _likeness(shapes), str.islower if capitals else str.isupper


def _likeness(shapes: dict[str, NDArray[np.float32]]) -> float:
    """The share of letters that are among the two nearest to their shape in a plain font."""
    ranks = np.argsort(-np.stack(list(shapes.values())) @ np.stack(list(_plain_shapes().values())).T)
    nearest = np.array(list(string.ascii_letters.lower()))[ranks[:, :2]]
    return float(np.mean([char.lower() in row for char, row in zip(shapes, nearest, strict=True)]))


def _shape(ink: NDArray[np.uint8], lean: float = 0) -> NDArray[np.float32]:
    """A unit vector that changes little with a letter's size, width and weight, once its `lean` is taken out."""
    height, width = ink.shape
    upright = cv2.warpAffine(ink, np.array([[1, lean, 0], [0, 1, 0]], float), (width + height, height))
    x, _, width, _ = cv2.boundingRect(upright)
    ink = upright[:, x : x + max(width, 1)]
    small = cv2.GaussianBlur(cv2.resize(ink, (12, 12), interpolation=cv2.INTER_AREA).astype(np.float32), (3, 3), 0)
    centred = small.ravel() - small.mean()
    return centred / (np.linalg.norm(centred) + 1e-6)


@cache
def _plain_shapes() -> dict[str, NDArray[np.float32]]:
    face = open_face(BUILT_IN, 32)
    return {char: _shape(rasterize(face, char)[0]) for char in string.ascii_letters}

"""Pages, screens, receipts and photographs of pages with known text, for tests and benchmarks.

They are set by Pillow, and share no code with the synthetic text that models are trained on.

python benchmarks/documents.py OUT COUNT [SEED] writes dense A4 pages at 150 dpi, each with its text beside it.
"""

import random
import sys
from collections.abc import Iterator
from pathlib import Path
from pydoc_data.topics import topics

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

#: From Debian's fonts-paratype, -cantarell, -vollkorn, -cabin and -inconsolata. No bundled model has seen them.
UNSEEN = ("PTS55F.ttf", "PTF55F.ttf", "Cantarell-Regular.otf", "Vollkorn-Regular.ttf", "Cabin-Regular.otf")
UNSEEN_MONO = "Inconsolata.otf"

Document = tuple[Image.Image, str]


def prose(seed: int) -> Iterator[str]:
    """The words of Python's language reference from a random place on, without its code and its rules."""
    paragraphs = [part for _, text in sorted(topics.items()) for part in text.split("\n\n")]
    plain = [part for part in paragraphs if len(part) > 200 and part.isascii() and part[0].isalpha()]
    words = [word for part in plain if part.count('"') < 5 for word in part.split() if "_" not in word]
    start = random.Random(seed).randrange(len(words))
    return iter(words[start:] + words[:start])


def _set(
    picture: Image.Image, box: tuple[int, ...], words: Iterator[str], font: ImageFont.FreeTypeFont, ink: str
) -> list[str]:
    """Fill the box with ragged lines, and give them."""
    pen, (left, top, right, bottom), lines = ImageDraw.Draw(picture), box, []
    word = next(words)
    for y in range(top, bottom - round(font.size), round(1.35 * font.size)):
        line = word
        while font.getlength(f"{line} {(word := next(words))}") <= right - left:
            line += f" {word}"
        pen.text((left, y), line, ink, font)
        lines.append(line)
    return lines


def page(face: str, seed: int, dpi: int = 300, points: float = 11, columns: int = 1) -> Document:
    """An A4 page under a title."""
    picture, words = Image.new("RGB", (round(8.27 * dpi), round(11.69 * dpi)), "white"), prose(seed)
    body, title = (ImageFont.truetype(face, round(size * dpi / 72)) for size in (points, 2 * points))
    lines = _set(picture, (dpi, dpi, picture.width - dpi, dpi + round(title.size) + 1), words, title, "black")
    gutter = dpi // 3
    pitch = (picture.width - 2 * dpi + gutter) // columns
    for left in range(dpi, dpi + columns * pitch, pitch):
        lines += _set(picture, (left, 5 * dpi // 3, left + pitch - gutter, picture.height - dpi), words, body, "black")
    return picture, "\n".join(lines)


def scan(face: str, seed: int, dpi: int = 300) -> Document:
    """Two columns in grey, a little askew, soft and grainy."""
    picture, text = page(face, seed, dpi, 10, columns=2)
    picture = picture.convert("L").rotate(0.8, Image.Resampling.BICUBIC, fillcolor=255)
    values = 30 + 0.82 * np.asarray(picture.filter(ImageFilter.GaussianBlur(dpi / 300)))
    return _grainy(values, seed), text


def photograph(face: str, seed: int) -> Document:
    """A page on a desk, in perspective and uneven light, at 12 megapixels."""
    picture, text = page(face, seed, points=12)
    corners = np.float32([(0, 0), (picture.width, 0), picture.size, (0, picture.height)])
    view = cv2.getPerspectiveTransform(corners, np.float32([(420, 300), (2650, 420), (2900, 3750), (130, 3650)]))
    values = cv2.warpPerspective(np.asarray(picture), view, (3024, 4032), borderValue=(110, 80, 55))
    light = cv2.resize(np.float32([[0.95, 0.85], [0.8, 0.55]]), (3024, 4032))[..., None] * np.float32([1, 0.96, 0.88])
    return _grainy(15 + cv2.GaussianBlur(values, (0, 0), 1.5) * light, seed), text


def screenshot(face: str, seed: int, dark: bool = False) -> Document:
    """A window of 1280 x 720 with a title bar, and text of 15 pixels."""
    ground, bar, ink = ("#1e1f22", "#34363c", "#d4d6da") if dark else ("#ffffff", "#e4e8ee", "#24292f")
    picture, words = Image.new("RGB", (1280, 720), ground), prose(seed)
    picture.paste(bar, (0, 0, 1280, 44))
    lines = _set(picture, (24, 12, 600, 32), words, ImageFont.truetype(face, 16), ink)
    lines += _set(picture, (200, 80, 1000, 120), words, ImageFont.truetype(face, 30), ink)
    lines += _set(picture, (200, 140, 1080, 680), words, ImageFont.truetype(face, 15), ink)
    return picture, "\n".join(lines)


def receipt(face: str, seed: int) -> Document:
    """Items in capitals with their prices on the right, in faded ink."""
    dice, font = random.Random(seed), ImageFont.truetype(face, 26)
    names = (word.upper() for word in prose(seed) if word.isalpha() and 3 < len(word) < 11)
    prices = [dice.randint(50, 2999) / 100 for _ in range(14)]
    rows = [("CORNER MARKET", "No. 4471"), (f"{dice.randint(10, 28)}/03/2026", f"14:{dice.randint(10, 59)}")]
    rows += [(f"{next(names)} {next(names)}", f"{price:.2f}") for price in prices]
    rows += [("TOTAL", f"${sum(prices):.2f}")]
    picture = Image.new("L", (576, 80 + 36 * len(rows)), 238)
    pen = ImageDraw.Draw(picture)
    for row, (item, price) in enumerate(rows):
        pen.text((30, 60 + 36 * row), item, 70, font, "ls")
        pen.text((546, 60 + 36 * row), price, 70, font, "rs")
    picture = picture.rotate(-1.5, Image.Resampling.BICUBIC, fillcolor=238)
    return _grainy(np.asarray(picture), seed), "\n".join(map(" ".join, rows))


def _grainy(values: np.ndarray, seed: int) -> Image.Image:
    noise = 5 * np.random.default_rng(seed).standard_normal(values.shape, np.float32)
    return Image.fromarray((values + noise).clip(0, 255).astype(np.uint8))


def save_forms(picture: Image.Image, folder: Path, dpi: int) -> dict[str, Path]:
    """A page of black on white, saved in the ways that users bring it."""
    grey = np.asarray(picture.convert("L"))
    files = {name: folder / name for name in ("plain.png", "clear.png", "exif.jpg", "cmyk.jpg", "16.tif", "page.pdf")}
    exif = Image.Exif()
    exif[0x0112] = 6
    picture.save(files["plain.png"])
    Image.fromarray(np.dstack([np.zeros_like(picture), 255 - grey])).save(files["clear.png"])
    picture.transpose(Image.Transpose.ROTATE_90).save(files["exif.jpg"], exif=exif, quality=90)
    picture.convert("CMYK").save(files["cmyk.jpg"], quality=90)
    Image.fromarray(grey.astype(np.uint16) * 257).save(files["16.tif"])
    picture.save(files["page.pdf"], resolution=dpi, quality=90)
    return files


def read_in_order(truth: str, read: str, exact: bool = False) -> float:
    """The share of the true words that come in their order: the longest common subsequence.

    Unless `exact`, words are case-blind and alphanumeric, as for the `ocr` metric.
    """
    true, found = (
        text.split() if exact else [*filter(None, ("".join(filter(str.isalnum, w)) for w in text.lower().split()))]
        for text in (truth, read)
    )
    lengths, others = np.zeros(len(found) + 1, int), np.array(found, object)
    for word in true:
        lengths[1:] = np.maximum.accumulate(np.maximum(lengths[1:], lengths[:-1] + (others == word)))
    return lengths[-1] / len(true)


def write_pages(folder: Path, count: int, seed: int = 0) -> None:
    """Dense pages, clean and scanned in turn, as NAME.jpg with NAME.txt."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        picture, text = (page, scan)[number % 2](UNSEEN[number % len(UNSEEN)], seed + number, 150)
        picture.save(folder / f"page{number}.jpg", quality=90)
        (folder / f"page{number}.txt").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    write_pages(Path(sys.argv[1]), *map(int, sys.argv[2:]))

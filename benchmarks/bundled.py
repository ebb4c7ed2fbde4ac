"""What the bundled models' cards report: python benchmarks/bundled.py [PART ...] [--det MODEL] [--rec MODEL]

"documents" and "print" need the fonts that documents.py names; "public" needs PPSUITE_DATA.
"""

import argparse
import os
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import documents
import numpy as np
from PIL import Image, ImageDraw, ImageFont

import ppsuite
from ppsuite.metrics.words import alphanumeric

Row = tuple[str, str]
FACES = (*documents.UNSEEN, documents.UNSEEN_MONO)


def public(det: str, rec: str, seed: int) -> Iterator[Row]:
    data = Path(os.environ["PPSUITE_DATA"])
    for name, model, folder, keys in (
        ("Detector, Total-Text test", det, "total_text", ("precision", "recall", "f")),
        ("Recogniser, IIIT5K test", rec, "words/iiit5k", ("accuracy", "cer")),
        ("Recogniser, Total-Text test", rec, "total_text", ("accuracy", "cer")),
        ("Both, Total-Text test", ppsuite.load("ocr", det=det, rec=rec), "total_text", ("precision", "recall", "f")),
        ("Nuclei, the Bowl's test images", "nuclei", "dsb2018", ("bowl",)),
    ):
        scores = ppsuite.evaluate(model, data / folder)
        yield name, ", ".join(f"{key} {scores[key]:.3f}" for key in keys)


def printed(det: str, rec: str, seed: int) -> Iterator[Row]:
    """Clean words of 16 to 48 pixels, cut with a small margin."""
    model, rng, pairs = ppsuite.load(rec), np.random.default_rng(seed), []
    for number, word in zip(range(3000), filter(alphanumeric, documents.prose(seed)), strict=False):
        font = ImageFont.truetype(FACES[number % len(FACES)], int(rng.integers(16, 49)))
        (left, top, right, bottom), margin = font.getbbox(word), round(font.size * rng.uniform(0.05, 0.2))
        crop = Image.new("L", (right - left + 2 * margin, bottom - top + 2 * margin), 255)
        ImageDraw.Draw(crop).text((margin - left, margin - top), word, 0, font)
        pairs.append((word, model(crop).text))
    blind, exact = np.mean([(alphanumeric(true) == alphanumeric(read), true == read) for true, read in pairs], axis=0)
    yield f"Recogniser, {len(pairs)} printed words in unseen fonts", f"accuracy {blind:.3f}, exact {exact:.3f}"


def pages(det: str, rec: str, seed: int) -> Iterator[Row]:
    model = ppsuite.load("ocr", det=det, rec=rec)
    for name, make in {
        "A4 page, 300 dpi": documents.page,
        "A4 scan, two columns": documents.scan,
        "Phone photograph of a page": documents.photograph,
        "Screenshot, light": documents.screenshot,
        "Screenshot, dark": partial(documents.screenshot, dark=True),
        "Receipt": documents.receipt,
    }.items():
        made = (make(face, seed + number) for number, face in enumerate(FACES))
        pairs = [(text, model(picture).text) for picture, text in made]
        blind, exact = ([documents.read_in_order(*pair, exact) for pair in pairs] for exact in (False, True))
        yield name, f"in order {np.mean(blind):.3f} (worst font {min(blind):.3f}), exact {np.mean(exact):.3f}"
    picture, text = documents.page(FACES[0], seed)
    with tempfile.TemporaryDirectory() as scratch:
        files = documents.save_forms(picture, Path(scratch), 300)
        shares = (f"{name} {documents.read_in_order(text, model(file).text):.3f}" for name, file in files.items())
        yield "One page in other forms", ", ".join(shares)


def main() -> None:
    parts = {"public": public, "print": printed, "documents": pages}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=f"some of: {', '.join(parts)}")
    parser.add_argument("--det", default="text-det")
    parser.add_argument("--rec", default="text-rec")
    parser.add_argument("--seed", type=int, default=0, help="of the text; tune on another than the default")
    options = parser.parse_args()
    for part in options.parts:
        for name, scores in parts[part](options.det, options.rec, options.seed):
            print(f"| {name} | {scores} |", flush=True)


if __name__ == "__main__":
    main()

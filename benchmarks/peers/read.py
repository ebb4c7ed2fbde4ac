"""A peer's OCR over a folder, as JSON lines: python read.py faster-paddle|rapidocr FOLDER"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path


def faster_paddle(files: list[Path]) -> Iterator[str]:
    """The tiny models, through the call that it offers for many pictures."""
    from faster_paddle import OcrEngine

    for result in OcrEngine(model_size="tiny").ocr_batch([file.read_bytes() for file in files]):
        yield result["text"]


def rapidocr(files: list[Path]) -> Iterator[str]:
    from rapidocr import RapidOCR

    engine = RapidOCR(params={"Global.log_level": "error"})
    for file in files:
        yield "\n".join(engine(file).txts or ())


if __name__ == "__main__":
    pictures = sorted(file for file in Path(sys.argv[2]).iterdir() if file.suffix.lower() == ".jpg")
    read = {"faster-paddle": faster_paddle, "rapidocr": rapidocr}[sys.argv[1]]
    for picture, text in zip(pictures, read(pictures), strict=True):
        print(json.dumps({"image": str(picture), "text": text}))

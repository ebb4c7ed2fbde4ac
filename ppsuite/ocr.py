"""From a picture to its text: a detector, a recogniser, and the reading order."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsuite.geometry.pages import Glyph, pairing, read_words
from ppsuite.geometry.sizing import Frame
from ppsuite.geometry.strips import MAX_WIDTH
from ppsuite.records import Instances, Sample
from ppsuite.runtime import ppocr
from ppsuite.runtime.batching import infer_batches
from ppsuite.runtime.decoder import Outputs
from ppsuite.runtime.model import Model
from ppsuite.runtime.predictor import Predictor
from ppsuite.tasks.textdet.finder import Finder, as_bytes
from ppsuite.tasks.textrec.decode import Decoder


class Ocr(Model):
    """Its results hold the page's `text`, its `lines`, and an instance for each word, all in reading order.

    >>> result = ppsuite.load("ocr")("sign.jpg")
    >>> result.text, result.lines.texts, result.instances.polygons
    """

    kind = "text"
    metrics = ("ocr",)
    classes = ("text",)

    def __init__(self, detector: Predictor, recogniser: Predictor, threshold: float | None = None) -> None:
        assert isinstance(recogniser.decoder, Decoder)
        self.detector = Finder(detector.engine, detector.decoder, detector.kind, passes=detector.passes)
        self.recogniser, self.decoder = recogniser, recogniser.decoder
        self.workers = detector.workers
        pair = detector.spec.network == ppocr.NETWORK, recogniser.spec.network == ppocr.NETWORK
        size = recogniser.spec.size
        self.cutting = pairing(*pair, size.size, size.max_side or MAX_WIDTH)
        if threshold is not None:
            self.cutting = replace(self.cutting, min_score=threshold)

    def label(self, image: NDArray[Any]) -> Sample:
        image = as_bytes(image)
        return self.read(image, self.detector.find(image).outlines())

    def read(self, image: NDArray[np.uint8], outlines: list[NDArray[np.float64]]) -> Sample:
        """The words within these outlines."""
        words = read_words(image, outlines, self._recognise, self.cutting)
        lines: dict[int, list[str]] = {}
        for word in words:
            lines.setdefault(word.line, []).append(word.text)
        instances = Instances.of(
            polygons=[word.polygon for word in words],
            scores=[word.score for word in words],
            texts=[word.text for word in words],
            extras=[{"line": word.line} for word in words],
        )
        return Sample("", instances=instances, text="\n".join(map(" ".join, lines.values())))

    def _recognise(self, strips: list[NDArray[np.uint8]]) -> list[list[Glyph]]:
        read = {place: self._glyphs(outputs, frame) for place, outputs, frame in infer_batches(self.recogniser, strips)}
        return [read[place] for place in range(len(strips))]

    def _glyphs(self, outputs: Outputs, frame: Frame) -> list[Glyph]:
        characters, names = self.decoder.characters(outputs, frame, faint_spaces=True), self.decoder.spec.classes
        step = frame.padded[0] / frame.resized[0] / len(outputs["probabilities"])
        if self.decoder.settings.kind != "ctc":  # attention takes one step a character, so they are spread evenly
            step = 1 / max(len(characters), 1)
        return [
            Glyph(names[number - 1], step * (first + last + 1) / 2, odds) for number, first, last, odds in characters
        ]

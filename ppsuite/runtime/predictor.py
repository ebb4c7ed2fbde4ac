"""The one path from pixels to a result, for validation, `eval`, `predict` and the server."""

from typing import Any

from numpy.typing import NDArray

from ppsuite.geometry.sizing import Frame, resize
from ppsuite.records import Dataset, Kind, Sample
from ppsuite.runtime.decoder import Decoder, Outputs
from ppsuite.runtime.engines import Engine
from ppsuite.runtime.model import Model
from ppsuite.runtime.scaling import to_planes


class Predictor(Model):
    """One network: scale and resize, run the engine, decode."""

    def __init__(self, engine: Engine, decoder: Decoder, kind: Kind, workers: int = 2) -> None:
        self.engine, self.decoder, self.spec = engine, decoder, decoder.spec
        self.kind, self.metrics, self.workers = kind, decoder.metrics, workers
        self.classes, self.semantic_classes = self.spec.classes, self.spec.semantic_classes

    def prepare(self, image: NDArray[Any]) -> tuple[NDArray[Any], Frame]:
        """The network's input for a picture, without the batch axis."""
        image = self.spec.scaling.conform(image)
        frame = self.spec.size.frame(image.shape[1], image.shape[0])
        return to_planes(resize(image, frame.resized), self.spec.scaling.levels(image), frame.padded), frame

    def infer(self, image: NDArray[Any]) -> tuple[Outputs, Frame]:
        """The network's outputs for a picture, not yet decoded."""
        planes, frame = self.prepare(image)
        return {
            name: output[0] for name, output in zip(self.spec.outputs, self.engine(planes[None]), strict=True)
        }, frame

    def label(self, image: NDArray[Any]) -> Sample:
        return self.decoder.decode(*self.infer(image))

    def adapt_truth(self, truth: Dataset) -> Dataset:
        return self.decoder.adapt_truth(truth)

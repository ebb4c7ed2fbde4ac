"""The one path from pixels to a result, for validation, `eval`, `predict` and the server."""

from typing import Any

from numpy.typing import NDArray

from ppsuite.errors import UserError
from ppsuite.geometry.sizing import Frame, resize
from ppsuite.records import Dataset, Kind, Sample
from ppsuite.runtime.decoder import Decoder, Outputs
from ppsuite.runtime.engines import Engine
from ppsuite.runtime.model import Model
from ppsuite.runtime.scaling import to_planes
from ppsuite.runtime.sweep import Passes, Sweep, is_too_large


class Predictor(Model):
    """One network: scale and resize, run the engine, decode."""

    def __init__(
        self, engine: Engine, decoder: Decoder, kind: Kind, workers: int = 2, passes: Passes | None = None
    ) -> None:
        self.engine, self.decoder, self.spec = engine, decoder, decoder.spec
        self.kind, self.metrics, self.workers = kind, decoder.metrics, workers
        self.classes, self.semantic_classes = self.spec.classes, self.spec.semantic_classes
        self.passes = passes or Passes()
        self.bands = self.spec.scaling.channels if self.spec.scaling.colour == "bands" else None
        if self.passes.tile is not None and self.spec.size.side == "height":
            raise UserError("A recogniser reads one word or line at a time, so --tile does not apply to it.")

    def prepare(self, image: NDArray[Any]) -> tuple[NDArray[Any], Frame]:
        """The network's input for a picture, without the batch axis."""
        image = self.spec.scaling.conform(image)
        frame = self.spec.size.frame(image.shape[1], image.shape[0])
        return to_planes(resize(image, frame.resized), self.spec.scaling.levels(image), frame.padded), frame

    def infer(self, image: NDArray[Any]) -> tuple[Outputs, Frame]:
        """The network's outputs for a picture, not yet decoded."""
        if set(self.spec.outputs) <= set(self.decoder.dense) and self._takes_several_runs(image):
            sweep = Sweep([(self.engine, self.decoder)], image, self.passes)
            return sweep.maps(), sweep.frame
        return self._run(self.upright(image))

    def upright(self, image: NDArray[Any]) -> NDArray[Any]:
        """The picture, turned if the task reads it better so."""
        return self.decoder.upright(image, self._run)

    def _run(self, image: NDArray[Any]) -> tuple[Outputs, Frame]:
        planes, frame = self.prepare(image)
        return {
            name: output[0] for name, output in zip(self.spec.outputs, self.engine(planes[None]), strict=True)
        }, frame

    def label(self, image: NDArray[Any]) -> Sample:
        if self._takes_several_runs(image):
            return Sweep([(self.engine, self.decoder)], self.upright(image), self.passes).label()
        return self.decoder.decode(*self.infer(image))

    def adapt_truth(self, truth: Dataset) -> Dataset:
        return self.decoder.adapt_truth(truth)

    def _takes_several_runs(self, image: NDArray[Any]) -> bool:
        asked = self.passes.tta or self.passes.tile is not None
        return asked or is_too_large(self.decoder, self.spec.size.frame(image.shape[1], image.shape[0]))

"""Scoring the network in training, by the same path as `eval`, and choosing its decoder's settings."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ppsuite import metrics
from ppsuite.drawing import contact_sheet, draw
from ppsuite.geometry.sizing import Frame
from ppsuite.images import write_image
from ppsuite.nn.network import Network
from ppsuite.records import Dataset, Kind, Sample
from ppsuite.runtime.decoder import Decoder, Outputs
from ppsuite.runtime.predictor import Predictor
from ppsuite.runtime.spec import ModelSpec
from ppsuite.training.export import dygraph_engine

log = logging.getLogger(__name__)

_SHOWN = 12
_CALIBRATION_BYTES = 2**30


class Validator:
    """Runs the network, with whatever weights it has at the time, over the validation part."""

    def __init__(
        self, network: Network, spec: ModelSpec, make_decoder: Callable[[ModelSpec], Decoder], kind: Kind, data: Dataset
    ) -> None:
        self.spec, self.make_decoder = spec, make_decoder
        self.predictor = Predictor(dygraph_engine(network), make_decoder(spec), kind)
        self.truth = self.predictor.adapt_truth(data)

    def headline(self, scores: Mapping[str, Any]) -> float:
        """The one number by which checkpoints are compared."""
        keys = [metrics.entry(name).headline for name in self.predictor.metrics]
        return float(np.mean([scores.get(key) or 0.0 for key in keys]))

    def score(self) -> dict[str, Any]:
        return self._score(self.spec, self.truth, self._inferred())

    def calibrate(
        self, choices: Mapping[str, Sequence[Any]], charts: Path | None = None
    ) -> tuple[ModelSpec, dict[str, Any]]:
        """The decoder settings that score best, changing one at a time, and their scores. Charts go to `charts`."""
        held, size = [], 0
        for outputs, frame in self._inferred() if choices else ():
            held.append((outputs, frame))
            if (size := size + sum(output.nbytes for output in outputs.values())) > _CALIBRATION_BYTES:
                break
        truth = self.truth.subset(self.truth.samples[: len(held)])
        tried: dict[str, dict[str, Any]] = {}

        def scores_of(spec: ModelSpec) -> dict[str, Any]:
            key = repr(spec.decoder)
            if key not in tried:
                tried[key] = self._score(spec, truth, held)
            return tried[key]

        for key, values in [*choices.items()] * 2:
            candidates = [self.spec, *(self.spec.with_decoder(**{key: value}) for value in values)]
            self.spec = max(candidates, key=lambda spec: self.headline(scores_of(spec)))
        if choices:
            log.info("Chosen on validation data: %s", ", ".join(f"{key}={self.spec.decoder[key]}" for key in choices))
        inferred = held if len(held) == len(self.truth) else self._inferred()
        return self.spec, self._score(self.spec, self.truth, inferred, charts)

    def write_picture(self, path: Path) -> None:
        """Some validation pictures, with what the network finds in them."""
        decoder, pictures = self.make_decoder(self.spec), []
        for sample in self.truth.samples[:: max(len(self.truth) // _SHOWN, 1)][:_SHOWN]:
            image = sample.pixels()
            found = replace(decoder.decode(*self.predictor.infer(image)), image=image)
            pictures.append(np.asarray(draw(found, self.spec.semantic_classes)))
        write_image(path, contact_sheet(pictures))

    def _inferred(self) -> Iterator[tuple[Outputs, Frame]]:
        return (self.predictor.infer(sample.pixels()) for sample in self.truth.samples)

    def _score(
        self, spec: ModelSpec, truth: Dataset, inferred: Iterable[tuple[Outputs, Frame]], charts: Path | None = None
    ) -> dict[str, Any]:
        decoder = self.make_decoder(spec.with_decoder(**self.predictor.decoder.scoring_settings))

        def decoded() -> Iterator[Sample]:
            for outputs, frame in inferred:
                yield replace(decoder.decode(outputs, frame), width=frame.original[0], height=frame.original[1])

        return metrics.score(decoder.metrics, truth, decoded(), charts)

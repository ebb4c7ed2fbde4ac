"""int8 models: making one, and measuring what it costs and gains."""

import logging
import math
import os
import random
import shutil
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsuite import metrics, tasks
from ppsuite.api.loading import ModelName, load_predictor
from ppsuite.errors import RunError, UserError
from ppsuite.files import whole_folder
from ppsuite.progress import track
from ppsuite.records import Dataset, Sample
from ppsuite.runtime.engines import Hardware
from ppsuite.runtime.folder import ModelFolder, open_model
from ppsuite.runtime.inputs import Input, samples_of
from ppsuite.runtime.predictor import Predictor
from ppsuite.runtime.quantising import PLANS, quantise_graph
from ppsuite.runtime.spec import ModelSpec
from ppsuite.training.data import read_parts
from ppsuite.training.settings import Data

log = logging.getLogger(__name__)

_CALIBRATION_PICTURES, _CALIBRATION_CROPS = 64, 256
_FEW_PICTURES = 30
_TIMING_SECONDS = 2.0


class LossError(RunError):
    """The int8 model lost too much, and was not kept. `report` holds the figures."""

    def __init__(self, message: str, report: dict[str, Any]) -> None:
        super().__init__(message)
        self.report = report


def quantise(model: ModelName, pictures: Iterable[Input], out: str | Path, plan: str = PLANS[0]) -> None:
    """Copy a model folder, with its ONNX graph in int8. This needs no labels, and so measures nothing.

    >>> quantise("detector", ["photos"], "detector-int8")
    """
    source = open_model(os.fspath(model))
    if not source.has_graph("onnx"):
        raise UserError(f"{source.path} has no ONNX graph. Make one with: ppsuite export {model} --out DIR")
    with whole_folder(Path(out).expanduser()) as partial:
        folder = ModelFolder(partial, _marked(source.spec, {"plan": plan}))
        images = (sample.pixels() for sample in samples_of(pictures))
        quantise_graph(source.onnx, folder.onnx, source.spec, images, plan)
        folder.write_spec()
        for file in (source.weights, *source.paddle_pair):
            if file.is_file():
                shutil.copyfile(file, partial / file.name)


@dataclass(frozen=True)
class Trial:
    """The pictures that an int8 model is calibrated on, those that judge it, and the points that it may lose."""

    calibration: Sequence[Sample]
    truth: Dataset
    max_loss: float
    hardware: Hardware

    @classmethod
    def read(cls, spec: ModelSpec, data: Data, max_loss: float, threads: int | None) -> "Trial":
        """The parts are those that training takes, so a test part is never read."""
        if not max_loss >= 0:
            raise UserError(f"--max-loss is the points of score that int8 may cost, from 0 up, not {max_loss}.")
        hardware, kind = Hardware.choose(threads=threads), tasks.TASKS[spec.task]
        train, truth = map(tasks.make_decoder(spec).adapt_truth, read_parts(data, kind))
        if not truth.samples:
            raise UserError(f"{data.path} has too few pictures to hold some out for scoring. Give others with --val.")
        if len(truth) < _FEW_PICTURES:
            log.warning("Warning: on only %d pictures, chance can move a score by more than int8 does.", len(truth))
        count = min(_CALIBRATION_CROPS if kind == "words" else _CALIBRATION_PICTURES, len(train))
        return cls(random.Random(0).sample(train.samples, count), truth, max_loss, hardware)

    def quantise(self, folder: ModelFolder) -> dict[str, Any]:
        """Replace the folder's ONNX graph by the fastest int8 one that keeps the score, and report on both."""
        original = replace(folder, onnx_name="float.onnx")
        folder.onnx.rename(original.onnx)
        before = self._scores(original, "fp32")
        if not any(before.values()):
            log.warning("Warning: the float model scores 0 on this data, so the comparison shows nothing.")
        tried = []
        for plan in PLANS:
            candidate = replace(folder, onnx_name=f"{plan}.onnx")
            pictures = track(self.calibration, len(self.calibration), "Calibrating")
            quantise_graph(original.onnx, candidate.onnx, folder.spec, (s.pixels() for s in pictures), plan)
            after = self._scores(candidate, f"int8, plan '{plan}'")
            loss = round(100 * max((before[key] - after.get(key, 0) for key in before), default=0), 4)
            tried.append((loss, plan, after, candidate))
            if loss <= self.max_loss:
                break
        loss, plan, after, best = min(tried, key=lambda attempt: attempt[0])
        slow, fast = self._costs([original, best])
        summary = {"plan": plan, "loss": loss, "calibration_images": len(self.calibration), "images": len(self.truth)}
        report = {**summary, "speedup": slow["network_ms"] / fast["network_ms"], "threads": self.hardware.threads}
        report |= {"fp32": {**before, **slow}, "int8": {**after, **fast}, "kept": loss <= self.max_loss}
        if not report["kept"]:
            raise LossError(
                f"At best the int8 model loses {loss:.2f} points, and the limit is {self.max_loss:g}, so nothing was "
                f"written. To keep it anyway, give --max-loss {math.ceil(loss)}.",
                report,
            )
        best.onnx.rename(folder.onnx)
        for spare in (original, *(attempt[-1] for attempt in tried)):
            spare.onnx.unlink(missing_ok=True)
        replace(folder, spec=_marked(folder.spec, summary)).write_spec()
        return report

    def _scores(self, folder: ModelFolder, title: str) -> dict[str, float]:
        """The headline of each of the model's metrics that the data has labels for."""
        model = load_predictor(folder, self.hardware, scoring=True)
        predictions = track(model.stream(self.truth.samples), len(self.truth), "Scoring")
        scores = metrics.score(model.metrics, self.truth, predictions)
        keys = (metrics.entry(name).headline for name in model.metrics)
        headlines = {key: float(scores[key]) for key in keys if scores.get(key) is not None}
        log.info("%s: %s", title, ", ".join(f"{key} {value:.4f}" for key, value in headlines.items()))
        return headlines

    def _costs(self, folders: Sequence[ModelFolder]) -> list[dict[str, float]]:
        """Time and size. The models take turns on the same pictures, so that other work slows both alike."""
        watches = [_Stopwatch(load_predictor(folder, self.hardware)) for folder in folders]
        for sample in self.truth.samples:
            image = sample.pixels()
            for watch in watches:
                watch.run(image)
            if sum(np.sum(watch.whole) for watch in watches) > _TIMING_SECONDS:
                break
        return [
            {
                "network_ms": 1000 * float(np.mean(watch.network)),
                "picture_ms": 1000 * float(np.mean(watch.whole)),
                "megabytes": folder.onnx.stat().st_size / 1e6,
            }
            for watch, folder in zip(watches, folders, strict=True)
        ]


class _Stopwatch:
    """For each picture, the seconds in the network, and those from pixels to the result."""

    def __init__(self, model: Predictor) -> None:
        self.model, self.engine, model.engine = model, model.engine, self._timed
        self.network: list[float] = []
        self.whole: list[float] = []
        self.spent = 0.0

    def run(self, image: NDArray[Any]) -> None:
        runs = []
        for _ in range(2):  # the first may have to claim memory
            self.spent, start = 0.0, time.perf_counter()
            self.model.label(image)
            runs.append((time.perf_counter() - start, self.spent))
        whole, network = min(runs)
        self.whole.append(whole)
        self.network.append(network)

    def _timed(self, batch: NDArray[np.float32]) -> list[NDArray[Any]]:
        start = time.perf_counter()
        outputs = self.engine(batch)
        self.spent += time.perf_counter() - start
        return outputs


def _marked(spec: ModelSpec, summary: dict[str, Any]) -> ModelSpec:
    return spec.changed(provenance={**spec.provenance, "int8": summary})

"""`ppsuite.export`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from ppsuite import tasks
from ppsuite.api.loading import ModelName
from ppsuite.errors import UserError
from ppsuite.files import require_empty, whole_folder
from ppsuite.runtime import ppocr
from ppsuite.runtime.folder import ModelFolder, open_model
from ppsuite.training.settings import Data
from ppsuite.weights import Arrays


def export(
    model: ModelName,
    out: str | Path,
    *,
    int8: bool = False,
    data: str | Path | None = None,
    val: str | Path | None = None,
    format: str | None = None,
    max_loss: float = 1.0,
    threads: int | None = None,
) -> dict[str, Any]:
    """Write a self-contained model folder whose graphs were run and compared with the network.

    `model` may also be the published Paddle-PANet `.pdparams` file, or a PP-OCR inference model.

    `int8` quantises the ONNX graph. It is calibrated on the train part of `data`, and scored and timed beside the float
    one on the val part, `val`, or a slice of train. If it loses over `max_loss` points, nothing is written.

    >>> export("runs/pan_lite", "detector")
    {'model': 'detector', 'task': 'textdet', 'max_error': 1.2e-06}
    >>> export("runs/pan_lite", "detector-int8", int8=True, data="total_text")["speedup"]
    """
    out, file = Path(out).expanduser(), Path(model).expanduser()
    require_empty(out)
    if int8 and data is None:
        raise UserError("--int8 calibrates and scores on labelled pictures: give them with --data PATH.")
    if not int8 and (data, val, format, max_loss) != (None, None, None, 1.0):
        raise UserError("--data, --val, --from and --max-loss serve only --int8. Add it, or drop them.")
    weights = None
    if file.suffix == ".pdparams" and file.is_file():
        spec, weights = tasks.module("textdet", "published").read_published(file)
        source = ModelFolder(file, spec)
    else:
        source = _as_float(open_model(os.fspath(model)))
        if source.spec.network != ppocr.NETWORK:
            weights = source.read_weights()
    tasks.make_decoder(source.spec)  # refuses settings that could not be loaded again
    trial = None
    if int8:
        from ppsuite.api.int8 import Trial

        if "int8" in source.spec.provenance:
            raise UserError(f"{model} is already in int8. Start from the float model.")
        parts = Data(path=str(data), val=None if val is None else str(val), format=format)
        trial = Trial.read(source.spec, parts, max_loss, threads)
    with whole_folder(out) as partial:
        folder = ModelFolder(partial, source.spec)
        report = {"model": str(out), "task": source.spec.task, "max_error": _write(source, weights, folder)}
        return report if trial is None else report | trial.quantise(folder)


def _as_float(source: ModelFolder) -> ModelFolder:
    """An int8 folder without its ONNX graph, if it has the weights or the Paddle form to make a float one from."""
    provenance = dict(source.spec.provenance)
    if provenance.pop("int8", None) is None or (
        source.spec.network == ppocr.NETWORK and not source.has_graph("paddle")
    ):
        return source
    return replace(source, spec=source.spec.model_copy(update={"provenance": provenance}), onnx_name="float.onnx")


def _write(source: ModelFolder, weights: Arrays | None, folder: ModelFolder) -> float:
    """Fill the folder, and give the graphs' error."""
    from ppsuite.nn.network import weights_of
    from ppsuite.training.export import copy_graphs, write_graphs

    if weights is None:
        folder.write_spec()
        return copy_graphs(source, folder)
    network = tasks.build_network(source.spec, weights, source.path)
    folder.write(weights_of(network))
    return write_graphs(network, folder)

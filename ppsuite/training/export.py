"""From a dygraph network to the graphs of a model folder, checked against it."""

import shutil
import subprocess
import sys
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsuite.errors import RunError
from ppsuite.files import whole_file
from ppsuite.framework import paddle
from ppsuite.nn.network import Network
from ppsuite.runtime.engines import Engine, Hardware, start_engine
from ppsuite.runtime.folder import ModelFolder

_TOLERANCE = 2e-3  # of an output's largest value
_PROBE_SIZES = ((96, 64), (64, 150))

# paddle2onnx ends its process on what it cannot convert, and its default optimiser installs packages.
_CONVERT = (
    "import sys, paddle2onnx; paddle2onnx.export(*sys.argv[1:], opset_version=17, optimize_tool='None', verbose=False)"
)


class _Graph(paddle.nn.Layer):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, x: paddle.Tensor) -> list[paddle.Tensor]:
        return self.network.infer(x)


def dygraph_engine(network: Network) -> Engine:
    """The network itself as an engine. It must be in evaluation mode."""

    def run(batch: NDArray[np.float32]) -> list[NDArray[Any]]:
        with paddle.no_grad():
            return [output.numpy() for output in network.infer(paddle.to_tensor(batch))]

    return run


def write_graphs(network: Network, folder: ModelFolder) -> float:
    """Add the Paddle Inference pair and the ONNX file to a folder. Gives their largest error beside the network."""
    network.eval()
    with tempfile.TemporaryDirectory() as scratch:
        draft = replace(folder, path=Path(scratch))
        _save_paddle(network, draft)
        _save_onnx(draft)
        error = max(_compare(dygraph_engine(network), draft, engine) for engine in ("paddle", "onnx"))
        for file in (*draft.paddle_pair, draft.onnx):
            with whole_file(folder.path / file.name) as partial:
                shutil.copyfile(file, partial)
    return error


def copy_graphs(source: ModelFolder, folder: ModelFolder) -> float:
    """The same for a model that came as graphs alone. Its Paddle form, if it has one, stands in for the network."""
    origin = "paddle" if source.has_graph("paddle") else "onnx"
    if not source.has_graph(origin):
        raise source.no_graph()
    reference = start_engine(source, Hardware.choose(engine=origin, threads=1))
    with tempfile.TemporaryDirectory() as scratch:
        draft = replace(source, path=Path(scratch))
        for file in (*source.paddle_pair, source.onnx) if origin == "paddle" else [source.onnx]:
            if file.is_file():
                shutil.copyfile(file, draft.path / file.name)
        if not draft.has_graph("onnx"):
            _save_onnx(draft)
        error = _compare(reference, draft, "onnx")
        for file in draft.path.iterdir():
            with whole_file(folder.onnx if file == draft.onnx else folder.path / file.name) as partial:
                shutil.copyfile(file, partial)
    return error


def _save_paddle(network: Network, folder: ModelFolder) -> None:
    size = folder.spec.size
    height = size.frame(size.size, size.size).padded[1] if size.side == "height" else None
    shape = paddle.static.InputSpec([None, folder.spec.scaling.channels, height, None], "float32", "x")
    graph = _Graph(network)
    graph.eval()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            static = paddle.jit.to_static(graph, input_spec=[shape], full_graph=True)
            paddle.jit.save(static, str(folder.paddle_pair[0].with_suffix("")))
    except Exception as error:  # tracing raises whatever the network's code does
        raise RunError(f"Paddle cannot trace the network: {str(error).strip()[-400:]}") from error


def _save_onnx(folder: ModelFolder) -> None:
    files = map(str, (*folder.paddle_pair, folder.onnx))
    done = subprocess.run([sys.executable, "-c", _CONVERT, *files], capture_output=True, text=True, check=False)
    if done.returncode or not folder.onnx.is_file():
        raise RunError(f"paddle2onnx cannot convert the network: {(done.stdout + done.stderr).strip()[-400:]}")


def _compare(reference: Engine, folder: ModelFolder, engine: str) -> float:
    exported = start_engine(folder, Hardware.choose(engine=engine, threads=1))
    rng, worst = np.random.default_rng(0), 0.0
    for count, probe in enumerate(_PROBE_SIZES, 1):
        batch = rng.standard_normal(folder.spec.input_shape(*probe, count), np.float32)
        for name, got, wanted in zip(folder.spec.outputs, exported(batch), reference(batch), strict=True):
            error = np.inf
            if got.shape == wanted.shape:
                error = float(np.abs(got - wanted).max() / max(np.abs(wanted).max(), 1))
            if not error <= _TOLERANCE:
                raise RunError(f"The {engine} graph's '{name}' differs from the network's by {error:.2g}.")
            worst = max(worst, error)
    return worst

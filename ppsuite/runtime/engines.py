"""The programs that run an exported graph."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsuite._native import parameters
from ppsuite.errors import UserError, unknown
from ppsuite.runtime.folder import ModelFolder

#: From an N x C x H x W batch to the graph's outputs, in order. Any thread may call it.
Engine = Callable[[NDArray[np.float32]], list[NDArray[Any]]]

_CACHED_SHAPES = 8  # oneDNN keeps compiled kernels for each input shape, without end unless capped
_ONE_REDIRECTION = threading.Lock()


def core_count() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Hardware:
    """Where and how a graph runs."""

    engine: str
    gpu: int | None
    threads: int

    @classmethod
    def choose(cls, device: str = "cpu", engine: str | None = None, threads: int | None = None) -> "Hardware":
        """ONNX Runtime on a CPU and Paddle Inference on a GPU, unless told."""
        kind, _, number = device.lower().replace("cuda", "gpu").partition(":")
        if kind not in ("cpu", "gpu") or not (number or "0").isdigit():
            raise UserError(f"Unknown device '{device}'. Use cpu, gpu or gpu:N.")
        engine = (engine or ("paddle" if kind == "gpu" else "onnx")).lower()
        if engine not in ("onnx", "paddle"):
            raise unknown("engine", engine, ["onnx", "paddle"])
        if threads is not None and threads < 1:
            raise UserError(f"threads must be at least 1, not {threads}.")
        return cls(engine, int(number or 0) if kind == "gpu" else None, threads or core_count())


def start_engine(folder: ModelFolder, hardware: Hardware) -> Engine:
    """Load the folder's graph."""
    try:
        return _onnx(folder, hardware) if hardware.engine == "onnx" else _paddle(folder, hardware)
    except UserError:
        raise
    except Exception as error:  # neither engine's errors have a common base
        cause = " ".join(str(error).split())[:200]
        advice = f"Make it again with: ppsuite export {folder.path} --out DIR"
        raise UserError(f"The {hardware.engine} graph in {folder.path} does not load ({cause}). {advice}") from error


def _onnx(folder: ModelFolder, hardware: Hardware) -> Engine:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = hardware.threads, 3
    options.enable_mem_pattern = False  # a pattern is kept for each input shape
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # other stages need the cores
    providers: list[Any] = ["CPUExecutionProvider"]
    if hardware.gpu is not None:
        if "CUDAExecutionProvider" not in onnxruntime.get_available_providers():
            raise UserError("This ONNX Runtime has no GPU support. Install onnxruntime-gpu, or use --engine paddle.")
        providers.insert(0, ("CUDAExecutionProvider", {"device_id": hardware.gpu}))
    session = onnxruntime.InferenceSession(folder.onnx, options, providers)
    name, channels = session.get_inputs()[0].name, session.get_inputs()[0].shape[1]
    if len(session.get_outputs()) != len(folder.spec.outputs) or (
        isinstance(channels, int) and channels != folder.spec.scaling.channels
    ):
        raise ValueError("its channels or outputs are not those that the model's description gives")
    return lambda batch: session.run(None, {name: batch})


@contextmanager
def _printing_to_stderr() -> Iterator[None]:
    with _ONE_REDIRECTION:
        kept = os.dup(1)
        os.dup2(2, 1)
        try:
            yield
        finally:
            os.dup2(kept, 1)
            os.close(kept)


def _paddle(folder: ModelFolder, hardware: Hardware) -> Engine:
    from ppsuite.framework import paddle, require_gpu

    if not parameters.is_whole(os.fsencode(folder.paddle_pair[1])):
        raise ValueError(f"{folder.paddle_pair[1].name} is cut short or damaged")
    config = paddle.inference.Config(*map(str, folder.paddle_pair))
    config.disable_glog_info()
    if hardware.gpu is not None:
        require_gpu(hardware.gpu)
        config.enable_use_gpu(256, hardware.gpu)
    else:
        config.disable_gpu()
        if folder.spec.onednn:
            config.enable_mkldnn()
            config.set_mkldnn_cache_capacity(_CACHED_SHAPES)
        else:
            config.disable_mkldnn()
        config.set_cpu_math_library_num_threads(hardware.threads)
    predictor = paddle.inference.create_predictor(config)
    lock = threading.Lock()  # a predictor is not safe to share

    def run(batch: NDArray[np.float32]) -> list[NDArray[Any]]:
        with lock:
            predictor.get_input_handle(predictor.get_input_names()[0]).copy_from_cpu(np.ascontiguousarray(batch))
            predictor.run()
            return [predictor.get_output_handle(name).copy_to_cpu() for name in predictor.get_output_names()]

    # With oneDNN, the first run of a graph that takes a mean prints a line, which would spoil `--json`.
    with _printing_to_stderr():
        run(np.zeros(folder.spec.input_shape(64, 64), np.float32))
    return run

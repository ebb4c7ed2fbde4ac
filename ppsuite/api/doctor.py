"""Checks of an installation."""

import platform
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module, metadata

from ppsuite import __version__


@dataclass(frozen=True)
class Finding:
    check: str
    ok: bool
    detail: str


def examine() -> Iterator[Finding]:
    """Run each part that ppsuite depends on."""
    for name, (check, fix) in _CHECKS.items():
        try:
            yield Finding(name, True, check())
        except Exception as error:  # noqa: BLE001 - whatever is broken is the finding
            yield Finding(name, False, f"{str(error).strip().splitlines()[0]}. {fix}")


def _installed(*names: str) -> dict[str, str]:
    """The one of these packages that is installed. Several own the same files, and break each other."""
    found = {d.name.lower(): d.version for name in names for d in metadata.distributions(name=name)}
    if len(found) != 1:
        raise RuntimeError(f"Both {' and '.join(found)} are installed" if found else f"{names[0]} is not installed")
    return found


def _system() -> str:
    from ppsuite.runtime.engines import core_count

    return f"{__version__} on Python {platform.python_version()}, {platform.platform(terse=True)}, {core_count()} cores"


def _kernels() -> str:
    import numpy as np

    from ppsuite.geometry.aggregation import grow_regions

    if grow_regions(np.eye(3), np.eye(3)).areas.tolist() != [1, 1, 1]:
        raise RuntimeError("Pixel aggregation gave a wrong answer")
    return "built"


def _paddle() -> str:
    ((name, version),) = _installed("paddlepaddle", "paddlepaddle-gpu").items()
    if not version.startswith("3.2."):
        raise RuntimeError(f"{name} {version} is not supported")
    from ppsuite.framework import gpu_count, paddle

    x = paddle.ones([2, 2])
    if float((x @ x).sum()) != 8:
        raise RuntimeError("A matrix product gave a wrong answer")
    return f"{name} {version}, {gpu_count() or 'no'} GPU(s)"


def _version_of(module: str) -> Callable[[], str]:
    return lambda: str(import_module(module).__version__)


_CHECKS: dict[str, tuple[Callable[[], str], str]] = {
    "ppsuite": (_system, "Install ppsuite again."),
    "kernels": (_kernels, "Run ./compile.sh, or install ppsuite again."),
    "paddle": (_paddle, "Uninstall it, then install one build of Paddle 3.2: ./compile.sh [--gpu]."),
    "onnxruntime": (_version_of("onnxruntime"), "Install onnxruntime."),
    "paddle2onnx": (_version_of("paddle2onnx"), "Install paddle2onnx 2.1; without it, runs cannot be exported."),
    "opencv": (_version_of("cv2"), "Uninstall every opencv package, then install opencv-python-headless."),
}

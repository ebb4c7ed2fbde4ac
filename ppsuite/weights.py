"""Files of named arrays. Reading one never runs code from it."""

import os
import pickle
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsuite.errors import UserError
from ppsuite.files import whole_file

Arrays = dict[str, NDArray[Any]]


def read_arrays(path: Path, advice: str = "Copy it again.") -> tuple[Arrays, dict[str, str]]:
    """The arrays and notes of a safetensors file. `advice` says what to do if it is damaged."""
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "numpy") as file:
            return {name: file.get_tensor(name) for name in file.keys()}, file.metadata() or {}  # noqa: SIM118
    except (SafetensorError, OSError, TypeError) as error:
        raise UserError(f"{path} is damaged or is not a safetensors file ({error}). {advice}") from error


def write_arrays(path: Path, arrays: Arrays, notes: dict[str, str] | None = None) -> None:
    """Write a safetensors file that survives a crash or a power cut whole or not at all."""
    from safetensors.numpy import save

    with whole_file(path) as partial, partial.open("wb") as file:
        file.write(save(arrays, notes))
        file.flush()
        os.fsync(file.fileno())


def read_pdparams(path: Path) -> Arrays:
    """The arrays of a file from `paddle.save`, which is a pickle."""
    try:
        with path.open("rb") as file:
            stored = _ArraysOnly(file, encoding="latin1").load()
        values = {name: value[1] if isinstance(value, tuple) else value for name, value in stored.items()}
    except Exception as error:  # a damaged pickle can raise anything
        raise UserError(f"{path} is not a plain Paddle weights file: {error}") from error
    return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}


class _ArraysOnly(pickle.Unpickler):
    ALLOWED = frozenset(
        {
            "numpy.core.multiarray._reconstruct",
            "numpy._core.multiarray._reconstruct",
            "numpy.ndarray",
            "numpy.dtype",
            "collections.OrderedDict",
            "builtins.tuple",
            "__builtin__.tuple",
            "_codecs.encode",
        }
    )

    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in self.ALLOWED:
            raise pickle.UnpicklingError(f"it asks to run {module}.{name}, which was refused")
        if name == "_reconstruct":  # its module has another name in NumPy 1 and 2
            return np.empty(0).__reduce__()[0]
        return super().find_class(module, name)

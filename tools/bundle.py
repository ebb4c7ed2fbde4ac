"""Puts a trained model into the package: python tools/bundle.py RUN NAME

A bundled folder holds the description, the weights in half precision, and the ONNX graph of those rounded weights.
Its card, README.md, is written by hand and left as it is.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

import ppsuite
from ppsuite.runtime.folder import BUNDLED, ModelFolder, open_model


def bundle(run: str, name: str) -> Path:
    source, target = open_model(run), BUNDLED / name
    halves = {key: value.astype(np.float16) for key, value in source.read_weights().items()}
    if not all(np.isfinite(value).all() for value in halves.values()):
        sys.exit(f"{run} has weights beyond half precision.")
    with tempfile.TemporaryDirectory() as scratch:
        rounded = ModelFolder(Path(scratch) / "rounded", source.spec)
        rounded.write(halves)
        ppsuite.export(rounded.path, Path(scratch) / "exported")
        folder = ModelFolder(target, source.spec)
        folder.write(halves)
        shutil.copyfile(open_model(Path(scratch) / "exported").onnx, folder.onnx)
    return target


if __name__ == "__main__":
    print(bundle(*sys.argv[1:]))

"""Puts a run's model into the package: python tools/bundle.py RUN NAME [--int8]

A bundled folder holds the description, the weights in half precision, and the ONNX graph of those rounded weights.
`--int8` calibrates that graph on the run's own real and synthetic pictures. The card, README.md, is left as it is.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import ppsuite
from ppsuite import synth, tasks
from ppsuite.api.int8 import quantise
from ppsuite.api.recipes import recipe_from
from ppsuite.runtime.folder import BUNDLED, ModelFolder, open_model
from ppsuite.training.data import read_parts
from ppsuite.training.run import Run

REAL_PICTURES = 32


def training_pictures(run: Path) -> Iterator[np.ndarray]:
    """Some real pictures, or their words, and for each synthetic source half as many."""
    recipe, rng = recipe_from(Run(run).recipe_fields()), np.random.default_rng(0)
    train = read_parts(recipe.data, tasks.TASKS[recipe.task])[0]
    train = train.subset(train.samples[:: max(len(train) // REAL_PICTURES, 1)])
    real = tasks.make_decoder(open_model(run).spec).adapt_truth(train)
    yield from (sample.pixels() for sample in real.samples)
    for make in map(synth.generator, getattr(recipe, "synth", ())):
        yield from (make(rng).pixels() for _ in range(len(real) // 2))


def bundle(run: Path, name: str, int8: bool) -> Path:
    source = open_model(run)
    halves = {key: value.astype(np.float16) for key, value in source.read_weights().items()}
    if not all(np.isfinite(value).all() for value in halves.values()):
        sys.exit(f"{run} has weights beyond half precision.")
    with tempfile.TemporaryDirectory() as scratch:
        rounded, exported, quantised = (Path(scratch) / step for step in ("rounded", "exported", "quantised"))
        ModelFolder(rounded, source.spec).write(halves)
        ppsuite.export(rounded, exported)
        if int8:
            quantise(exported, training_pictures(run), quantised)
        made = open_model(quantised if int8 else exported)
        folder = ModelFolder(BUNDLED / name, made.spec)
        folder.write(halves)
        shutil.copyfile(made.onnx, folder.onnx)
    return folder.path


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("name")
    parser.add_argument("--int8", action="store_true")
    print(bundle(**vars(parser.parse_args())))

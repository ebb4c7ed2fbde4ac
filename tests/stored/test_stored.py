"""What a released format version wrote must still open, and mean the same.

Each file beside this one is the record of a real run: its `model.json`, its recipe, its checkpoint's position and the
names and shapes of its arrays. Weights are too large to keep, so they are made from a seed; "answers" are what the
release computed from them. Never edit a record: add one for a new version.
"""

import json
import zlib
from pathlib import Path

import numpy as np
import pytest

from ppsuite import tasks
from ppsuite.api.recipes import recipe_from
from ppsuite.runtime.folder import open_model
from ppsuite.training.checkpoint import read_checkpoint
from ppsuite.training.export import dygraph_engine
from ppsuite.training.optimizers import Learner
from ppsuite.weights import write_arrays

RECORDS = sorted(Path(__file__).parent.glob("v*/*.json"))


def seeded(shapes):
    arrays = {}
    for name, shape in shapes.items():
        wave = np.sin(np.arange(np.prod(shape)) ** 1.5 + zlib.crc32(name.encode()) % 100).reshape(shape)
        scaled = wave * (2 * shape[0] / wave.size) ** 0.5 if len(shape) > 1 else 0.1 * wave
        arrays[name] = (scaled + (len(shape) == 1 and name.endswith(("weight", "_variance")))).astype(np.float32)
    return arrays


def answers(record, folder):
    (folder / "model.json").write_text(json.dumps(record["model"]))
    write_arrays(folder / "weights.safetensors", seeded(record["weights"]))
    model = open_model(folder)
    tasks.make_decoder(model.spec)
    network = tasks.load_network(model)
    picture = 20 * seeded({"picture": [1, model.spec.scaling.channels, 32, 64]})["picture"]
    return network, [output.ravel()[:: output.size // 7].tolist() for output in dygraph_engine(network)(picture)]


@pytest.mark.parametrize("file", RECORDS, ids=lambda file: f"{file.parent.name}-{file.stem}")
def test_a_stored_run_opens(file, tmp_path):
    record = json.loads(file.read_text())
    network, got = answers(record, tmp_path)
    for values, wanted in zip(got, record["answers"], strict=True):
        assert values == pytest.approx(wanted, rel=1e-3, abs=1e-5)

    write_arrays(tmp_path / "checkpoint", {"average": np.zeros(1)}, {"position": json.dumps(record["position"])})
    assert read_checkpoint(tmp_path / "checkpoint")[0].step == record["position"]["step"]
    learner = Learner(network, recipe_from(record["recipe"]).optimizer)
    learner.restore(seeded(record["optimizer"]))
    for parameter in learner.parameters:
        parameter.grad = parameter.detach().clone()
    learner.step(0.5)
    assert {name: list(array.shape) for name, array in learner.state().items()} == record["optimizer"]

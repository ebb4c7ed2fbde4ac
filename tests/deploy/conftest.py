import json
import runpy
import shutil
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest

import ppsuite
from ppsuite.runtime.spec import ModelSpec

ROOT = Path(__file__).parents[2]
HEADERS = ("opencv4/opencv2/imgcodecs.hpp", "opencv4/opencv2/imgproc.hpp", "nlohmann/json.hpp")


def succeed(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]


@pytest.fixture(scope="session")
def build():
    if not (shutil.which("cmake") and all(Path("/usr/include", header).is_file() for header in HEADERS)):
        pytest.skip("the C++ program needs CMake, OpenCV and nlohmann/json: see docs/cpp.md")
    succeed(ROOT / "deploy" / "cpp" / "build.sh")
    return ROOT / "deploy" / "cpp" / "build"


def runner(program):
    return lambda *words: subprocess.run([program, *map(str, words)], capture_output=True, text=True, check=False)


@pytest.fixture(scope="session")
def infer(build):
    """Runs `ppsuite_infer ARGUMENTS`."""
    return runner(build / "ppsuite_infer")


@pytest.fixture(scope="session")
def probe(build):
    """Runs library_probe.cpp."""
    succeed("cmake", "--build", build, "--target", "library_probe")
    return runner(build / "library_probe")


@pytest.fixture(scope="session")
def differences():
    return runpy.run_path(str(ROOT / "benchmarks" / "cpp.py"))["differences"]


@pytest.fixture
def agreed(infer, cli, differences, tmp_path):
    """The lines of the C++ program, once they and its files are seen to be those of Python."""

    def compare(model, *arguments):
        ours = infer(model, *arguments, "--threads", 2, "--out", tmp_path / "ours")
        assert ours.returncode == 0, ours.stderr
        command = ["ocr", "--det"] if "--rec" in arguments else ["predict"]
        options = "--engine", "paddle", "--threads", 1, "--json", "--out", tmp_path / "theirs"
        lines, theirs = list(map(json.loads, ours.stdout.splitlines())), cli(*command, model, *arguments, *options).json
        for line, wanted in zip(lines, theirs, strict=True):
            assert differences(line, wanted) == [], line["image"]
        written = ({file.name for file in (tmp_path / side).glob("*.[jp][pn]g")} for side in ("ours", "theirs"))
        assert next(written) == next(written)
        return lines

    return compare


@pytest.fixture(scope="session")
def bundled(build, tmp_path_factory):
    """The folder that `ppsuite export` makes of a bundled model."""
    root = tmp_path_factory.mktemp("exported")

    def folder(name):
        if not (root / name).exists():
            ppsuite.export(name, root / name)
        return root / name

    return folder


@pytest.fixture(scope="session")
def made_up(build, tmp_path_factory):
    """A model folder whose graph is one seeded convolution, which drives any decoder with no training."""
    from ppsuite.framework import paddle

    functional = paddle.nn.functional

    class Graph(paddle.nn.Layer):
        def __init__(self, channels, planes, stride, heads):
            super().__init__()
            self.mix, self.stride, self.heads = paddle.nn.Conv2D(channels, planes, 1, bias_attr=False), stride, heads
            self.mix.weight.set_value(2 * np.random.default_rng(1).standard_normal((planes, channels, 1, 1), "f"))

        def forward(self, x):
            return self.heads(self.mix(functional.avg_pool2d(x, self.stride)))

    def make(fields, planes, heads, stride=1):
        spec = ModelSpec.model_validate({"network": {}, "size": {"pad": True}, "scaling": {}, "decoder": {}, **fields})
        folder, channels = tmp_path_factory.mktemp("model"), spec.scaling.channels
        shape = paddle.static.InputSpec([None, channels, None, None], "float32", "x")
        graph = paddle.jit.to_static(Graph(channels, planes, stride, heads), [shape], full_graph=True)
        paddle.jit.save(graph, str(folder / "inference"))
        (folder / "model.json").write_text(spec.model_dump_json())
        return folder

    return make


@pytest.fixture(scope="session")
def clouds(tmp_path_factory):
    """Writes a picture of smooth coloured patches, with specks."""
    folder = tmp_path_factory.mktemp("clouds")

    def write(width, height, cell=24):
        rng = np.random.default_rng(width)
        coarse = rng.integers(0, 256, (height // cell + 2, width // cell + 2, 3), np.uint8)
        image = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
        image[rng.random((height, width)) < 0.002] ^= 128
        cv2.imwrite(str(folder / f"{width}x{height}.png"), image)
        return folder / f"{width}x{height}.png"

    return write

import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

import ppsuite
from ppsuite.framework import paddle
from ppsuite.runtime.folder import open_model


def test_parameters_that_are_cut_short_are_refused(detector, tmp_path):
    folder = open_model(shutil.copytree(detector.model, tmp_path / "model"))
    folder.paddle_pair[1].write_bytes(folder.paddle_pair[1].read_bytes()[:-100])
    with pytest.raises(ppsuite.UserError, match="cut short"):
        ppsuite.load(folder.path, engine="paddle")


class Gated(paddle.nn.Layer):
    def __init__(self):
        super().__init__()
        self.conv = paddle.nn.Conv2D(3, 6, 4, 4)

    def forward(self, x):
        maps = self.conv(x)
        return paddle.split(paddle.sigmoid(maps * maps.mean(1, keepdim=True)), [2, 4], axis=1)


def test_paddle_prints_nothing_among_the_json(detector, bars, tmp_path):
    folder = replace(open_model(detector), path=tmp_path)
    folder.write_spec()
    shape = paddle.static.InputSpec([None, 3, None, None], "float32", "x")
    paddle.jit.save(paddle.jit.to_static(Gated(), [shape], full_graph=True), str(tmp_path / "inference"))
    command = [sys.executable, "-m", "ppsuite", "predict", tmp_path, bars / "test_images", "--engine=paddle", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "ReduceMean" in done.stderr
    assert [line[:9] for line in done.stdout.splitlines()] == ['{"image":'] * 6

"""The imported network is compared with a plain statement of Paddle-PANet, written on its own weight names."""

import os
import pickle

import numpy as np
import pytest

import ppsuite
from ppsuite.framework import paddle

F = paddle.nn.functional
JOINS = ("3_1", "2_1", "1_1", "2_2", "3_2", "4_2")


def their_checkpoint():
    paddle.seed(0)
    layers = {"backbone": paddle.vision.models.resnet18()}

    def cbr(name, inputs):
        layers[f"{name}.conv"] = paddle.nn.Conv2D(inputs, 128, 1, bias_attr=False)
        layers[f"{name}.bn"] = paddle.nn.BatchNorm2D(128)

    for level in range(4):
        cbr(f"reduce_layer{level + 1}", 64 << level)
    for fpem in ("fpem1", "fpem2"):
        for place, join in enumerate(JOINS):
            layers[f"{fpem}.dwconv{join}"] = paddle.nn.Conv2D(128, 128, 3, 1 + place // 3, 1, groups=128)
            cbr(f"{fpem}.smooth_layer{join}", 128)
    layers["det_head.conv1"] = paddle.nn.Conv2D(512, 128, 3, padding=1)
    layers["det_head.bn1"], layers["det_head.conv2"] = paddle.nn.BatchNorm2D(128), paddle.nn.Conv2D(128, 6, 1)
    weights = {f"{name}.{key}": value for name, layer in layers.items() for key, value in layer.state_dict().items()}
    for name, value in weights.items():
        if value.ndim == 1:
            value.set_value(
                paddle.uniform(value.shape, min=1, max=3) if "_variance" in name else paddle.rand(value.shape) - 0.3
            )
    for layer in layers.values():
        layer.eval()
    return layers, weights


def their_forward(layers, x):
    def cbr(name, x):
        return F.relu(layers[f"{name}.bn"](layers[f"{name}.conv"](x)))

    def like(a, b):
        return F.interpolate(a, b.shape[2:], mode="bilinear")

    net, levels, total = layers["backbone"], [], [0] * 4
    x = net.maxpool(net.relu(net.bn1(net.conv1(x))))
    for number in "1234":
        x = getattr(net, f"layer{number}")(x)
        levels.append(cbr(f"reduce_layer{number}", x))
    for fpem in ("fpem1", "fpem2"):
        for join, coarse in zip(JOINS, (3, 2, 1, 1, 2, 3), strict=True):
            joined = layers[f"{fpem}.dwconv{join}"](like(levels[coarse], levels[coarse - 1]) + levels[coarse - 1])
            levels[int(join[0]) - 1] = cbr(f"{fpem}.smooth_layer{join}", joined)
        total = [a + b for a, b in zip(total, levels, strict=True)]
    fused = paddle.concat([like(level, total[0]) for level in total], axis=1)
    return layers["det_head.conv2"](F.relu(layers["det_head.bn1"](layers["det_head.conv1"](fused))))


def test_the_checkpoint_imports_and_gives_the_same_maps(tmp_path, cli):
    layers, weights = their_checkpoint()
    assert len(weights) == 214
    paddle.save(weights, str(tmp_path / "checkpoint.pdparams"))
    assert cli("export", tmp_path / "checkpoint.pdparams", "--out", tmp_path / "model").status == 0

    model = ppsuite.load(tmp_path / "model")
    x = np.random.default_rng(0).standard_normal((1, 3, 64, 96), np.float32)
    wanted = their_forward(layers, paddle.to_tensor(x))
    maps, similarity = model.engine(x)
    assert np.allclose(maps, F.sigmoid(wanted[:, :2]).numpy(), atol=1e-4)
    assert np.allclose(similarity, wanted[:, 2:].numpy(), atol=1e-3) and similarity.std(axis=(2, 3)).min() > 0.01
    assert model.decoder.settings.max_distance is None


@pytest.mark.parametrize("protocol", [2, 4])
def test_a_pickle_that_would_run_code_is_refused(tmp_path, cli, protocol):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "bad.pdparams").write_bytes(pickle.dumps({"weight": Trap()}, protocol))
    outcome = cli("export", tmp_path / "bad.pdparams", "--out", tmp_path / "model")
    assert (outcome.status, "mkdir" in outcome.err) == (2, True)
    assert [file.name for file in tmp_path.iterdir()] == ["bad.pdparams"]

"""The native kernels against Paddle's own operations: outputs, gradients and running statistics."""

import copy
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal

import numpy as np
import onnxruntime
import paddle
import paddle2onnx
import pytest
from paddle import Tensor, nn

from ppsuite.nn import native, ops
from ppsuite.nn.blocks import Conv, ConvBN

pytestmark = pytest.mark.skipif(not native.enabled, reason="the native kernels are unsupported or switched off")

Shape = tuple[int, ...]


@pytest.fixture(autouse=True)
def seeded() -> Iterator[None]:
    paddle.seed(0)
    yield
    ops.set_threads(1)


class Apply(nn.Layer):
    """A function of the input and of some layers, as one layer."""

    def __init__(self, function: Callable[..., Tensor], *layers: nn.Layer) -> None:
        super().__init__()
        self.function = function
        self.layers = nn.LayerList(layers)

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.function(*inputs, *self.layers)


class Pyramid(nn.Layer):
    """A network with every operation in it."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = ConvBN(3, 16, stride=2, act="hardswish")
        self.block = ConvBN(16, 16, act="silu")
        self.depthwise = ConvBN(16, 16, groups=16, act=None)
        self.head = Conv(16, 2)

    def forward(self, x: Tensor) -> Tensor:
        x = self.stem(x)
        x = self.block(x, x)
        coarse = self.depthwise(ops.max_pool(x, 3, 2, 1))
        return ops.upsample(self.head(x + ops.upsample(coarse, 2)), 2, "bilinear")


def noise(shape: Shape, seed: int = 0) -> np.ndarray:
    return np.random.default_rng(seed).standard_normal(shape, dtype=np.float32)


def step(layer: nn.Layer, *arrays: np.ndarray, input_gradient: bool = True) -> dict[str, np.ndarray]:
    """Everything that a forward and a backward pass through a copy of the layer produce."""
    layer = copy.deepcopy(layer)
    inputs = [paddle.to_tensor(array, stop_gradient=not input_gradient) for array in arrays]
    y = layer(*inputs)
    y.backward(paddle.to_tensor(noise(y.shape, seed=9)).astype(y.dtype))
    state = layer.state_dict()
    sources = {f"input {i}": x for i, x in enumerate(inputs)} | state
    gradients = {f"gradient of {name}": x.grad for name, x in sources.items() if x.grad is not None}
    return {name: value.numpy() for name, value in ({"output": y} | state | gradients).items()}


def check(layer: nn.Layer, *arrays: np.ndarray, input_gradient: bool = True) -> None:
    actual = step(layer, *arrays, input_gradient=input_gradient)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(native, "enabled", False)
        expected = step(layer, *arrays, input_gradient=input_gradient)
    assert actual.keys() == expected.keys()
    for name, value in expected.items():
        tolerance = 1e-4 * max(np.abs(value).max(), 1)
        np.testing.assert_allclose(actual[name], value, rtol=0, atol=tolerance, err_msg=name, strict=True)


def trained_block(act: ops.Activation = "relu") -> ConvBN:
    block = ConvBN(6, 11, act=act)
    block.bn.weight.set_value(2 * noise((11,), 1))
    block.bn.bias.set_value(noise((11,), 2))
    block.bn._mean.set_value(noise((11,), 3))
    block.bn._variance.set_value(np.exp(noise((11,), 4)))
    return block


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    ("shape", "outputs", "kernel", "stride", "groups"),
    [
        ((2, 16, 32, 32), 32, 3, 1, 1),
        ((3, 13, 19, 37), 21, 3, 1, 1),
        ((9, 24, 2, 7), 40, 3, 1, 1),
        ((1, 8, 5, 410), 1, 3, 1, 1),
        ((2, 176, 7, 5), 168, 3, 1, 1),
        ((2, 16, 1, 1), 8, 3, 1, 1),
        ((2, 1, 32, 100), 24, 3, 1, 1),
        ((2, 3, 75, 70), 16, 7, 2, 1),
        ((3, 19, 47, 54), 35, 3, 2, 1),
        ((40, 16, 3, 9), 24, 3, (2, 1), 1),
        ((2, 9, 11, 13), 7, 5, 3, 1),
        ((3, 70, 33, 31), 50, 1, 1, 1),
        ((2, 16, 9, 10), 32, 1, 2, 1),
        ((5, 32, 1, 1), 8, 1, 1, 1),
        ((2, 19, 13, 18), 19, 3, 1, 19),
        ((2, 16, 14, 9), 16, 3, 2, 16),
        ((3, 8, 3, 2), 8, 5, (2, 1), 8),
    ],
)
def test_convolution(shape: Shape, outputs: int, kernel: int, stride: int, groups: int, threads: int) -> None:
    ops.set_threads(threads)
    layer = Conv(shape[1], outputs, kernel, stride, groups)
    layer.bias.set_value(noise((outputs,)))
    assert native.can_convolve(paddle.zeros(shape), layer)
    check(layer, noise(shape))


@pytest.mark.parametrize(
    ("options", "is_native"),
    [
        ({"kernel_size": 3}, True),
        ({"kernel_size": 2, "stride": 2}, True),
        ({"kernel_size": (1, 5), "padding": (0, 2)}, True),
        ({"kernel_size": 3, "padding": 4}, True),
        ({"kernel_size": 3, "padding": 2, "dilation": 2}, False),
        ({"kernel_size": 3, "groups": 2}, False),
        ({"kernel_size": 3, "padding": "same"}, False),
        ({"kernel_size": 3, "padding": [0, 1, 2, 1]}, False),
        ({"kernel_size": 3, "padding": 1, "padding_mode": "reflect"}, False),
    ],
)
def test_unusual_convolution(options: dict[str, object], is_native: bool) -> None:
    layer, x = nn.Conv2D(8, 8, **options), noise((2, 8, 9, 11))
    assert native.can_convolve(paddle.to_tensor(x), layer) == is_native
    check(Apply(ops.conv, layer), x)


@pytest.mark.parametrize("act", [None, "relu", "silu", "hardswish"])
@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("residual", [None, (3, 11, 7, 9), (1, 11, 1, 1)])
def test_fused_block(act: ops.Activation, training: bool, residual: Shape | None) -> None:
    block = trained_block(act)
    if not training:
        block.eval()
    check(block, noise((3, 6, 7, 9)), *([noise(residual, 5)] if residual else []))


@pytest.mark.parametrize("frozen", [True, False])
@pytest.mark.parametrize("training", [True, False])
def test_global_statistics_setting(frozen: bool, training: bool) -> None:
    block = trained_block()
    block.bn._use_global_stats, block.bn.training = frozen, training
    check(block, noise((3, 6, 7, 9)))


def test_variance_survives_a_large_mean() -> None:
    layer, norm = Conv(1, 1), nn.BatchNorm2D(1)
    layer.weight.set_value(np.ones((1, 1, 1, 1), np.float32))
    y = ops.conv_bn_act(paddle.to_tensor(noise((2, 1, 70, 70)) + 1000), layer, norm, None)
    assert y.numpy().std() == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("act", ["relu", "silu", "hardswish"])
def test_divergence_is_not_hidden(act: ops.Activation) -> None:
    x = noise((2, 6, 8, 8))
    x[0, 0, 0, 0] = np.nan
    assert trained_block(act)(paddle.to_tensor(x)).isnan().all()


@pytest.mark.parametrize("frozen", ["conv", "bn"])
@pytest.mark.parametrize("input_gradient", [True, False])
def test_frozen_parameters(frozen: str, input_gradient: bool) -> None:
    def forward(x: Tensor, residual: Tensor, block: ConvBN) -> Tensor:
        for parameter in getattr(block, frozen).parameters():
            parameter.stop_gradient = True
        return block(x, residual)

    check(Apply(forward, trained_block()), noise((2, 6, 8, 8)), noise((2, 11, 8, 8)), input_gradient=input_gradient)


@pytest.mark.parametrize("mode", ["nearest", "bilinear"])
@pytest.mark.parametrize(("shape", "factor"), [((2, 5, 7, 9), 2), ((1, 16, 4, 3), 4), ((3, 1, 1, 2), 3)])
def test_upsample(shape: Shape, factor: int, mode: Literal["nearest", "bilinear"]) -> None:
    check(Apply(lambda x: ops.upsample(x, factor, mode)), noise(shape))


@pytest.mark.parametrize("window", [(3, 2, 1), (2, 2, 0), (5, 1, 2)])
@pytest.mark.parametrize("shape", [(2, 5, 13, 18), (1, 8, 2, 3)])
def test_max_pool_with_ties(shape: Shape, window: tuple[int, int, int]) -> None:
    check(Apply(lambda x: ops.max_pool(x, *window)), noise(shape).round() - 2)


@pytest.mark.parametrize("view", [lambda x: x[:, 2:8], lambda x: x[1:, :6].transpose([0, 1, 3, 2])])
def test_strided_views(view: Callable[[Tensor], Tensor]) -> None:
    def forward(x: Tensor, block: ConvBN, layer: Conv) -> Tensor:
        outputs = [block(view(x), view(x)), layer(view(x)), ops.upsample(view(x), 2), ops.max_pool(view(x), 2, 2)]
        return paddle.concat([y.transpose([3, 2, 1, 0]).flatten() for y in outputs])

    check(Apply(forward, ConvBN(6, 6), Conv(6, 4)), noise((3, 9, 6, 10)))


def test_wrong_channels_are_refused() -> None:
    with pytest.raises(ValueError, match="channels"):
        ConvBN(8, 8)(paddle.zeros([1, 7, 8, 8]))


def test_input_changed_in_place_is_refused() -> None:
    x = paddle.ones([1, 8, 4, 4])
    y = ConvBN(8, 8)(x)
    x.scale_(2)
    with pytest.raises((RuntimeError, OSError), match="changed in place"):
        y.sum().backward()


def test_double_precision_is_left_to_paddle() -> None:
    check(Conv(8, 8, 3).to(dtype="float64"), noise((1, 8, 8, 8)).astype(np.float64))


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_network_matches_and_repeats_exactly(threads: int) -> None:
    ops.set_threads(threads)
    network, x = Pyramid(), noise((3, 3, 40, 56))
    check(network, x)
    np.testing.assert_equal(step(network, x), step(network, x))


def test_network_exports(tmp_path: Path) -> None:
    network, x = Pyramid(), noise((2, 3, 24, 40))
    network.eval()
    with paddle.no_grad():
        expected = network(paddle.to_tensor(x)).numpy()
    spec = paddle.static.InputSpec([None, 3, None, None], name="x")
    paddle.jit.save(paddle.jit.to_static(network, input_spec=[spec], full_graph=True), str(tmp_path / "net"))
    graph, weights, exported = (str(tmp_path / f"net.{suffix}") for suffix in ("json", "pdiparams", "onnx"))
    paddle2onnx.export(graph, weights, exported, opset_version=17, optimize_tool="None")
    (actual,) = onnxruntime.InferenceSession(exported).run(None, {"x": x})
    np.testing.assert_allclose(actual, expected, atol=1e-3)

"""The kernels of `csrc/train` as differentiable Paddle operations, and the tests of when they apply.

The kernels trust the shapes that they are given, so every call is preceded by one of the `can_` functions. Whatever
those refuse goes to Paddle, which computes it or explains what is wrong with it.
"""

import os
from collections.abc import Iterable
from typing import Any, NamedTuple

import paddle
from paddle import Tensor, nn
from paddle.autograd import PyLayer

from ppsuite._native import train as kernels

enabled = kernels.supported() and os.environ.get("PPSUITE_NATIVE_OPS") != "0"

_CPU = paddle.CPUPlace()
_FLOAT32 = paddle.float32

if enabled:
    kernels.retain_freed_memory()


class Slide(NamedTuple):
    """How a window moves over a map."""

    stride_y: int
    stride_x: int
    pad_y: int
    pad_x: int

    def output_size(self, x: Tensor, kernel_height: int, kernel_width: int) -> tuple[int, int]:
        _, _, height, width = x.shape
        return (
            (height + 2 * self.pad_y - kernel_height) // self.stride_y + 1,
            (width + 2 * self.pad_x - kernel_width) // self.stride_x + 1,
        )


class NormSettings(NamedTuple):
    """Everything about a batch normalisation and its activation that takes no gradient."""

    mean: Tensor
    variance: Tensor
    momentum: float
    epsilon: float
    training: bool
    act: str | None


def _is_cpu_float(x: Tensor | None) -> bool:
    return x is not None and x.dtype == _FLOAT32 and x.place.is_cpu_place()


def _is_map(x: Tensor) -> bool:
    return enabled and paddle.in_dynamic_mode() and x.ndim == 4 and _is_cpu_float(x) and 0 not in x.shape


def _slide_of(layer: nn.Conv2D) -> Slide:
    return Slide(*layer._stride, *layer._updated_padding)


def _conv_shape(x: Tensor, weight: Tensor, slide: Slide) -> list[int]:
    outputs, _, height, width = weight.shape
    return [x.shape[0], outputs, *slide.output_size(x, height, width)]


def can_convolve(x: Tensor, layer: nn.Conv2D) -> bool:
    """Whether this is a dense or depthwise convolution with even zero padding and no dilation."""
    if not (_is_map(x) and isinstance(layer, nn.Conv2D)):
        return False
    weight, channels = layer.weight, x.shape[1]
    outputs, inputs, height, width = weight.shape
    return (
        _is_cpu_float(weight)
        and channels == inputs * layer._groups
        and (layer._groups == 1 or layer._groups == channels == outputs)
        and (layer._data_format, layer._padding_mode, layer._padding_algorithm) == ("NCHW", "zeros", "EXPLICIT")
        and layer._dilation == [1, 1]
        and len(layer._updated_padding) == 2
        and min(layer._updated_padding) >= 0
        and min(_slide_of(layer).output_size(x, height, width)) > 0
    )


def can_normalise(x: Tensor, layer: nn.Conv2D, norm: nn.BatchNorm2D, act: str | None, residual: Tensor | None) -> bool:
    """Whether the rest of a block can be fused with a convolution that `can_convolve` has accepted."""
    if type(norm) is not nn.BatchNorm2D or act not in (None, "relu", "silu", "hardswish"):
        return False
    shape = _conv_shape(x, layer.weight, _slide_of(layer))
    return (
        _is_cpu_float(norm.weight)
        and _is_cpu_float(norm.bias)
        and (norm._num_features, norm._data_format) == (shape[1], "NCHW")
        and (norm.training or norm._use_global_stats is not False)
        and (residual is None or (_is_cpu_float(residual) and residual.shape == shape))
    )


def can_upsample(x: Tensor, factor: int, mode: str) -> bool:
    return _is_map(x) and isinstance(factor, int) and factor > 0 and mode in ("nearest", "bilinear")


def can_max_pool(x: Tensor, kernel: int, stride: int, padding: int) -> bool:
    return _is_map(x) and stride > 0 and 0 <= padding < kernel <= min(x.shape[2:]) + 2 * padding


def convolve(x: Tensor, layer: nn.Conv2D) -> Tensor:
    return _Conv.apply(x, layer.weight, layer.bias, _slide_of(layer))


def convolve_and_normalise(
    x: Tensor, layer: nn.Conv2D, norm: nn.BatchNorm2D, act: str | None, residual: Tensor | None
) -> Tensor:
    training = norm.training and not norm._use_global_stats
    settings = NormSettings(norm._mean, norm._variance, norm._momentum, norm._epsilon, training, act)
    return _ConvNorm.apply(x, layer.weight, layer.bias, norm.weight, norm.bias, residual, _slide_of(layer), settings)


def upsample(x: Tensor, factor: int, mode: str) -> Tensor:
    return _Upsample.apply(x, factor, mode == "bilinear")


def max_pool(x: Tensor, kernel: int, stride: int, padding: int) -> Tensor:
    return _MaxPool.apply(x, kernel, Slide(stride, stride, padding, padding))


def _empty(shape: list[int]) -> Tensor:
    return paddle._C_ops.empty(shape, _FLOAT32, _CPU)  # a third of the cost of `paddle.empty`


def _contiguous(*tensors: Tensor | None) -> list[Any]:
    return [None if tensor is None else tensor.contiguous() for tensor in tensors]


def _wanted(*inputs: Tensor | None) -> list[bool | None]:
    """For each input, whether it takes a gradient; None where it is absent."""
    return [None if tensor is None else not tensor.stop_gradient for tensor in inputs]


def _returned(wanted: list[bool | None], *gradients: Tensor | None) -> tuple[Tensor | None, ...]:
    """What a PyLayer must return: a value for each input that is present, and None if it takes no gradient."""
    return tuple(value if want else None for want, value in zip(wanted, gradients, strict=True) if want is not None)


def _versions(tensors: Iterable[Tensor | None]) -> list[int]:
    return [tensor.inplace_version for tensor in tensors if tensor is not None]


def _save(ctx: Any, *tensors: Tensor | None) -> None:
    ctx.save_for_backward(*tensors)
    ctx.versions = _versions(tensors)


def _saved(ctx: Any) -> tuple[Any, ...]:
    """The saved tensors, with the check that Paddle makes for its own operations but not for a PyLayer."""
    tensors = ctx.saved_tensor()
    if _versions(tensors) != ctx.versions:
        raise RuntimeError("A layer's input was changed in place before the backward pass; change a copy of it.")
    return tensors


def _conv_forward(x: Tensor, weight: Tensor, bias: Tensor | None, slide: Slide) -> Tensor:
    y = _empty(_conv_shape(x, weight, slide))
    kernels.conv_forward(x, weight, bias, slide, y)
    return y


def _conv_backward(ctx: Any, x: Tensor, weight: Tensor, dy: Tensor) -> list[Tensor | None]:
    shapes = (x.shape, weight.shape, weight.shape[:1])
    dx, dweight, dbias = (_empty(shape) if want else None for shape, want in zip(shapes, ctx.wanted[:3], strict=True))
    kernels.conv_backward(x, weight, ctx.slide, dy, dx, dweight, dbias)
    return [dx, dweight, dbias]


class _Conv(PyLayer):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None, slide: Slide) -> Tensor:
        ctx.wanted, ctx.slide = _wanted(x, weight, bias), slide
        x, weight = _contiguous(x, weight)
        _save(ctx, x, weight)
        return _conv_forward(x, weight, bias, slide)

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = _saved(ctx)
        return _returned(ctx.wanted, *_conv_backward(ctx, x, weight, dy.contiguous()))


class _ConvNorm(PyLayer):
    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        weight: Tensor,
        bias: Tensor | None,
        scale: Tensor,
        shift: Tensor,
        residual: Tensor | None,
        slide: Slide,
        settings: NormSettings,
    ) -> Tensor:
        ctx.wanted, ctx.slide, ctx.settings = _wanted(x, weight, bias, scale, shift, residual), slide, settings
        x, weight, residual = _contiguous(x, weight, residual)
        raw = _conv_forward(x, weight, bias, slide)
        y, statistics = _empty(raw.shape), _empty([raw.shape[1], 2])
        kernels.norm_forward(raw, residual, settings, scale, shift, statistics, y)
        _save(ctx, x, weight, raw, residual, scale, shift, statistics)
        return y

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, ...]:
        x, weight, raw, residual, scale, shift, statistics = _saved(ctx)
        draw, dscale, dshift = _empty(raw.shape), _empty(scale.shape), _empty(shift.shape)
        dresidual = _empty(raw.shape) if ctx.wanted[-1] else None
        kernels.norm_backward(
            raw, residual, ctx.settings, scale, shift, statistics, dy.contiguous(), draw, dresidual, dscale, dshift
        )
        return _returned(ctx.wanted, *_conv_backward(ctx, x, weight, draw), dscale, dshift, dresidual)


class _Upsample(PyLayer):
    @staticmethod
    def forward(ctx: Any, x: Tensor, factor: int, bilinear: bool) -> Tensor:
        ctx.shape, ctx.bilinear = x.shape, bilinear
        images, channels, height, width = x.shape
        y = _empty([images, channels, height * factor, width * factor])
        kernels.upsample_forward(x.contiguous(), bilinear, y)
        return y

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> Tensor:
        dx = _empty(ctx.shape)
        kernels.upsample_backward(dy.contiguous(), ctx.bilinear, dx)
        return dx


class _MaxPool(PyLayer):
    @staticmethod
    def forward(ctx: Any, x: Tensor, kernel: int, slide: Slide) -> Tensor:
        ctx.kernel, ctx.slide = kernel, slide
        x = x.contiguous()
        _save(ctx, x)
        y = _empty([*x.shape[:2], *slide.output_size(x, kernel, kernel)])
        kernels.max_pool_forward(x, kernel, slide, y)
        return y

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> Tensor:
        (x,) = _saved(ctx)
        dx = _empty(x.shape)
        kernels.max_pool_backward(x, ctx.kernel, ctx.slide, dy.contiguous(), dx)
        return dx

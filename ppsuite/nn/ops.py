"""The operations that networks spend their time in. All tensors are NCHW.

On a CPU in dygraph they run the kernels of `native`; anywhere else, and in an export, they are Paddle's own.
"""

from typing import Literal

import paddle.nn.functional as F
from paddle import Tensor, nn
from paddle.base import core

from ppsuite.nn import native

Activation = Literal["relu", "silu", "hardswish"] | None


def set_threads(count: int) -> None:
    """Set how many threads the operations of this process use. Results repeat exactly for the same count."""
    core.set_num_threads(count)
    native.kernels.set_threads(count)


def conv(x: Tensor, layer: nn.Conv2D) -> Tensor:
    """Apply a convolution layer."""
    if native.can_convolve(x, layer):
        return native.convolve(x, layer)
    return layer(x)


def conv_bn_act(
    x: Tensor, layer: nn.Conv2D, norm: nn.BatchNorm2D, act: Activation = "relu", residual: Tensor | None = None
) -> Tensor:
    """act(norm(layer(x)) + residual)."""
    if native.can_convolve(x, layer) and native.can_normalise(x, layer, norm, act, residual):
        return native.convolve_and_normalise(x, layer, norm, act, residual)
    x = norm(conv(x, layer))
    if residual is not None:
        x = x + residual
    return getattr(F, act)(x) if act else x


def upsample(x: Tensor, factor: int, mode: Literal["nearest", "bilinear"] = "nearest") -> Tensor:
    """Enlarge by a whole factor, with pixel centres aligned."""
    if native.can_upsample(x, factor, mode):
        return native.upsample(x, factor, mode)
    return F.interpolate(x, scale_factor=factor, mode=mode)


def max_pool(x: Tensor, kernel: int, stride: int, padding: int = 0) -> Tensor:
    """Square max-pooling."""
    if native.can_max_pool(x, kernel, stride, padding):
        return native.max_pool(x, kernel, stride, padding)
    return F.max_pool2d(x, kernel, stride, padding)

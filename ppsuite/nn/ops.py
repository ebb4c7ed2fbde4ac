"""The operations that networks spend their time in. All tensors are NCHW."""

from typing import Literal

import paddle.nn.functional as F
from paddle import Tensor, nn

Activation = Literal["relu", "silu", "hardswish"] | None


def conv(x: Tensor, layer: nn.Conv2D) -> Tensor:
    """Apply a convolution layer."""
    return layer(x)


def conv_bn_act(
    x: Tensor, layer: nn.Conv2D, norm: nn.BatchNorm2D, act: Activation = "relu", residual: Tensor | None = None
) -> Tensor:
    """act(norm(layer(x)) + residual)."""
    x = norm(layer(x))
    if residual is not None:
        x = x + residual
    return getattr(F, act)(x) if act else x


def upsample(x: Tensor, factor: int, mode: Literal["nearest", "bilinear"] = "nearest") -> Tensor:
    """Enlarge by a whole factor, with pixel centres aligned."""
    return F.interpolate(x, scale_factor=factor, mode=mode)


def max_pool(x: Tensor, kernel: int, stride: int, padding: int = 0) -> Tensor:
    """Square max-pooling."""
    return F.max_pool2d(x, kernel, stride, padding)

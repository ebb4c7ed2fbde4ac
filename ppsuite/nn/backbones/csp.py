"""CSPDarknet as YOLOv5 v6 has it: a 6 x 6 stem, cross-stage blocks and a pooling pyramid."""

import paddle
from paddle import Tensor, nn

from ppsuite.nn import ops
from ppsuite.nn.backbones.base import Backbone
from ppsuite.nn.blocks import ConvBN


def silu_conv(inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> ConvBN:
    """The unit that this family of networks is built from."""
    return ConvBN(inputs, outputs, kernel, stride, act="silu")


class _Bottleneck(nn.Layer):
    def __init__(self, width: int, shortcut: bool) -> None:
        super().__init__()
        self.mix, self.spread, self.shortcut = silu_conv(width, width), silu_conv(width, width, 3), shortcut

    def forward(self, x: Tensor) -> Tensor:
        y = self.spread(self.mix(x))
        return x + y if self.shortcut else y


class CrossStage(nn.Layer):
    """C3: half of the channels pass through `depth` bottlenecks, and half go around them."""

    def __init__(self, inputs: int, outputs: int, depth: int = 1, shortcut: bool = False) -> None:
        super().__init__()
        half = outputs // 2
        self.through = nn.Sequential(silu_conv(inputs, half), *(_Bottleneck(half, shortcut) for _ in range(depth)))
        self.around = silu_conv(inputs, half)
        self.join = silu_conv(2 * half, outputs)

    def forward(self, x: Tensor) -> Tensor:
        return self.join(paddle.concat([self.through(x), self.around(x)], axis=1))


class _PoolingPyramid(nn.Layer):
    """SPPF: three 5 x 5 poolings in a row see as far as poolings of 5, 9 and 13."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.narrow, self.join = silu_conv(width, width // 2), silu_conv(2 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        plain = self.narrow(x)
        near = ops.max_pool(plain, 5, 1, 2)
        middle = ops.max_pool(near, 5, 1, 2)
        return self.join(paddle.concat([plain, near, middle, ops.max_pool(middle, 5, 1, 2)], axis=1))


class CspDarknet(Backbone):
    """The stem has `width` channels, and the four stages have 1, 2, 3 and 1 times `depth` bottlenecks."""

    def __init__(self, width: int, depth: int, inputs: int = 3) -> None:
        super().__init__()
        self.channels = tuple(width << level for level in range(5))
        stages = [
            [silu_conv(after // 2, after, 3, 2), CrossStage(after, after, repeats * depth, shortcut=True)]
            for after, repeats in zip(self.channels[1:], (1, 2, 3, 1), strict=True)
        ]
        stages[-1].append(_PoolingPyramid(self.channels[-1]))
        self.stem = silu_conv(inputs, width, 6, 2)
        self.stages = nn.LayerList(nn.Sequential(*layers) for layers in stages)

    def forward(self, x: Tensor) -> list[Tensor]:
        features = [self.stem(x)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features

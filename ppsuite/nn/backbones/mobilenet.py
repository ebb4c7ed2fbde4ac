"""MobileNetV3-small (Howard et al., 2019), with the weight names of timm's ImageNet model."""

import paddle.nn.functional as F
from paddle import Tensor, nn

from ppsuite.nn import ops
from ppsuite.nn.backbones.base import Backbone
from ppsuite.nn.blocks import Conv

#: For each block of each stage: kernel, expanded width, outputs, squeezed width (0 is no gate) and stride.
_STAGES = (
    ((3, 72, 24, 0, 2), (3, 88, 24, 0, 1)),
    ((5, 96, 40, 24, 2), (5, 240, 40, 64, 1), (5, 240, 40, 64, 1)),
    ((5, 120, 48, 32, 1), (5, 144, 48, 40, 1)),
    ((5, 288, 96, 72, 2), (5, 576, 96, 144, 1), (5, 576, 96, 144, 1)),
)


class Gate(nn.Layer):
    """Squeeze and excitation: each channel is scaled by what the whole map holds."""

    def __init__(self, channels: int, squeezed: int) -> None:
        super().__init__()
        self.conv_reduce, self.conv_expand = Conv(channels, squeezed), Conv(squeezed, channels)

    def forward(self, x: Tensor) -> Tensor:
        return x * F.hardsigmoid(self.conv_expand(F.relu(self.conv_reduce(F.adaptive_avg_pool2d(x, 1)))))


class Separable(nn.Layer):
    """The first block, which does not expand."""

    def __init__(self) -> None:
        super().__init__()
        self.conv_dw, self.bn1 = Conv(16, 16, 3, 2, groups=16, bias=False), nn.BatchNorm2D(16)
        self.se = Gate(16, 8)
        self.conv_pw, self.bn2 = Conv(16, 16, bias=False), nn.BatchNorm2D(16)

    def forward(self, x: Tensor) -> Tensor:
        return ops.conv_bn_act(self.se(ops.conv_bn_act(x, self.conv_dw, self.bn1)), self.conv_pw, self.bn2, None)


class Inverted(nn.Layer):
    """Expand, filter each channel, gate, and project."""

    def __init__(self, inputs: int, kernel: int, wide: int, outputs: int, squeezed: int, stride: int) -> None:
        super().__init__()
        self.conv_pw, self.bn1 = Conv(inputs, wide, bias=False), nn.BatchNorm2D(wide)
        self.conv_dw, self.bn2 = Conv(wide, wide, kernel, stride, groups=wide, bias=False), nn.BatchNorm2D(wide)
        self.se = Gate(wide, squeezed) if squeezed else nn.Identity()
        self.conv_pwl, self.bn3 = Conv(wide, outputs, bias=False), nn.BatchNorm2D(outputs)
        self.act: ops.Activation = "hardswish" if kernel == 5 else "relu"
        self.shortcut = stride == 1 and inputs == outputs

    def forward(self, x: Tensor) -> Tensor:
        y = ops.conv_bn_act(x, self.conv_pw, self.bn1, self.act)
        y = self.se(ops.conv_bn_act(y, self.conv_dw, self.bn2, self.act))
        return ops.conv_bn_act(y, self.conv_pwl, self.bn3, None, x if self.shortcut else None)


class Widen(nn.Layer):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv, self.bn1 = Conv(inputs, outputs, bias=False), nn.BatchNorm2D(outputs)

    def forward(self, x: Tensor) -> Tensor:
        return ops.conv_bn_act(x, self.conv, self.bn1, "hardswish")


class MobileNetV3Small(Backbone):
    channels = (16, 16, 24, 48, 576)

    def __init__(self, inputs: int = 3) -> None:
        super().__init__()
        self.conv_stem, self.bn1 = Conv(inputs, 16, 3, 2, bias=False), nn.BatchNorm2D(16)
        self.blocks, width = nn.LayerList([nn.Sequential(Separable())]), 16
        for stage in _STAGES:
            self.blocks.append(nn.Sequential(*(Inverted(row[2] if i else width, *row) for i, row in enumerate(stage))))
            width = stage[-1][2]
        self.blocks.append(nn.Sequential(Widen(width, self.channels[-1])))

    def forward(self, x: Tensor) -> list[Tensor]:
        maps = [ops.conv_bn_act(x, self.conv_stem, self.bn1, "hardswish")]
        for stage in self.blocks:
            maps.append(stage(maps[-1]))
        return [maps[0], maps[1], maps[2], maps[4], maps[6]]

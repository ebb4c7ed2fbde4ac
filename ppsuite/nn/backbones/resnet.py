"""ResNet, with the 7 x 7 stem and the weight names of the published ImageNet models."""

from collections.abc import Sequence

from paddle import Tensor, nn

from ppsuite.nn import ops
from ppsuite.nn.backbones.base import Backbone
from ppsuite.nn.blocks import Conv


class _Block(nn.Layer):
    """Convolutions, given as (outputs, kernel, stride), around a shortcut."""

    def __init__(self, inputs: int, stride: int, layers: Sequence[tuple[int, int, int]]) -> None:
        super().__init__()
        self.depth, self.outputs = len(layers), inputs
        for number, (outputs, kernel, step) in enumerate(layers, 1):
            self.add_sublayer(f"conv{number}", Conv(self.outputs, outputs, kernel, step, bias=False))
            self.add_sublayer(f"bn{number}", nn.BatchNorm2D(outputs))
            self.outputs = outputs
        self.downsample = None
        if stride != 1 or inputs != self.outputs:
            projection = Conv(inputs, self.outputs, 1, stride, bias=False)
            self.downsample = nn.Sequential(projection, nn.BatchNorm2D(self.outputs))

    def forward(self, x: Tensor) -> Tensor:
        shortcut = x if self.downsample is None else ops.conv_bn_act(x, self.downsample[0], self.downsample[1], None)
        for number in range(1, self.depth + 1):
            conv, norm = getattr(self, f"conv{number}"), getattr(self, f"bn{number}")
            x = ops.conv_bn_act(x, conv, norm, "relu", shortcut if number == self.depth else None)
        return x


class Basic(_Block):
    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__(inputs, stride, [(width, 3, stride), (width, 3, 1)])


class Bottleneck(_Block):
    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__(inputs, stride, [(width, 1, 1), (width, 3, stride), (4 * width, 1, 1)])


class ResNet(Backbone):
    def __init__(self, block: type[Basic] | type[Bottleneck], depths: Sequence[int], inputs: int = 3) -> None:
        super().__init__()
        self.conv1 = Conv(inputs, 64, 7, 2, bias=False)
        self.bn1 = nn.BatchNorm2D(64)
        self.channels = (64,)
        for level, depth in enumerate(depths):
            width = 64 << level
            first = block(self.channels[-1], width, 2 if level else 1)
            rest = (block(first.outputs, width, 1) for _ in range(depth - 1))
            self.add_sublayer(f"layer{level + 1}", nn.Sequential(first, *rest))
            self.channels += (first.outputs,)

    def forward(self, x: Tensor) -> list[Tensor]:
        x = ops.conv_bn_act(x, self.conv1, self.bn1)
        features = [x]
        x = ops.max_pool(x, 3, 2, 1)
        for layer in (self.layer1, self.layer2, self.layer3, self.layer4):
            x = layer(x)
            features.append(x)
        return features

"""From a crop to a sequence of features, one for every four columns."""

import math

import paddle
from paddle import Tensor, nn

from ppsuite.nn.backbones.plain import Residual
from ppsuite.nn.blocks import ConvBN
from ppsuite.tasks.textrec import settings

Stride = tuple[int, int]


class AsterBlock(nn.Layer):
    """A 1 x 1 and a 3 x 3 convolution around a shortcut."""

    def __init__(self, inputs: int, outputs: int, stride: Stride = (1, 1)) -> None:
        super().__init__()
        self.first = ConvBN(inputs, outputs, 1, stride)
        self.second = ConvBN(outputs, outputs)
        self.shortcut = nn.Identity() if stride == (1, 1) else ConvBN(inputs, outputs, 1, stride, act=None)

    def forward(self, x: Tensor) -> Tensor:
        return self.second(self.first(x), self.shortcut(x))


class ConvContext(nn.Layer):
    """Mixes seven neighbouring steps. Unlike an LSTM, it treats a long line or wide padding as it does a word."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.along = ConvBN(width, width, (1, 7), groups=width, act=None)
        self.expand = ConvBN(width, 2 * width, 1)
        self.reduce = ConvBN(2 * width, width, 1, act=None)

    def forward(self, x: Tensor) -> Tensor:
        return self.reduce(self.expand(self.along(x)), x)


class LstmContext(nn.Layer):
    """A bidirectional LSTM around a shortcut."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(width, width // 2, direction="bidirect")

    def forward(self, x: Tensor) -> Tensor:
        return x + as_map(self.lstm(as_sequence(x))[0])


def as_sequence(x: Tensor) -> Tensor:
    """From N x C x 1 x T to N x T x C."""
    return x.flatten(2).transpose([0, 2, 1])  # oneDNN fuses a squeeze with a transpose wrongly


def as_map(x: Tensor) -> Tensor:
    return x.transpose([0, 2, 1]).unsqueeze(2)


class Encoder(nn.Layer):
    """Gives N x width x 1 x T."""

    def __init__(self, shape: settings.Network, channels: int, height: int) -> None:
        super().__init__()
        layers: list[nn.Layer] = []
        if shape.blocks == "aster":
            layers.append(ConvBN(channels, shape.channels[0]))
            channels = shape.channels[0]
        for stage, (outputs, depth) in enumerate(zip(shape.channels, shape.depths, strict=True)):
            stride = (2, 2 if stage < 2 else 1)
            if shape.blocks == "aster":
                layers += [
                    AsterBlock(channels, outputs, stride),
                    *(AsterBlock(outputs, outputs) for _ in range(depth - 1)),
                ]
            else:
                layers += [ConvBN(channels, outputs, 3, stride), *(Residual(outputs) for _ in range(depth))]
            channels, height = outputs, math.ceil(height / 2)
        self.stages = nn.Sequential(*layers)
        self.columns = ConvBN(channels * height, shape.width, 1)
        context = ConvContext if shape.context == "conv" else LstmContext
        self.context = nn.Sequential(*(context(shape.width) for _ in range(shape.layers)))
        self.dropout = nn.Dropout(shape.dropout)

    def forward(self, x: Tensor) -> Tensor:
        columns = paddle.flatten(self.stages(x), 1, 2).unsqueeze(2)
        return self.dropout(self.context(self.columns(columns)))

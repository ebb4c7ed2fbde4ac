"""A backbone shaped for CPUs, where dense 3 x 3 convolutions are cheap and depthwise ones and pooling are dear."""

from collections.abc import Sequence

from paddle import Tensor, nn

from ppsuite.nn.backbones.base import Backbone
from ppsuite.nn.blocks import ConvBN


class Residual(nn.Layer):
    """Two 3 x 3 convolutions around a shortcut."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first = ConvBN(channels, channels)
        self.second = ConvBN(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        return self.second(self.first(x), x)


class Plain(Backbone):
    """A strided convolution for each of five levels, with `depths` residual blocks on the last four."""

    def __init__(self, channels: Sequence[int], depths: Sequence[int], inputs: int = 3) -> None:
        super().__init__()
        self.channels = tuple(channels)
        self.stages = nn.LayerList(
            nn.Sequential(ConvBN(before, width, stride=2), *(Residual(width) for _ in range(depth)))
            for before, width, depth in zip((inputs, *channels), channels, (0, *depths), strict=False)
        )

    def forward(self, x: Tensor) -> list[Tensor]:
        features = []
        for stage in self.stages:
            x = stage(x)
            features.append(x)
        return features

"""The U-Nets. Each turns a picture into features of some `width` at some `stride`."""

from collections.abc import Sequence

import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

from ppsuite.nn import ops
from ppsuite.nn.backbones import build_backbone
from ppsuite.nn.backbones.vgg import Vgg11
from ppsuite.nn.blocks import Conv, ConvBN


class Up(nn.Layer):
    """Narrow and enlarge a coarse map, set the encoder's map beside it, and convolve."""

    def __init__(self, coarse: int, skip: int, width: int, depth: int) -> None:
        super().__init__()
        self.narrow = ConvBN(coarse, width, 1)
        self.mix = nn.Sequential(ConvBN(width + skip, width), *(ConvBN(width, width) for _ in range(depth - 1)))

    def forward(self, coarse: Tensor, skip: Tensor) -> Tensor:
        return self.mix(paddle.concat([ops.upsample(self.narrow(coarse), 2), skip], axis=1))


class Expanding(nn.Layer):
    """The decoder: one level for each of `widths`, which go from fine to coarse as the encoder's `channels` do."""

    def __init__(self, channels: Sequence[int], widths: Sequence[int], depth: int) -> None:
        super().__init__()
        levels = zip((channels[-1], *widths[::-1]), channels[-2::-1], widths[::-1], strict=False)
        self.ups = nn.LayerList(Up(coarse, skip, width, depth) for coarse, skip, width in levels)

    def forward(self, features: list[Tensor]) -> Tensor:
        x = features[-1]
        for level, up in enumerate(self.ups):
            x = up(x, features[-2 - level])
        return x


class ClassicUNet(nn.Layer):
    """Two convolutions at every level, down and up. They are padded and normalised, unlike the paper's."""

    stride = 1

    def __init__(self, inputs: int, widths: Sequence[int]) -> None:
        super().__init__()
        pairs = zip((inputs, *widths), widths, strict=False)
        self.downs = nn.LayerList(nn.Sequential(ConvBN(before, width), ConvBN(width, width)) for before, width in pairs)
        self.expanding, self.width = Expanding(widths, widths[:-1], depth=2), widths[0]

    def forward(self, x: Tensor) -> Tensor:
        features = []
        for level, down in enumerate(self.downs):
            x = down(ops.max_pool(x, 2, 2) if level else x)
            features.append(x)
        return self.expanding(features)


class BackboneUNet(nn.Layer):
    """A U-Net whose encoder is one of the suite's backbones."""

    def __init__(self, inputs: int, backbone: str, widths: Sequence[int]) -> None:
        super().__init__()
        self.backbone = build_backbone(backbone, inputs)
        self.expanding = Expanding(self.backbone.channels, widths, depth=1)
        self.width, self.stride = widths[0], 32 >> len(widths)

    def forward(self, x: Tensor) -> Tensor:
        return self.expanding(self.backbone(x))


class Ternaus(nn.Layer):
    """TernausNet (Iglovikov and Shvets, 2018): VGG-11, and a decoder of transposed convolutions."""

    stride, width = 1, 32

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.backbone = Vgg11(inputs)
        sizes = (512, 512, 256), (768, 512, 256), (768, 512, 128), (384, 256, 64), (192, 128, 32)
        self.ups = nn.LayerList(
            nn.Sequential(Conv(first, middle, 3), nn.ReLU(), nn.Conv2DTranspose(middle, last, 3, 2, 1, 1), nn.ReLU())
            for first, middle, last in sizes
        )
        self.last = Conv(96, self.width, 3)

    def forward(self, x: Tensor) -> Tensor:
        skips, pooled = self.backbone.stages(x)
        x = pooled[-1]
        for level, up in enumerate(self.ups):
            x = paddle.concat([up(x), skips[-1 - level]], axis=1)
        return F.relu(self.last(x))

"""PANet: a backbone, feature pyramid enhancement modules (FPEM), feature fusion (FFM) and a head."""

from collections.abc import Sequence

import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

from ppsuite.nn import ops
from ppsuite.nn.backbones import build_backbone
from ppsuite.nn.blocks import Conv, ConvBN
from ppsuite.nn.network import Network
from ppsuite.nn.pyramid import Pyramid
from ppsuite.runtime.spec import ModelSpec
from ppsuite.tasks.textdet import settings

SIMILARITY_CHANNELS = 4
_START_LOGIT = -2.0  # most pixels are not text


class Join(nn.Layer):
    """Enlarge a coarse map, add a fine one, and apply a separable convolution."""

    def __init__(self, width: int, stride: int) -> None:
        super().__init__()
        self.depthwise = Conv(width, width, 3, stride, groups=width)
        self.pointwise = ConvBN(width, width, 1)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        return self.pointwise(self.depthwise(ops.upsample(coarse, 2, "bilinear") + fine))


class Fpem(nn.Layer):
    """One pass from the coarsest of four levels to the finest, and one back."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.joins = nn.LayerList(Join(width, stride) for stride in (1, 1, 1, 2, 2, 2))

    def forward(self, levels: list[Tensor]) -> list[Tensor]:
        f1, f2, f3, f4 = levels
        f3 = self.joins[0](f4, f3)
        f2 = self.joins[1](f3, f2)
        f1 = self.joins[2](f2, f1)
        f2 = self.joins[3](f2, f1)
        f3 = self.joins[4](f3, f2)
        return [f1, f2, f3, self.joins[5](f4, f3)]


class FpemNeck(nn.Layer):
    """A chain of FPEMs, whose outputs are summed by level, joined at stride 4 and mixed."""

    def __init__(self, channels: Sequence[int], width: int, count: int) -> None:
        super().__init__()
        self.reduce = nn.LayerList(ConvBN(inputs, width, 1) for inputs in channels)
        self.fpems = nn.LayerList(Fpem(width) for _ in range(count))
        self.mix = ConvBN(4 * width, width)

    def forward(self, features: list[Tensor]) -> Tensor:
        levels = self.fpems[0]([self.reduce[i](features[i]) for i in range(4)])
        sums = levels
        for fpem in self.fpems[1:]:
            levels = fpem(levels)
            sums = [sums[i] + levels[i] for i in range(4)]
        enlarged = [ops.upsample(sums[i], 2**i, "bilinear") for i in (1, 2, 3)]
        return self.mix(paddle.concat([sums[0], *enlarged], axis=1))


class Pan(Network):
    """Gives text and kernel logits and the similarity vectors, at stride 4."""

    def __init__(self, shape: settings.Network) -> None:
        super().__init__()
        self.backbone = build_backbone(shape.backbone)
        channels = self.backbone.channels[1:]
        self.neck = FpemNeck(channels, shape.width, shape.fpems) if shape.neck == "fpem" else Pyramid(channels)
        self.head = Conv(shape.width if shape.neck == "fpem" else channels[0], 2 + SIMILARITY_CHANNELS)
        self.head.weight.set_value(0.3 * self.head.weight.detach())
        self.head.bias.set_value(paddle.to_tensor([_START_LOGIT] * 2 + [0.0] * SIMILARITY_CHANNELS))

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.neck(self.backbone(x)[1:]))

    def infer(self, x: Tensor) -> list[Tensor]:
        logits, similarity = paddle.split(self(x), [2, SIMILARITY_CHANNELS], axis=1)
        return [F.sigmoid(logits), similarity]


def build(spec: ModelSpec) -> Pan:
    return Pan(settings.Network.model_validate(spec.network))

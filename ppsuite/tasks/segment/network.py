"""A segmenter: a U-Net with a head, or a network of PaddleSeg's."""

from collections.abc import Mapping, Sequence

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

from ppsuite.errors import UserError
from ppsuite.nn import ops
from ppsuite.nn.blocks import Conv
from ppsuite.nn.network import Network
from ppsuite.runtime.spec import ModelSpec
from ppsuite.tasks.segment import settings
from ppsuite.tasks.segment.layout import Layout
from ppsuite.tasks.segment.unets import BackboneUNet, ClassicUNet, Ternaus

_LARGEST_INPUT = 12.0  # a hot pixel would otherwise swamp all that is near it
_FEW_PLANES = 4  # with more, a loss at full resolution costs more than the network
_START_LOGIT = -1.5  # most pixels are background


class Segmenter(Network):
    """`forward` gives a logit for each plane of the layout, at `stride`."""

    stride = 1

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.layout = layout

    def logits(self, x: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, x: Tensor) -> Tensor:
        return self.logits(paddle.clip(x, -_LARGEST_INPUT, _LARGEST_INPUT))

    def infer(self, x: Tensor) -> list[Tensor]:
        logits, layout = self(x), self.layout
        if self.stride > 1:
            logits = ops.upsample(logits, self.stride, "bilinear")
        if not layout.is_softmax:
            return [F.sigmoid(logits)]
        if not layout.has_kernel:
            return [F.softmax(logits, axis=1)]
        classes, kernel = paddle.split(logits, [layout.class_planes, 1], axis=1)
        return [paddle.concat([F.softmax(classes, axis=1), F.sigmoid(kernel)], axis=1)]


class UNet(Segmenter):
    """With few classes, a feature at stride 2 gives each of its four pixels their own logits, for sharp edges."""

    def __init__(self, layout: Layout, body: nn.Layer) -> None:
        super().__init__(layout)
        self.body = body
        self.cells = 4 if body.stride == 2 and len(layout.names) <= _FEW_PLANES else 1
        self.stride = 1 if self.cells > 1 else body.stride
        self.head = Conv(body.width, len(layout.names) * self.cells)
        self.head.weight.set_value(0.3 * self.head.weight.numpy()[:: self.cells].repeat(self.cells, axis=0))
        self.head.bias.set_value(np.full(self.head.bias.shape, _START_LOGIT, np.float32))

    @property
    def backbone(self) -> nn.Layer:
        if not hasattr(self.body, "backbone"):
            raise UserError("The classic U-Net has no pretrained encoder. Set network.backbone, or pretrained=null.")
        return self.body.backbone

    def logits(self, x: Tensor) -> Tensor:
        logits = self.head(self.body(x))
        return F.pixel_shuffle(logits, 2) if self.cells > 1 else logits

    def class_rows(self) -> Mapping[str, tuple[int, Sequence[str]]]:
        rows = [name + "'" * cell for name in self.layout.names for cell in range(self.cells)]
        return {"head.weight": (0, rows), "head.bias": (0, rows)}


def build(spec: ModelSpec) -> Segmenter:
    shape, layout, inputs = settings.Network.model_validate(spec.network), Layout.of(spec), spec.scaling.channels
    if shape.name == "paddleseg":
        from ppsuite.tasks.segment.borrowed import Borrowed

        return Borrowed(layout, shape, inputs)
    if shape.name == "ternausnet":
        return UNet(layout, Ternaus(inputs))
    if shape.backbone is None:
        return UNet(layout, ClassicUNet(inputs, shape.widths))
    return UNet(layout, BackboneUNet(inputs, shape.backbone, shape.widths))

"""A backbone and a neck under a decoupled anchor-free head for boxes, a head for a semantic map, or both."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

from ppsuite.nn import ops
from ppsuite.nn.backbones import build_backbone
from ppsuite.nn.backbones.csp import CrossStage, silu_conv
from ppsuite.nn.blocks import Conv, ConvBN
from ppsuite.nn.network import Network
from ppsuite.nn.pyramid import Pyramid
from ppsuite.runtime.spec import ModelSpec
from ppsuite.tasks.detect import settings
from ppsuite.tasks.detect.assignment import STRIDES

# Objects to a pixel that an untrained head expects. With far more, it first learns only to say no, and then cannot
# raise a rare class above where it began.
_START_DENSITY = 2e-5
_START_CELLS = 4  # the side of an untrained box
_MOST_GROWTH = 6.0  # of a side's logarithm, which keeps it finite


class Features(NamedTuple):
    """What a neck gives to each head."""

    levels: list[Tensor]  #: at strides 8, 16 and 32
    for_masks: list[Tensor]


class PanNeck(nn.Layer):
    """YOLOv5's neck: from the coarsest level to the finest and back, joining by concatenation."""

    def __init__(self, channels: Sequence[int], shape: settings.Network) -> None:
        super().__init__()
        (*_, c8, c16, c32), width, depth = channels, shape.width, shape.depth
        self.channels = (width, 2 * width, 4 * width)
        self.mask_channels = width + c8
        self.narrow32, self.up16 = silu_conv(c32, 2 * width), CrossStage(2 * width + c16, 2 * width, depth)
        self.narrow16, self.up8 = silu_conv(2 * width, width), CrossStage(width + c8, width, depth)
        self.halve8, self.down16 = silu_conv(width, width, 3, 2), CrossStage(2 * width, 2 * width, depth)
        self.halve16, self.down32 = silu_conv(2 * width, 2 * width, 3, 2), CrossStage(4 * width, 4 * width, depth)

    def forward(self, features: list[Tensor], boxes: bool) -> Features:
        side32 = self.narrow32(features[4])
        side16 = self.narrow16(self.up16(paddle.concat([ops.upsample(side32, 2), features[3]], axis=1)))
        joined = paddle.concat([ops.upsample(side16, 2), features[2]], axis=1)
        if not boxes:
            return Features([], [joined])
        out8 = self.up8(joined)
        out16 = self.down16(paddle.concat([self.halve8(out8), side16], axis=1))
        out32 = self.down32(paddle.concat([self.halve16(out16), side32], axis=1))
        return Features([out8, out16, out32], [joined])


class PyramidNeck(nn.Layer):
    """One pass from the coarsest level to the finest, joining by addition."""

    def __init__(self, channels: Sequence[int]) -> None:
        super().__init__()
        self.channels = tuple(channels[2:])
        self.pyramid = Pyramid(self.channels)

    def forward(self, features: list[Tensor], boxes: bool) -> Features:
        outputs = self.pyramid.levels(features[2:])
        return Features(outputs, [features[1], outputs[0]])


class BoxHead(nn.Layer):
    """One level's towers. Each cell gives class logits and one box: an offset from its centre, and a log size."""

    def __init__(self, inputs: int, classes: int, stride: int, shape: settings.Network) -> None:
        super().__init__()
        width, self.stride, self.count = shape.head_width, stride, classes
        act: ops.Activation = "silu" if shape.neck == "pan" else "relu"
        self.stem = ConvBN(inputs, width, 1, act=act)
        self.class_tower = nn.Sequential(*(ConvBN(width, width, act=act) for _ in range(shape.head_depth)))
        self.box_tower = nn.Sequential(*(ConvBN(width, width, act=act) for _ in range(shape.head_depth)))
        self.classes, self.boxes = Conv(width, classes), Conv(width, 4)
        for layer in (self.classes, self.boxes):
            layer.weight.set_value(0.1 * layer.weight.detach())
        self.classes.bias.set_value(paddle.full([classes], math.log(_START_DENSITY * stride**2 / classes)))

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """N x 4 x cells boxes (xyxy, input pixels) and N x classes x cells logits."""
        x = self.stem(x)
        offset, growth = paddle.split(self.boxes(self.box_tower(x)).astype("float32"), 2, axis=1)
        ones = paddle.ones_like(offset[:, :1])  # a running sum numbers the cells of a map of any size, in any engine
        centre = paddle.concat([ones.cumsum(axis=3), ones.cumsum(axis=2)], axis=1) - 0.5 + offset
        reach = growth.clip(-_MOST_GROWTH, _MOST_GROWTH).exp() * (_START_CELLS / 2)
        boxes = paddle.concat([centre - reach, centre + reach], axis=1) * float(self.stride)
        logits = self.classes(self.class_tower(x)).astype("float32")
        return boxes.reshape([0, 4, -1]), logits.reshape([0, self.count, -1])


class FullMaskHead(nn.Layer):
    """yolov5ds's head: from the neck's concatenation at stride 8 to full resolution."""

    stride = 1

    def __init__(self, inputs: int, classes: int, shape: settings.Network) -> None:
        super().__init__()
        width, half, quarter = shape.width, shape.width // 2, shape.width // 4
        self.at8 = silu_conv(inputs, width, 3)
        self.at4 = nn.Sequential(CrossStage(width, width, shape.depth), silu_conv(width, half, 3))
        self.at2 = nn.Sequential(silu_conv(half, quarter, 3), CrossStage(quarter, quarter, shape.depth))
        self.classes = Conv(quarter, classes, 3)

    def forward(self, features: list[Tensor]) -> Tensor:
        x = self.at4(ops.upsample(self.at8(features[0]), 2))
        return self.classes(ops.upsample(self.at2(ops.upsample(x, 2)), 2))


class LightMaskHead(nn.Layer):
    """One more convolution at stride 8, and one more step of the pyramid."""

    stride = 4

    def __init__(self, channels: Sequence[int], classes: int) -> None:
        super().__init__()
        self.at8 = ConvBN(channels[1], channels[1])
        self.pyramid = Pyramid(channels)
        self.classes = Conv(channels[0], classes)

    def forward(self, features: list[Tensor]) -> Tensor:
        return self.classes(self.pyramid([features[0], self.at8(features[1])]))


class Yolo(Network):
    """It has a box head if `spec` names classes, and a mask head if it names semantic classes."""

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__()
        shape = settings.Network.model_validate(spec.network)
        self.names, self.mask_names = spec.classes, spec.semantic_classes
        self.backbone = build_backbone(shape.backbone)
        channels = self.backbone.channels
        self.neck = PanNeck(channels, shape) if shape.neck == "pan" else PyramidNeck(channels)
        self.box_heads = nn.LayerList(
            BoxHead(width, len(self.names), stride, shape)
            for width, stride in zip(self.neck.channels, STRIDES, strict=True)
            if self.names
        )
        if self.mask_names and shape.neck == "pan":
            self.mask_head = FullMaskHead(self.neck.mask_channels, len(self.mask_names), shape)
        elif self.mask_names:
            self.mask_head = LightMaskHead(channels[1:3], len(self.mask_names))

    def forward(self, x: Tensor, boxes: bool = True, masks: bool = True) -> list[Tensor]:
        """Of the heads that it has and that are wanted: N x cells x 4 boxes, N x cells x classes logits, mask logits.

        Cells run row by row, the finest level first.
        """
        boxes = boxes and len(self.names) > 0
        features, outputs = self.neck(self.backbone(x), boxes), []
        if boxes:
            found = [self.box_heads[level](features.levels[level]) for level in range(len(STRIDES))]
            outputs = [paddle.concat([pair[i] for pair in found], axis=2).transpose([0, 2, 1]) for i in range(2)]
        if masks and len(self.mask_names) > 0:
            outputs.append(self.mask_head(features.for_masks).astype("float32"))
        return outputs

    def infer(self, x: Tensor) -> list[Tensor]:
        outputs = self(x)
        if len(self.names) > 0:
            outputs[1] = F.sigmoid(outputs[1])
        if len(self.mask_names) > 0:
            outputs[-1] = F.softmax(outputs[-1], axis=1)
        return outputs

    def class_rows(self) -> Mapping[str, tuple[int, Sequence[str]]]:
        layers = {f"box_heads.{level}.classes": self.names for level in range(len(self.box_heads))}
        if self.mask_names:
            layers["mask_head.classes"] = self.mask_names
        return {f"{layer}.{part}": (0, names) for layer, names in layers.items() for part in ("weight", "bias")}


def build(spec: ModelSpec) -> Yolo:
    return Yolo(spec)

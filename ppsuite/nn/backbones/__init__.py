"""Encoders. Each gives five feature maps, at strides 2, 4, 8, 16 and 32."""

from collections.abc import Callable
from functools import partial

from ppsuite.errors import unknown
from ppsuite.nn.backbones.base import Backbone
from ppsuite.nn.backbones.plain import Plain
from ppsuite.nn.backbones.resnet import Basic, Bottleneck, ResNet

BACKBONES: dict[str, Callable[[int], Backbone]] = {
    "lite": partial(Plain, (16, 32, 64, 96, 128), (1, 1, 2, 1)),
    "resnet18": partial(ResNet, Basic, (2, 2, 2, 2)),
    "resnet34": partial(ResNet, Basic, (3, 4, 6, 3)),
    "resnet50": partial(ResNet, Bottleneck, (3, 4, 6, 3)),
}


def build_backbone(name: str, inputs: int = 3) -> Backbone:
    """A backbone with fresh weights, for pictures of `inputs` channels."""
    if name not in BACKBONES:
        raise unknown("backbone", name, BACKBONES)
    return BACKBONES[name](inputs)

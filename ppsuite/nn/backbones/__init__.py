"""Encoders. Each gives five feature maps, at strides 2, 4, 8, 16 and 32."""

from collections.abc import Callable
from functools import partial

from ppsuite.errors import unknown
from ppsuite.nn.backbones.base import Backbone
from ppsuite.nn.backbones.csp import CspDarknet
from ppsuite.nn.backbones.mobilenet import MobileNetV3Small
from ppsuite.nn.backbones.plain import Plain
from ppsuite.nn.backbones.resnet import Basic, Bottleneck, ResNet
from ppsuite.nn.backbones.vgg import Vgg11

BACKBONES: dict[str, Callable[[int], Backbone]] = {
    "lite": partial(Plain, (16, 32, 64, 96, 128), (1, 1, 2, 1)),
    "cspdarknet_n": partial(CspDarknet, 16, 1),
    "cspdarknet_s": partial(CspDarknet, 32, 1),
    "cspdarknet_m": partial(CspDarknet, 48, 2),
    "cspdarknet_l": partial(CspDarknet, 64, 3),
    "cspdarknet_x": partial(CspDarknet, 80, 4),
    "lite_fine": partial(Plain, (32, 48, 64, 96, 128), (1, 1, 1, 1)),  # for objects of a few pixels
    "mobilenetv3_small": MobileNetV3Small,
    "resnet18": partial(ResNet, Basic, (2, 2, 2, 2)),
    "resnet34": partial(ResNet, Basic, (3, 4, 6, 3)),
    "resnet50": partial(ResNet, Bottleneck, (3, 4, 6, 3)),
    "vgg11": Vgg11,
}


def build_backbone(name: str, inputs: int = 3) -> Backbone:
    """A backbone with fresh weights, for pictures of `inputs` channels."""
    if name not in BACKBONES:
        raise unknown("backbone", name, BACKBONES)
    return BACKBONES[name](inputs)

"""VGG-11 without batch normalisation, with the weight names of the published ImageNet model."""

import paddle.nn.functional as F
from paddle import Tensor, nn

from ppsuite.nn import ops
from ppsuite.nn.backbones.base import Backbone
from ppsuite.nn.blocks import Conv

_STAGES = ((0,), (3,), (6, 8), (11, 13), (16, 18))  # the convolutions' places among the published layers


class Vgg11(Backbone):
    channels = (64, 128, 256, 512, 512)

    def __init__(self, inputs: int = 3) -> None:
        super().__init__()
        self.features = nn.LayerDict()
        for places, width in zip(_STAGES, self.channels, strict=True):
            for place in places:
                self.features[str(place)], inputs = Conv(inputs, width, 3), width

    def stages(self, x: Tensor) -> tuple[list[Tensor], list[Tensor]]:
        """Each stage's map before its pooling, and after."""
        before, after = [], []
        for places in _STAGES:
            for place in places:
                x = F.relu(self.features[str(place)](x))
            before.append(x)
            x = ops.max_pool(x, 2, 2)
            after.append(x)
        return before, after

    def forward(self, x: Tensor) -> list[Tensor]:
        return self.stages(x)[1]

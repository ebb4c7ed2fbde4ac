"""A light top-down decoder."""

from collections.abc import Sequence
from itertools import pairwise

from paddle import Tensor, nn

from ppsuite.nn import ops
from ppsuite.nn.blocks import ConvBN


class Pyramid(nn.Layer):
    """From the coarsest map to the finest: narrow, enlarge, add, and smooth. The result is as wide as the finest."""

    def __init__(self, channels: Sequence[int]) -> None:
        super().__init__()
        self.narrow = nn.LayerList(ConvBN(coarse, fine, 1, act=None) for fine, coarse in pairwise(channels))
        self.smooth = nn.LayerList(ConvBN(fine, fine) for fine in channels[:-1])

    def forward(self, features: list[Tensor]) -> Tensor:
        x = features[-1]
        for level in range(len(features) - 2, -1, -1):
            x = self.smooth[level](features[level] + ops.upsample(self.narrow[level](x), 2))
        return x

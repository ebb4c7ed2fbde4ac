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
        return self.levels(features)[0]

    def levels(self, features: list[Tensor]) -> list[Tensor]:
        """The map at every level, the finest first."""
        maps = [features[-1]]
        for level in range(len(features) - 2, -1, -1):
            maps = [self.smooth[level](features[level] + ops.upsample(self.narrow[level](maps[0]), 2)), *maps]
        return maps

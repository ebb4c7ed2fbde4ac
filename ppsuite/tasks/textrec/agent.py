"""Learn to Augment's joint learning: an agent that finds the warps which the recogniser reads worst."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
import paddle
import paddle.nn.functional as F
from numpy.typing import NDArray
from paddle import Tensor, nn

from ppsuite.augment.warps import move_edges
from ppsuite.nn.blocks import Conv, ConvBN
from ppsuite.tasks.textrec.settings import Augment
from ppsuite.tasks.textrec.targets import PAPER_SIZE, distances
from ppsuite.training.batches import Batch

#: From a batch to the edit distance between each row's label and what the recogniser reads there.
Judge = Callable[[Batch], NDArray[np.int64]]


class Agent(nn.Layer):
    """From grey crops of 32 x 100, logits of N x 2 edges x points x 2 axes x 2 directions (back, forward)."""

    def __init__(self, channels: Sequence[int], patches: int) -> None:
        super().__init__()
        a, b, c, d, e, f = channels
        relu, pool = nn.ReLU(), nn.AvgPool2D(2)
        self.features = nn.Sequential(
            *(Conv(1, a, 3), relu, pool),
            *(Conv(a, b, 3), relu, pool),
            *(ConvBN(b, c), Conv(c, d, 3), relu, pool),
            *(ConvBN(d, e), ConvBN(e, f), pool),
        )
        self.points = patches + 1
        # It starts with no preference, as random warping does.
        self.directions = nn.Linear(f * 2 * 6, 8 * self.points, weight_attr=nn.initializer.Constant(0))

    def forward(self, x: Tensor) -> Tensor:
        return self.directions(self.features(x).flatten(1)).reshape([-1, 2, self.points, 2, 2])


def harden(
    agent: Agent, batch: Batch, augment: Augment, judge: Judge, rng: np.random.Generator
) -> tuple[Batch, Tensor]:
    """The batch with each crop in the harder of two warps, and the agent's loss.

    The two differ in one point, which is reversed. The agent is taught the directions of the harder one.
    """
    log_odds = F.log_softmax(agent(paddle.to_tensor(agent_view(batch))).astype("float32"))
    count, height = len(batch["images"]), batch["images"].shape[2]
    sampled = rng.random(log_odds.shape[:-1]) < np.exp(log_odds.numpy()[..., 1])
    altered = sampled.copy()
    altered[np.arange(count), rng.integers(2, size=count), rng.integers(agent.points, size=count)] ^= True

    # Both warps share their distances, so that only the reversed point tells them apart.
    lengths = np.stack([distances(augment, width, height, rng) for width in batch["widths"]])
    first, second = (_warped(batch, np.where(forward, lengths, -lengths)) for forward in (sampled, altered))
    take_altered = (judge(first) <= judge(second))[:, None, None, None]

    wanted = np.where(take_altered, altered, sampled)
    moved = lengths.max(axis=(1, 2, 3), keepdims=True)[..., None] > 0
    weights = np.stack([~wanted, wanted], axis=-1) * moved / wanted.size
    harder = {**batch, "images": np.where(take_altered, second["images"], first["images"])}
    return harder, -(log_odds * paddle.to_tensor(weights.astype(np.float32))).sum()


def agent_view(batch: Batch) -> NDArray[np.float32]:
    """The crops without their padding, grey and of one size."""
    crops = (planes[..., :width].mean(axis=0) for planes, width in zip(batch["images"], batch["widths"], strict=True))
    return np.stack([cv2.resize(crop, PAPER_SIZE) for crop in crops])[:, None]


def _warped(batch: Batch, moves: NDArray[np.float64]) -> Batch:
    images = np.zeros_like(batch["images"])
    for row, width in enumerate(batch["widths"]):
        crop = batch["images"][row, ..., :width].transpose(1, 2, 0)
        images[row, ..., :width] = move_edges(crop, moves[row]).transpose(2, 0, 1)
    return {**batch, "images": images}

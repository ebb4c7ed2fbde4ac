"""What text detection hands to the trainer."""

from collections.abc import Sequence

import numpy as np
import paddle
from numpy.typing import NDArray
from paddle import Tensor

from ppsuite.drawing import tint
from ppsuite.errors import UserError
from ppsuite.images import to_rgb8
from ppsuite.nn import ops
from ppsuite.records import Dataset, Sample
from ppsuite.runtime.spec import ModelSpec
from ppsuite.tasks.textdet.decode import STRIDE, describe
from ppsuite.tasks.textdet.loss import pan_losses
from ppsuite.tasks.textdet.network import build
from ppsuite.tasks.textdet.settings import Recipe
from ppsuite.tasks.textdet.targets import Crops
from ppsuite.training import job
from ppsuite.training.batches import Batch
from ppsuite.training.data import read_source

_CHOICES: dict[str, Sequence[float | None]] = {
    "threshold": [round(0.5 + 0.02 * i, 2) for i in range(24)],
    "kernel_threshold": [0.3, 0.4, 0.5, 0.6, 0.7],
    "text_threshold": [0.3, 0.4, 0.5, 0.6],
    "max_distance": [None, 6.0, 3.0, 2.0, 1.5],
    "min_area": [16, 64, 128, 192],
}
_TINTS = {"text": (0, 255, 0), "kernel": (255, 0, 0)}


class Job(job.Job):
    def __init__(self, recipe: Recipe, data: Dataset, init: ModelSpec | None) -> None:
        real = [_outlined(data, recipe.data.path)]
        real += [_outlined(read_source(source, "text"), source.path) for source in recipe.sources]
        self.loss = recipe.loss
        self.spec = describe(recipe)
        self.network = build(self.spec)
        self.streams = {"crops": Crops(real, recipe, self.spec.scaling)}
        # Photographs would vote for dropping small regions, which on a page are the short words.
        fixed = {"min_area"} if recipe.decoder.choose_scale else set()
        self.calibration = {key: _CHOICES[key] for key in _CHOICES if recipe.calibrate and key not in fixed}

    def losses(self, stream: str, batch: Batch, rng: np.random.Generator) -> dict[str, Tensor]:
        maps = self.network(paddle.to_tensor(batch["images"])).astype("float32")
        if self.loss.stride != STRIDE:
            maps = ops.upsample(maps, STRIDE // self.loss.stride, "bilinear")
        return pan_losses(maps, batch, self.loss)

    def pictures(self, stream: str, batch: Batch) -> list[NDArray[np.uint8]]:
        """Text is green, kernels are red and what is ignored is blue."""
        pictures, block = [], np.ones((self.loss.stride,) * 2)
        for number, planes in enumerate(batch["images"]):
            picture = to_rgb8(planes.transpose(1, 2, 0))
            for key, colour in _TINTS.items():
                tint(picture, np.kron(batch[key][number], block), colour)
            tint(picture, np.kron(1 - batch["counted"][number], block), (0, 0, 255))
            pictures.append(picture)
        return pictures


def _outlined(data: Dataset, name: object) -> list[Sample]:
    samples = [sample for sample in data.samples if sample.instances is not None]
    if not any(sample.instances and not sample.instances.ignore.all() for sample in samples):
        raise UserError(f"{name} has no outlined text to learn from.")
    return samples

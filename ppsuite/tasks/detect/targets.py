"""Augmented square examples, with their boxes or their masks."""

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ppsuite.augment.affine import Matrix, linear_map, placed
from ppsuite.augment.mosaic import Window, mosaic, quarters
from ppsuite.errors import UserError
from ppsuite.geometry.sizing import resize
from ppsuite.images import to_rgb8
from ppsuite.records import IGNORE_INDEX, Instances, Sample
from ppsuite.runtime.scaling import to_planes
from ppsuite.runtime.spec import ModelSpec
from ppsuite.tasks.detect.settings import Augment
from ppsuite.training.batches import Batch, SampleCache, Stream

_GRID, _MOST_SPOTS = 4, 64  # where a mask is searched for its classes, and the points kept of each


class Examples(Stream):
    """Batches of "images". Samples with a semantic map add "masks".

    Samples with instances add the batch's "boxes", and for each its picture ("owners"), "labels" and "ignore".
    """

    def __init__(self, samples: Sequence[Sample], spec: ModelSpec, augment: Augment, crop: int, cache_gb: float):
        self.spec, self.augment, self.crop = spec, augment, crop
        self.samples = SampleCache(samples, cache_gb, self._reduced)

    def __len__(self) -> int:
        return len(self.samples)

    def batch(self, indices: Sequence[int], rng: np.random.Generator, progress: float) -> Batch:
        side = 32 * max(round(self.crop * (1 + self.augment.multi_scale * rng.uniform(-1, 1)) / 32), 2)
        share = self.augment.mosaic if progress < 1 - self.augment.plain_end else 0
        examples = [self._example(index, side, rng.random() < share, rng) for index in indices]
        images = (self.augment.colour(example.pixels(), rng) for example in examples)
        batch: Batch = {"images": np.stack([to_planes(image, self.spec.scaling.levels(image)) for image in images])}
        if examples[0].semantic is not None:
            batch["masks"] = np.array([example.semantic for example in examples])
        if examples[0].instances is not None:
            groups = [example.instances or Instances.of() for example in examples]
            found = Instances.concat(groups)
            batch["boxes"], batch["ignore"] = found.boxes.astype(np.float32), found.ignore
            batch["labels"] = found.class_ids(self.spec.classes)
            batch["owners"] = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        return batch

    def _reduced(self, sample: Sample) -> Sample:
        """The sample at the largest size that is needed, which saves memory and keeps cuts free of aliasing."""
        own = np.array([sample.width, sample.height])
        to_model = self.spec.size.size / own.max()
        scale = min(to_model * max(self.augment.scale) * (1 + self.augment.multi_scale), 1.0)
        width, height = np.maximum((own * scale).round(), 1).astype(int).tolist()
        reduced = Sample(sample.name, None, width, height, image=resize(to_rgb8(sample.pixels()), (width, height)))
        if (found := sample.instances) is not None:
            boxes = found.boxes * np.tile((width, height) / own, 2)
            reduced.instances = Instances(boxes, found.labels, found.ignore)
        if (semantic := sample.semantic) is not None:
            if semantic.shape != (sample.height, sample.width):
                sizes = f"{semantic.shape[1]} x {semantic.shape[0]}, and the picture {sample.width} x {sample.height}"
                raise UserError(f"{sample.origin or sample.name}: the mask is {sizes}. Make them the same size.")
            reduced.semantic = cv2.resize(
                semantic.astype(np.uint8), (width, height), interpolation=cv2.INTER_NEAREST_EXACT
            )
        reduced.extras["spots"] = _spots(reduced)
        return reduced

    def _example(self, index: int, side: int, in_four: bool, rng: np.random.Generator) -> Sample:
        windows = quarters(side, rng) if in_four else [(0, 0, side, side)]
        indices = rng.permutation([index, *rng.integers(len(self), size=len(windows) - 1)])
        pieces = []
        for sample, window in zip((self.samples[int(i)] for i in indices), windows, strict=True):
            pieces.append((sample, self._view(sample, window, side / self.crop, rng), window))
        return mosaic(pieces, side, self.augment.min_visible)

    def _view(self, sample: Sample, window: Window, zoom: float, rng: np.random.Generator) -> Matrix:
        """A random map from a sample into a window."""
        augment, half = self.augment, np.array([window[2] - window[0], window[3] - window[1]]) / 2
        scale = zoom * self.spec.size.size / max(sample.width, sample.height)
        scale *= math.exp(rng.uniform(*np.log(sorted(augment.scale))))
        stretch = math.sqrt(1 + augment.aspect * rng.uniform(-1, 1))
        flip_x, flip_y = np.where(rng.random(2) < (augment.flip, augment.flip_vertical), -1, 1)
        linear = linear_map(flip_x * scale * stretch, flip_y * scale / stretch, augment.degrees * rng.uniform(-1, 1))
        return placed(linear, self._centre(sample, half / scale, rng), half)

    def _centre(self, sample: Sample, reach: NDArray[np.float64], rng: np.random.Generator) -> NDArray[np.float64]:
        """Where a cut that reaches so far each way is centred."""
        middle = np.array([sample.width, sample.height]) / 2
        play = np.abs(middle - reach) + 2 * self.augment.translate * np.minimum(reach, middle)
        spots = sample.extras["spots"]
        if spots and rng.random() < self.augment.on_object:
            points = spots[rng.integers(len(spots))]
            wanted = points[rng.integers(len(points))] + reach * rng.uniform(-0.8, 0.8, 2)
            return np.clip(wanted, middle - play, middle + play)
        return middle + play * rng.uniform(-1, 1, 2)


def _spots(sample: Sample) -> list[NDArray[Any]]:
    """For each class in a picture, some points that show it."""
    if sample.semantic is None:
        found = sample.instances or Instances.of()
        boxes, labels = found.boxes[~found.ignore], found.labels[~found.ignore]
        return [boxes[labels == label].reshape(-1, 2, 2).mean(axis=1) for label in dict.fromkeys(labels)]
    grid = sample.semantic[::_GRID, ::_GRID]
    groups = (np.argwhere(grid == index)[:, ::-1] for index in np.unique(grid) if index != IGNORE_INDEX)
    return [points[:: math.ceil(len(points) / _MOST_SPOTS)] * float(_GRID) for points in groups]

"""Augmented crops with PANet's targets."""

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
import pyclipper
from numpy.typing import NDArray

from ppsuite import synth
from ppsuite.augment.affine import linear_map, placed, warp, warp_instances
from ppsuite.geometry.sizing import resize
from ppsuite.images import to_rgb8
from ppsuite.records import Instances, Sample
from ppsuite.runtime.scaling import Scaling, to_planes
from ppsuite.tasks.textdet.settings import Recipe
from ppsuite.training.batches import Batch, Mixture, SampleCache, Stream

_MOST_SHRINK = 20  # pixels
_FINE = 16  # Clipper and OpenCV take whole numbers, so coordinates are given in sixteenths


def shrink(polygon: NDArray[np.float64], ratio: float) -> NDArray[np.float64]:
    """A word's kernel: its outline moved inwards. The outline itself, if nothing would be left."""
    contour = polygon.astype(np.float32)
    offset = min(cv2.contourArea(contour) * (1 - ratio**2) / (cv2.arcLength(contour, True) + 0.001), _MOST_SHRINK)
    clipper = pyclipper.PyclipperOffset(arc_tolerance=_FINE / 4)
    clipper.AddPath((polygon * _FINE).round().astype(np.int64).tolist(), pyclipper.JT_ROUND, pyclipper.ET_CLOSEDPOLYGON)
    pieces = clipper.Execute(-offset * _FINE)
    return np.array(max(pieces, key=pyclipper.Area)) / _FINE if pieces else polygon


def draw_targets(words: Instances, size: int, stride: int, ratio: float) -> Batch:
    """Maps at `stride`: how much of each pixel is "text", "kernel" and to be "counted", and the words' numbers."""
    numbers, kernel_numbers = np.zeros((2, size, size), np.uint16)
    counted = np.full((size, size), 1, np.uint16)
    for number, (polygon, ignored) in enumerate(zip(words.outlines(), words.ignore, strict=True), 1):
        if ignored:
            _fill(counted, polygon, 0)
        elif len(polygon) >= 3:
            _fill(numbers, polygon, number)
            _fill(kernel_numbers, shrink(polygon, ratio), number)

    def coverage(full: NDArray[Any]) -> NDArray[np.float32]:
        return cv2.resize((full > 0).astype(np.float32), (size // stride,) * 2, interpolation=cv2.INTER_AREA)

    centres = (slice(stride // 2, None, stride),) * 2
    return {
        "text": coverage(numbers),
        "kernel": coverage(kernel_numbers),
        "counted": coverage(counted),
        "numbers": (numbers[centres] * counted[centres]).astype(np.int32),
        "kernel_numbers": (kernel_numbers[centres] * counted[centres]).astype(np.int32),
    }


def _fill(canvas: NDArray[Any], polygon: NDArray[np.float64], value: int) -> None:
    points = (np.clip(polygon - 0.5, -1e5, 1e5) * _FINE).round().astype(np.int32)
    cv2.fillPoly(canvas, [points], value, shift=int(math.log2(_FINE)))


class Crops(Stream):
    """Square crops of the pictures of `--data`, of the recipe's `sources`, and of its synthetic ones."""

    def __init__(self, real: Sequence[Sequence[Sample]], recipe: Recipe, scaling: Scaling) -> None:
        self.recipe, self.scaling = recipe, scaling
        first, *others = (SampleCache(samples, recipe.data.cache_gb / len(real), self._reduced) for samples in real)
        labelled = zip(others, (source.weight for source in recipe.sources), strict=True)
        rendered = ((synth.generator(source), source.weight) for source in recipe.synth)
        self.samples = Mixture(first, [*labelled, *rendered])

    def __len__(self) -> int:
        return len(self.samples)

    def batch(self, indices: Sequence[int], rng: np.random.Generator, progress: float) -> Batch:
        examples = [self._example(self.samples.draw(index, rng)[0], rng) for index in indices]
        return {key: np.stack([example[key] for example in examples]) for key in examples[0]}

    def _model_scale(self, sample: Sample) -> float:
        return 1 / math.sqrt(math.prod(self.recipe.size.frame(sample.width, sample.height).scale))

    def _reduced(self, sample: Sample) -> Sample:
        """The sample at the largest size that a crop needs, which saves memory and keeps crops free of aliasing."""
        scale = min(self._model_scale(sample) * max(self.recipe.augment.scale), 1.0)
        size = max(round(sample.width * scale), 1), max(round(sample.height * scale), 1)
        matrix = placed(linear_map(size[0] / sample.width, size[1] / sample.height), (0, 0), (0, 0))
        words = warp_instances(sample.instances or Instances.of(), matrix, size)
        extras = {"scale": self._model_scale(sample) / scale}
        image = resize(to_rgb8(sample.pixels()), size)
        return Sample(sample.name, None, *size, instances=words, image=image, extras=extras)

    def _example(self, sample: Sample, rng: np.random.Generator) -> Batch:
        augment, loss = self.recipe.augment, self.recipe.loss
        scale = sample.extras.get("scale", 1) * math.exp(rng.uniform(*np.log(sorted(augment.scale))))
        aspect, flip = 1 + augment.aspect * rng.uniform(-1, 1), -1 if rng.random() < augment.flip else 1
        linear = linear_map(flip * scale * aspect, scale, augment.degrees * rng.uniform(-1, 1))
        centre = self._centre(sample, augment.crop / scale / 2, rng)
        crop = warp(sample, placed(linear, centre, [augment.crop / 2] * 2), (augment.crop,) * 2)
        image = augment.colour(crop.pixels(), rng)
        targets = draw_targets(crop.instances or Instances.of(), augment.crop, loss.stride, loss.shrink)
        return {"images": to_planes(image, self.scaling.levels(image)), **targets}

    def _centre(self, sample: Sample, reach: float, rng: np.random.Generator) -> NDArray[np.float64]:
        """Where a crop that reaches so far each way is centred: inside the picture, and often near a word."""
        size = np.array([sample.width, sample.height])
        words = sample.instances or Instances.of()
        boxes = words.boxes[~words.ignore]
        centre = rng.uniform(0, size)
        if len(boxes) and rng.random() < self.recipe.augment.on_text:
            centre = boxes[rng.integers(len(boxes))].reshape(2, 2).mean(axis=0) + reach * rng.uniform(-0.7, 0.7, 2)
        return np.clip(centre, np.minimum(reach, size / 2), np.maximum(size - reach, size / 2))

"""Batches of augmented crops, in groups of like widths."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ppsuite.augment.warps import move_edges
from ppsuite.geometry.pages import mirrored
from ppsuite.geometry.sizing import resize
from ppsuite.runtime.scaling import to_planes
from ppsuite.runtime.spec import ModelSpec
from ppsuite.tasks.textrec.alphabet import ctc_steps
from ppsuite.tasks.textrec.settings import STRIDE, Augment
from ppsuite.tasks.textrec.sources import Words, fitted
from ppsuite.training.batches import Batch, Mixture, Renderer, Stream

PAPER_SIZE = (100, 32)  #: the crop that the warp's radius is given for
_GROUP_COST = 18  # one more pass through the network costs as much as so many square crops
_MOST_SQUEEZE = 0.8  # of a group's widest crop, so that the others need less padding


class Crop(NamedTuple):
    """One row of a batch. A turned crop has two, one each way up, with the same `example`."""

    image: NDArray[np.uint8]
    label: list[int]
    example: int
    width: int  #: to be stretched to


def distances(augment: Augment, width: int, height: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """How far each edge point of a crop moves along x and y. Narrow crops, which hold few letters, get less."""
    scale = min(width / PAPER_SIZE[0], height / PAPER_SIZE[1])
    reach = augment.radius * np.array([scale, height / PAPER_SIZE[1]]) * (rng.random() < augment.share)
    return rng.random((2, augment.patches + 1, 2)) * reach


def groups(batch: Batch) -> list[tuple[slice, int]]:
    """The rows and the padded width of each group."""
    ends = [0, *batch["group_ends"].tolist()]
    return [(slice(*rows), int(width)) for rows, width in zip(pairwise(ends), batch["group_widths"], strict=True)]


class Crops(Stream):
    """Word crops from a mixture of sources.

    A batch has "images", padded on the right; each one's own "widths"; "labels", padded with zeros, and their
    "lengths"; the "examples" that the rows show; and what `groups` reads.
    """

    def __init__(
        self, words: Words, others: Sequence[tuple[Words | Renderer, float]], spec: ModelSpec, augment: Augment
    ) -> None:
        self.words, self.spec, self.augment = Mixture(words, others), spec, augment
        self.numbers = {char: number for number, char in enumerate(spec.classes, 1)}

    def __len__(self) -> int:
        return len(self.words)

    def batch(self, indices: Sequence[int], rng: np.random.Generator, progress: float) -> Batch:
        crops = [crop for example, index in enumerate(indices) for crop in self._crops(example, index, rng)]
        crops.sort(key=lambda crop: crop.width)
        ends, padded = self._grouped(crops, rng)
        room = np.repeat(padded, np.diff(ends, prepend=0))
        widths = np.minimum([crop.width for crop in crops], room)
        height = self.spec.size.frame(1, 1).padded[1]
        images = np.zeros((len(crops), self.spec.scaling.channels, height, max(padded)), np.float32)
        labels = np.zeros((len(crops), max(len(crop.label) for crop in crops)), np.int32)
        for row, (crop, width) in enumerate(zip(crops, widths.tolist(), strict=True)):
            image = self._shaped(crop.image, width, rng)
            images[row, :, : len(image), :width] = to_planes(image, self.spec.scaling.levels(image))
            labels[row, : len(crop.label)] = crop.label
        return {
            "images": images,
            "widths": widths,
            "labels": labels,
            "lengths": np.count_nonzero(labels, axis=1),
            "examples": np.array([crop.example for crop in crops]),
            "group_ends": np.array(ends),
            "group_widths": np.array(padded),
        }

    def _crops(self, example: int, index: int, rng: np.random.Generator) -> list[Crop]:
        sample, real = self.words.draw(index, rng)
        if not real:
            sample = fitted(sample, self.spec.size, self.spec.scaling, may_turn=False)
        image = sample.pixels()
        if real and rng.random() < self.augment.damage:
            image = _damaged(image, rng)
        if rng.random() < self.augment.invert:
            image = ~image
        label = [self.numbers[char] for char in mirrored(sample.text or "")]
        width = round(image.shape[1] * (1 + self.augment.stretch) ** rng.uniform(-1, 1))
        crop = Crop(image, label, example, max(width, STRIDE * ctc_steps(label)))
        return [crop, crop._replace(image=image[::-1, ::-1].copy())] if sample.extras["turned"] else [crop]

    def _grouped(self, crops: Sequence[Crop], rng: np.random.Generator) -> tuple[list[int], list[int]]:
        """Where the groups end, and their widths. Padding varies, as it does in prediction."""
        height = self.spec.size.size
        ends = _cheapest_cuts([crop.width for crop in crops], _GROUP_COST * height)
        widths = []
        for start, end in pairwise([0, *ends]):
            group = crops[start:end]
            needed = STRIDE * max(ctc_steps(crop.label) for crop in group)
            width = max(_MOST_SQUEEZE * group[-1].width, group[len(group) // 2].width, needed, self.spec.size.min_width)
            width += 2 * height * rng.random() if rng.random() < 0.1 else 0
            widths.append(math.ceil(width / STRIDE) * STRIDE)
        return ends, widths

    def _shaped(self, image: NDArray[np.uint8], width: int, rng: np.random.Generator) -> NDArray[np.uint8]:
        size = width, len(image)
        image = resize(image, size)
        if self.augment.warp != "random":
            return image
        moves = distances(self.augment, *size, rng)
        return move_edges(image, moves * (2 * rng.integers(2, size=moves.shape) - 1)) if moves.any() else image


def _cheapest_cuts(widths: Sequence[int], pass_cost: int) -> list[int]:
    """The ends of the groups of ascending widths for which padded columns and passes cost the least."""
    costs, cuts = np.zeros(len(widths) + 1), [list[int]()]
    for end, width in enumerate(widths, 1):
        totals = costs[:end] + width * np.arange(end, 0, -1) + pass_cost
        start = int(totals.argmin())
        costs[end] = totals[start]
        cuts.append([*cuts[start], end])
    return cuts[-1]


def _damaged(image: NDArray[np.uint8], rng: np.random.Generator) -> NDArray[np.uint8]:
    """A crop with some of: fewer pixels, another tone curve, uneven light and noise."""
    height, width = image.shape[:2]
    values: NDArray[Any] = image.astype(np.float32)
    coarse, curved, shaded, noisy = rng.random(4) < 0.5
    if coarse:
        scale = rng.uniform(0.35, 0.8)
        small = cv2.resize(values, (math.ceil(width * scale), math.ceil(height * scale)), interpolation=cv2.INTER_AREA)
        values = resize(np.atleast_3d(small), (width, height))
    if curved:
        values = 255 * (values / 255) ** (2 ** rng.uniform(-1, 1))
    spread = float(values.std())
    if shaded:
        values += 0.5 * spread * resize(rng.standard_normal((2, 2 + width // height, 1), np.float32), (width, height))
    if noisy:
        values += rng.uniform(0, 0.3) * spread * rng.standard_normal(values.shape, np.float32)
    return values.clip(0, 255).astype(np.uint8)

"""Augmented crops with their class maps, kernels and weights."""

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ppsuite.augment.affine import Matrix, linear_map, placed, warp_array
from ppsuite.formats.objects.exporting import regions
from ppsuite.formats.semantic import size_of
from ppsuite.geometry.masks import Patch, paint
from ppsuite.geometry.sizing import resize
from ppsuite.records import IGNORE_INDEX, Dataset, Sample
from ppsuite.runtime.scaling import to_planes
from ppsuite.runtime.spec import ModelSpec
from ppsuite.tasks.segment.layout import Layout
from ppsuite.tasks.segment.lighting import relight
from ppsuite.tasks.segment.settings import Recipe
from ppsuite.tasks.segment.survey import conformed, semantic_of
from ppsuite.training.batches import Batch, SampleCache, Stream

_MOST_SHRINK = 8  # the network's input pixels
_SMALLEST_CROP = 64  # that small pictures bring it down to
_ANCHORS = 64  # places kept for each class of a picture
_MOST_RARITY = 16  # so that one odd picture does not take over
_FULL = np.uint8(255)


def kernels_and_contacts(
    patches: Sequence[Patch], size: tuple[int, int], shrink: float, scale: float = 1.0
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """The objects' inner parts, no two of which touch; and the pixels that are near two objects at once.

    `scale` is the network's input pixels to one of these.
    """
    numbers, kernels = paint(patches, *size), np.zeros(size[::-1], bool)
    for number, patch in enumerate(patches, 1):
        left, top, right, bottom = patch.box
        window = np.s_[max(top - 1, 0) : bottom + 1, max(left - 1, 0) : right + 1]  # the picture's edge is no border
        visible = numbers[window] == number
        if visible.any():
            depth = cv2.distanceTransform(visible.view(np.uint8), cv2.DIST_L2, 5).clip(max=max(size))
            deepest = float(depth.max())
            margin = min(max(shrink * deepest, 1 / min(scale, 1)), _MOST_SHRINK / scale)
            kernels[window] |= depth > margin if deepest > margin else depth >= deepest
    ids = (numbers % 65521).astype(np.uint16)
    reach = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * math.ceil(2 / scale) + 1,) * 2)
    highest, lowest = cv2.dilate(ids, reach), cv2.erode(ids - np.uint16(1), reach)  # background wraps to the top
    return kernels, (highest > 0) & (highest - np.uint16(1) != lowest)


class Crops(Stream):
    """Square crops no larger than the pictures, with targets at `stride`. A large picture gives more in an epoch.

    A prepared sample's `semantic` is a stack of 8-bit planes: what counts, the classes (one plane of indices, or a
    plane for each sigmoid), and for instances the kernels and contacts.
    """

    def __init__(self, data: Dataset, recipe: Recipe, spec: ModelSpec, stride: int) -> None:
        self.recipe, self.scaling, self.layout, self.stride = recipe, spec.scaling, Layout.of(spec), stride
        self.data_classes = data.semantic_classes
        self.augment = recipe.augment if self.layout.class_planes == 1 else recipe.augment.changed(restain=0, tissue=0)
        self.samples = SampleCache(data.samples, recipe.data.cache_gb, self._prepared)
        sizes = np.array([recipe.size.frame(*size_of(sample)).resized for sample in data.samples])
        self.crop = min(self.augment.crop, max(32 * math.ceil(sizes.max() / 32), _SMALLEST_CROP))
        turns = (np.sqrt(sizes.prod(axis=1)) / self.crop).round().clip(min=1)
        if self.augment.even_looks:
            looks = np.array([_look(self.samples[index].pixels()) for index in range(len(sizes))])
            totals = np.bincount(looks, turns)
            turns = (turns * np.minimum(totals.max() / totals[looks], _MOST_RARITY) ** self.augment.even_looks).round()
        self.owners = np.repeat(np.arange(len(sizes)), turns.astype(int))

    def __len__(self) -> int:
        return len(self.owners)

    def batch(self, indices: Sequence[int], rng: np.random.Generator, progress: float) -> Batch:
        examples = [self._example(self.samples[int(self.owners[index])], rng) for index in indices]
        return {key: np.stack([example[key] for example in examples]) for key in examples[0]}

    def _prepared(self, sample: Sample) -> Sample:
        """The sample at the largest size that a crop needs, with its targets and its whole picture's levels."""
        image = conformed(sample, self.scaling)
        levels = self.scaling.levels(image)
        image = image if image.strides[2] else image[..., :1]
        wanted = 1 / math.sqrt(math.prod(self.recipe.size.frame(sample.width, sample.height).scale))
        kept = min(wanted * max(self.augment.scale), 1.0)
        size = max(round(sample.width * kept), 1), max(round(sample.height * kept), 1)
        semantic = semantic_of(sample, self.layout, self.data_classes)
        planes = [resize(plane[..., None] * _FULL, size) for plane in self._masks(sample, semantic, wanted)]
        if self.layout.is_softmax:
            planes.insert(1, cv2.resize(semantic, size, interpolation=cv2.INTER_NEAREST_EXACT))
        extras = {"scale": wanted / kept, "levels": levels, "anchors": [kept * a for a in _anchors(semantic)]}
        image = np.ascontiguousarray(resize(image, size))
        return Sample(sample.name, None, *size, image=image, semantic=np.dstack(planes), extras=extras)

    def _masks(self, sample: Sample, semantic: NDArray[Any], scale: float) -> list[NDArray[np.bool_]]:
        if semantic.ndim == 3:
            own = sample.semantic
            counted = own != IGNORE_INDEX if own is not None and own.ndim == 2 else np.ones(semantic.shape[:2], bool)
            return [counted, *np.moveaxis(semantic, 2, 0)]
        masks = [semantic != IGNORE_INDEX, *[semantic == 1] * self.layout.is_binary]
        if self.layout.has_kernel:
            found, size = sample.instances, (sample.width, sample.height)
            found = regions(semantic, ("background", *self.layout.classes[1:])) if found is None else found
            masks += kernels_and_contacts(found[~found.ignore].patches(*size), size, self.recipe.loss.shrink, scale)
        return masks

    def _example(self, sample: Sample, rng: np.random.Generator) -> Batch:
        assert sample.semantic is not None
        crop, matrix = self.crop, self._placement(sample, rng)
        image, size = warp_array(sample.pixels(), matrix, (crop, crop)), (crop // self.stride,) * 2
        planes = to_planes(np.broadcast_to(image, (crop, crop, self.scaling.channels)), sample.extras["levels"])
        # Beyond the picture the input is zero, as it is in prediction.
        planes = relight(planes, self.augment, rng) * _inside(matrix, sample, crop)
        maps = np.moveaxis(warp_array(sample.semantic, matrix / self.stride, size), 2, 0) * np.float32(1 / 255)
        example = {"images": planes, "counted": (maps[:1] > 0.99).astype(np.float32)}
        if self.layout.is_softmax:
            nearest = warp_array(sample.semantic, matrix / self.stride, size, smooth=False)[..., 1]
            example["indices"] = np.where(example["counted"][0] > 0, nearest, np.uint8(IGNORE_INDEX))
        else:
            example["layers"] = maps[1 : 1 + self.layout.class_planes]
        if self.layout.has_kernel:
            example |= {"kernel": maps[-2:-1], "contact": maps[-1:]}
        return example

    def _placement(self, sample: Sample, rng: np.random.Generator) -> Matrix:
        augment, scale, aspect = self.augment, sample.extras["scale"], 1.0
        degrees = 90.0 * rng.integers(4) if augment.quarter_turns else 0.0
        if rng.random() >= augment.unscaled:
            scale *= math.exp(rng.uniform(*np.log(sorted(augment.scale))))
            aspect = math.sqrt(1 + augment.aspect * rng.uniform(-1, 1))
            degrees += augment.degrees * rng.uniform(-1, 1)
        flip = -1 if rng.random() < augment.flip else 1
        size, reach = np.array([sample.width, sample.height]), self.crop / scale / 2
        centre, anchors = rng.uniform(0, size), sample.extras["anchors"]
        if anchors and rng.random() < augment.on_object:
            centre = rng.choice(anchors[rng.integers(len(anchors))]) + reach * rng.uniform(-0.7, 0.7, 2)
        centre = np.clip(centre, np.minimum(reach, size / 2), np.maximum(size - reach, size / 2)).round()
        return placed(linear_map(flip * scale * aspect, scale / aspect, degrees), centre, [self.crop / 2] * 2)


def _look(image: NDArray[Any]) -> int:
    """0 for grey with a dark ground, 1 for grey with a light one, and 2 for colour."""
    values = image[::4, ::4].astype(np.float32)
    low, middle, high = np.percentile(values, (0.1, 50, 99.9))
    return 2 if np.ptp(values, axis=2).mean() > 0.02 * (high - low) else int(middle > (low + high) / 2)


def _anchors(semantic: NDArray[Any]) -> list[NDArray[np.float64]]:
    """For each class but the first of exclusive ones: some of its pixels, as x and y."""
    step = math.ceil(math.sqrt(math.prod(semantic.shape[:2]) / 2**20))
    grid = semantic[::step, ::step]
    if grid.ndim == 3:
        layers = list(np.moveaxis(grid, 2, 0))
    else:
        layers = [grid == index for index in np.flatnonzero(np.bincount(grid.ravel())[1:IGNORE_INDEX]) + 1]
    places = (np.argwhere(layer)[:, ::-1] for layer in layers if layer.any())
    return [step * points[:: -(-len(points) // _ANCHORS)].astype(np.float64) for points in places]


def _inside(matrix: Matrix, sample: Sample, crop: int) -> NDArray[np.bool_]:
    """The crop's pixels that are drawn wholly from within the picture."""
    back, centres = cv2.invertAffineTransform(matrix).astype(np.float32), np.arange(crop, dtype=np.float32) + 0.5
    x, y = (row[0] * centres + (row[1] * centres + row[2])[:, None] for row in back)
    return (x > 0.49) & (x < sample.width - 0.49) & (y > 0.49) & (y < sample.height - 0.49)

"""Random changes of light, stain and focus, on the network's input of any number of bands."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from ppsuite.tasks.segment.settings import Augment

Planes = NDArray[np.float32]

_SOMETIMES = 0.35  # the chance of each of blur, noise, gamma and clutter
_BRIGHT = 4.0  # the input value that gamma leaves alone
_DYES = np.array(
    [[0.65, 0.70, 0.29], [0.1, 0.9, 0.3]]
)  # about the red, green and blue that haematoxylin and eosin absorb


def relight(planes: Planes, augment: Augment, rng: np.random.Generator) -> Planes:
    """Channels x height x width values, changed."""

    def sometimes(limit: float) -> float:
        return limit * rng.random() if rng.random() < _SOMETIMES else 0.0

    count = len(planes)
    if amount := sometimes(augment.gamma):
        planes = np.sign(planes) * _BRIGHT * np.abs(planes / _BRIGHT) ** math.exp(amount * float(rng.choice([-1, 1])))
    if (sigma := sometimes(augment.blur)) > 0.3:
        planes = np.stack([cv2.GaussianBlur(plane, (0, 0), sigma) for plane in planes])
    if count == 3 and rng.random() < augment.tissue:
        planes = _in_tissue(planes, rng)
        augment = augment.model_copy(update={"restain": 0, "invert": 0})
    # A grey picture stays grey unless it is restained.
    bands = count if count > 1 and not np.array_equal(planes[0, ::8], planes[1, ::8]) else 1
    gains = np.exp(augment.contrast * rng.uniform(-1, 1) + augment.balance * rng.uniform(-1, 1, bands))
    mix = np.eye(count) * gains
    if rng.random() < augment.restain:
        mix, bands = _stain(count, rng) @ mix, count
    if rng.random() < augment.invert:
        mix = -mix
    planes = np.tensordot(mix.astype(np.float32), planes, 1)
    offsets = augment.brightness * rng.uniform(-1, 1) + augment.balance * rng.uniform(-1, 1, (bands, 1, 1))
    planes += offsets.astype(np.float32)
    if amount := sometimes(augment.clutter):
        colour = rng.uniform(0, 1, (bands, 1, 1)).astype(np.float32)
        planes += amount * colour * _blotches(planes.shape[1:], rng)
    if amount := sometimes(augment.noise):
        planes += amount * rng.standard_normal((bands, *planes.shape[1:]), np.float32)
    return planes


def _in_tissue(planes: Planes, rng: np.random.Generator) -> Planes:
    """What stands out of the background, as if it had taken up one dye in tissue that took up another."""
    grey, shape = planes.mean(axis=0) / _BRIGHT, planes.shape[1:]
    uptake = (grey if grey.max() > -grey.min() else -grey).clip(0, 1.2) ** rng.uniform(0.6, 1)
    uptake *= 1 + rng.uniform(0, 0.35) * _blotches(shape, rng, largest=5)
    tissue = (rng.uniform(0.3, 1.2) + rng.uniform(0.2, 1) * _blotches(shape, rng, largest=32)).clip(0, 1.2)
    first, second = (_DYES * rng.uniform(0.6, 1.4, (2, 3)))[..., None, None]
    first, second = first * rng.uniform(1.2, 3), second * rng.uniform(0.1, 1)
    light = np.exp(-(first * (uptake + rng.uniform(0, 0.15) * tissue) + second * tissue)).astype(np.float32)
    middle = np.median(light[:, ::4, ::4], axis=(1, 2), keepdims=True)
    return (light - middle) * (_BRIGHT / float(light.max() - math.exp(-first.max())))


def _stain(count: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """A matrix that gives brightness a colour, and shuffles what colour there was."""
    grey, colour = np.full((count, count), 1 / count), rng.uniform(0.1, 1, (count, 1))
    return grey * colour / colour.max() + rng.permutation(np.eye(count) - grey) * rng.uniform(0, 1.2)


def _blotches(shape: tuple[int, ...], rng: np.random.Generator, largest: int = 256) -> Planes:
    """Smooth noise of three sizes, each drawn out along one axis."""
    field = np.zeros(shape, np.float32)
    for size in np.exp(rng.uniform(math.log(2), math.log(largest), 3)):
        cells = [math.ceil(side / size * rng.uniform(0.4, 1)) + 1 for side in shape]
        field += cv2.resize(rng.standard_normal(cells, np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC)
    return field / math.sqrt(3)

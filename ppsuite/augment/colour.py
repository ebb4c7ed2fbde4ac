"""Changes of light and colour."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import NonNegativeFloat

from ppsuite.settings import Settings

_GREY = np.tile([0.299, 0.587, 0.114], (3, 1))
_AROUND_GREY = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]]) / math.sqrt(3)


class Jitter(Settings):
    """The most that each quality changes, either way."""

    brightness: NonNegativeFloat = 0.0  #: a share of the values
    contrast: NonNegativeFloat = 0.0
    saturation: NonNegativeFloat = 0.0
    hue: NonNegativeFloat = 0.0  #: a share of the colour wheel
    invert: NonNegativeFloat = 0.0  #: the chance of a negative

    def __call__(self, image: NDArray[np.uint8], rng: np.random.Generator) -> NDArray[np.uint8]:
        """An 8-bit RGB picture, changed in one pass by one colour matrix."""
        limits = np.array([self.brightness, self.contrast, self.saturation, self.hue])
        brightness, contrast, saturation, hue = limits * rng.uniform(-1, 1, 4)
        angle = 2 * math.pi * hue
        turn = np.eye(3) + math.sin(angle) * _AROUND_GREY + (1 - math.cos(angle)) * _AROUND_GREY @ _AROUND_GREY
        mix = (_GREY + (1 + saturation) * (np.eye(3) - _GREY)) @ turn
        matrix = (1 + brightness) * np.column_stack([(1 + contrast) * mix, np.full(3, -128 * contrast)])
        if rng.random() < self.invert:
            matrix = np.array([0, 0, 0, 255]) - matrix
        return cv2.transform(image, matrix)

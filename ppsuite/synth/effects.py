"""Putting ink on a picture, and what cameras and scanners then do to it."""

import math
from collections.abc import Sequence
from random import Random

import cv2
import numpy as np

from ppsuite.synth.surfaces import Colour, Pixels, against, colour, flat, gradient, mixed, roughened


def blend(image: Pixels, mask: Pixels, paint: Colour | Pixels) -> None:
    """Paint a colour or a picture through the mask, in place."""
    cover = cv2.cvtColor(mask, cv2.COLOR_GRAY2RGB)
    top = paint if isinstance(paint, np.ndarray) else flat(paint, mask.shape[1], mask.shape[0])
    cv2.add(cv2.multiply(image, ~cover, scale=1 / 255), cv2.multiply(top, cover, scale=1 / 255), image)


def letter(dice: Random, image: Pixels, mask: Pixels, ground: Sequence[float], size: float, least: float = 0) -> None:
    """Paint text of font size `size` as signs have it: plain, shaded, worn, outlined, shadowed, raised or glowing.

    Its brightness differs from the ground's by at least `least`.
    """
    height, width = mask.shape
    ink = against(dice, ground, max(least, dice.choice((38, 60, 90, 110, 130))))
    style = dice.random() if size > 16 else 1
    step = max(1, round(size * dice.uniform(0.02, 0.07)))
    if style < 0.12:
        rim = cv2.dilate(mask, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * step + 1,) * 2))
        if style < 0.025:  # hollow letters
            blend(image, cv2.subtract(rim, mask), against(dice, ground, 90))
            return
        blend(image, rim, against(dice, ink, 80))
    elif style < 0.24:
        angle, shade = dice.uniform(0, math.tau), mixed(ground, (0, 0, 0), dice.uniform(0.4, 0.9))
        shadow = _shifted(mask, 1.4 * step * math.cos(angle), 1.4 * step * abs(math.sin(angle)))
        blend(image, cv2.blur(shadow, (dice.randint(1, 2 * step + 1),) * 2), shade if style < 0.21 else colour(dice))
    elif style < 0.27:
        blend(image, cv2.blur(mask, (4 * step + 1,) * 2), mixed(ink, colour(dice), 0.5))
    finish = dice.random()
    paint: Colour | Pixels = ink
    if finish < 0.15:
        other = mixed(ink, against(dice, ground, 60), 0.35)
        paint = gradient([ink, ink, other, other] if finish < 0.1 else [ink, other, ink, other], width, height)
    elif finish < 0.25:
        paint = roughened(dice, flat(ink, width, height), dice.uniform(8, 25), 0.2)
    blend(image, mask, paint)


def damaged(dice: Random, image: Pixels, size: float) -> Pixels:
    """Uneven light, blur, lost resolution, noise and JPEG loss, short of making text of font size `size` unreadable."""
    height, width = image.shape[:2]
    if dice.random() < 0.35:
        light = [mixed(colour(dice), (dice.uniform(150, 255),) * 3, 0.88) for _ in range(4)]
        image = cv2.multiply(image, gradient(light, width, height), scale=1 / 225)
    softness = dice.random()
    if softness < 0.28:
        image = cv2.GaussianBlur(image, (0, 0), 0.3 + size * dice.uniform(0, 0.036))
    elif softness < 0.36:
        length = max(2, round(size * dice.uniform(0.05, 0.15)))
        image = cv2.blur(image, dice.choice(((length, 1), (length, 1), (1, length))))
    elif softness < 0.44:
        amount = dice.uniform(0.5, 1.5)  # cameras sharpen, which leaves halos
        image = cv2.addWeighted(image, 1 + amount, cv2.blur(image, (3, 3)), -amount, 0)
    elif softness < 0.72 and size > 13:
        factor = dice.uniform(12, size) / size
        small = max(1, round(width * factor)), max(1, round(height * factor))
        image = cv2.resize(cv2.GaussianBlur(image, (3, 3), 0.4 / factor), small)
    if dice.random() < 0.5:
        image = roughened(dice, image, dice.uniform(1, 8))
    if dice.random() < 0.3:
        _, data = cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, dice.randint(30, 90)))
        image = cv2.imdecode(data, cv2.IMREAD_COLOR)
    return image if image.shape[:2] == (height, width) else cv2.resize(image, (width, height))


def printed(dice: Random, mask: Pixels) -> Pixels:
    """The ink as a printer or a fax leaves it: spread, starved or cut to black and white."""
    kind = dice.random()
    if kind < 0.2:
        return cv2.convertScaleAbs(cv2.GaussianBlur(mask, (3, 3), 0.7), alpha=dice.uniform(1.3, 2))
    if kind < 0.3:
        worn = roughened(dice, flat((215, 215, 215), mask.shape[1], mask.shape[0]), dice.uniform(20, 45), 0.2)
        return cv2.multiply(mask, worn[..., 0], scale=1 / 235)
    if kind < 0.36:
        return cv2.threshold(mask, dice.uniform(50, 90), 255, cv2.THRESH_BINARY)[1]
    return mask


def paper_and_ink(dice: Random, dark: bool) -> tuple[Colour, Colour]:
    """The colours of a page, or of a screen in dark mode."""
    if dark:
        ground = mixed((dice.uniform(0, 50),) * 3, colour(dice), dice.choice((0, 0.05, 0.15)))
        return ground, mixed((dice.uniform(170, 255),) * 3, colour(dice), dice.choice((0, 0, 0.2)))
    ground = mixed((dice.choice((255, dice.uniform(205, 255))),) * 3, colour(dice), dice.choice((0, 0, 0.08)))
    return ground, mixed((dice.choice((0, dice.uniform(0, 90))),) * 3, colour(dice), dice.choice((0, 0, 0.2)))


def _shifted(mask: Pixels, dx: float, dy: float) -> Pixels:
    return cv2.warpAffine(mask, np.array([(1, 0, dx), (0, 1, dy)]), mask.shape[::-1])

"""Word crops, cut as a detector or a person would cut them from a sign, a page or a screen."""

from random import Random

import cv2
import numpy as np

from ppsuite.records import Sample
from ppsuite.synth.effects import blend, damaged, letter, paper_and_ink, printed
from ppsuite.synth.fonts import Font
from ppsuite.synth.glyphs import EM, SCREEN_EM
from ppsuite.synth.layers import Layer, Points, merged, projected, viewpoint, zoom
from ppsuite.synth.stock import Stock
from ppsuite.synth.surfaces import Pixels, against, colour, flat, gradient, mixed, photo_crop, roughened
from ppsuite.synth.texts import Register

HEIGHT = 32


def word(stock: Stock, dice: Random) -> Sample:
    """One crop with its text."""
    settings = stock.settings
    is_print = dice.random() < settings.printed
    register: Register = dice.choice(("prose", "prose", "form")) if is_print else "sign"
    font, text = stock.start(dice, dice.choice(("body", "body", "till", "heading")) if is_print else "sign", register)
    if dice.random() < settings.phrases and " " in stock.allowed and not stock.verbatim:
        for _ in range(dice.randint(1, 4 if is_print else 2)):
            if len(longer := f"{text} {stock.more(dice, font, register, text.isupper())}".rstrip()) <= 25:
                text = longer
    image, size = (_print if is_print else _sign)(stock, dice, font, text)
    if dice.random() < settings.damage * (0.7 if is_print else 1):
        image = damaged(dice, image, size)
    return Sample("word", width=image.shape[1], height=image.shape[0], image=image, text=text)


def sign_tracking(dice: Random) -> float:
    """The extra room between a sign's letters, in ems."""
    kind = dice.random()
    return dice.uniform(-0.04, 0.05) if kind < 0.78 else dice.uniform(0.05, 0.2 if kind < 0.95 else 0.55)


def _sign(stock: Stock, dice: Random, font: Font, text: str) -> tuple[Pixels, float]:
    bold = dice.random() < 0.15 and font.weight < 700
    tracking = sign_tracking(dice) + 0.04 * bold
    layer = stock.line(dice, font, text, tracking)
    layer = _crowded(dice, layer.bolder() if bold else layer).centred()
    if dice.random() < 0.1 and len(text) > 2:
        layer = layer.bent(dice.choice((1, 1, -1)) * max(layer.width / dice.uniform(0.2, 1.1), 2 * layer.height))
    rough = dice.random() < 0.35
    turn = dice.gauss(0, 0.13 if rough else 0.015) * min(1, 130 / layer.width)
    view = viewpoint(dice, max(layer.width, layer.height) / 2, turn, 0.45 if rough else 0.06, 0.2 if rough else 0.03)
    view[0] *= dice.choice((1, 1, dice.uniform(0.55, 1.35)))
    mask, size = _cut(dice, layer, view, stock.settings.size or HEIGHT, dice.choice((0.1, 0.18, 0.35)))
    height, width = mask.shape
    if stock.pictures:
        image = photo_crop(dice, stock.pictures, width, height, 0.1)
        mean, spread = cv2.meanStdDev(image)
        keep = min(1, 24 / (spread.max() + 1))  # no colour can be read on a ground that is too busy
        image = cv2.addWeighted(image, keep, flat(mean.ravel().tolist(), width, height), 1 - keep, 0)
    else:
        base = colour(dice)
        shades = [mixed(base, colour(dice), 0.2) for _ in range(4)] if dice.random() < 0.35 else None
        image = gradient(shades, width, height) if shades else flat(base, width, height)
        if dice.random() < 0.3:
            image = roughened(dice, image, dice.uniform(3, 16), dice.choice((0.2, 0.8)))
        if dice.random() < 0.15:  # a seam, a wire or the sign's edge
            ends = [(dice.randint(-width, 2 * width), y) for y in (-1, height)]
            ends = ends if dice.random() < 0.4 else [(x, dice.choice((0, 1, height - 2))) for x in (0, width)]
            cv2.line(image, *ends, mixed(base, colour(dice), 0.4), dice.randint(1, 3))
    ground, spread = cv2.meanStdDev(image)
    letter(dice, image, mask, ground.ravel().tolist(), size, 2.5 * spread.max())
    return image, size


def _print(stock: Stock, dice: Random, font: Font, text: str) -> tuple[Pixels, float]:
    screen = dice.random() < 0.18
    tracking = dice.choice((0, 0, 0, dice.uniform(-0.02, 0.06)))
    gap = dice.choice((1, dice.uniform(0.6, 1), dice.uniform(0.6, 1), dice.uniform(1, 2.5)))  # as in justified lines
    layer = (
        stock.line(dice, font, text, gap=gap, size=SCREEN_EM)
        if screen
        else _crowded(dice, stock.line(dice, font, text, tracking, gap))
    )
    view = viewpoint(dice, layer.width, dice.gauss(0, 0.012) * min(1, 130 / layer.width), 0.03, 0.01)
    view[0] *= dice.choice((1, 1, 1, dice.uniform(0.7, 1.2)))
    mask, size = _cut(dice, layer, view, stock.settings.size or HEIGHT, dice.choice((0.12, 0.25, 0.45)))
    ground, ink = paper_and_ink(dice, dark=dice.random() < 0.2)
    if dice.random() < 0.12:
        ink = against(dice, ground, 70)
    image = flat(ground, mask.shape[1], mask.shape[0])
    blend(image, mask if screen else printed(dice, mask), ink)
    return image, 0 if screen else size  # small screen text is as soft as it can bear to be


def _crowded(dice: Random, layer: Layer) -> Layer:
    """With slivers of the lines above and below, too thin to be read, or an underline."""
    if dice.random() > 0.2:
        return layer
    parts = [layer]
    rows, lead = int(0.35 * layer.height), dice.randint(-1, 6)
    shift = dice.randint(-layer.width // 3, layer.width // 3)
    if dice.random() < 0.5:
        parts.append(Layer(layer.mask[-rows:, ::-1], layer.x + shift, layer.y - lead - rows, [], []))
    if dice.random() < 0.5:
        parts.append(Layer(layer.mask[:rows, ::-1], layer.x - shift, layer.y + layer.height + lead, [], []))
    elif dice.random() < 0.25 and "_" not in layer.texts[0]:
        parts.append(
            Layer(np.full((2, layer.width + EM), 255, np.uint8), layer.x - EM // 2, dice.randint(3, 7), [], [])
        )
    return merged(parts)


def _cut(dice: Random, layer: Layer, view: Points, height: int, margin: float) -> tuple[Pixels, float]:
    """The ink within the words' bounds and random margins, at this height; and the font size that it then has."""
    points = projected(np.concatenate(layer.polygons), view)
    xs, ys = points.T.tolist()
    left, top, right, bottom = min(xs), min(ys), max(xs), max(ys)
    unit = min(bottom - top, EM)
    left, top = left - unit * dice.uniform(0, margin * 1.2), top - unit * dice.uniform(-0.02, margin)
    right, bottom = right + unit * dice.uniform(0, margin * 1.2), bottom + unit * dice.uniform(-0.02, margin)
    scale = height / (bottom - top)
    width = max(4, round((right - left) * scale))
    fit = zoom(scale, -left * scale, -top * scale)
    if scale < 0.6:  # or thin strokes would fall between the samples
        layer = Layer(cv2.GaussianBlur(layer.mask, (0, 0), 0.4 / scale), layer.x, layer.y, [], [])
    mask = layer.seen(fit @ view, 0, 0, width, height)
    if dice.random() < 0.25:
        _add_sliver(dice, mask[:, :: dice.choice((1, -1))])
    return mask, min(EM * scale, 1.2 * height)


def _add_sliver(dice: Random, mask: Pixels) -> None:
    """Put the end of a neighbouring word at the very edge of the left margin, if that has room."""
    inked = np.flatnonzero(mask.max(axis=0) > 64)
    if len(inked) and (columns := min(inked[0] - dice.randint(2, 5), len(mask) // 12)) > 0:
        mask[:, :columns] = mask[:, inked[-1] + 1 - columns : inked[-1] + 1]

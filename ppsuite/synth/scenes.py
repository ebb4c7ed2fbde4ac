"""Pictures with signs, arches, seals and loose lettering laid on them."""

import math
from random import Random

import cv2
import numpy as np

from ppsuite.records import Instances, Sample
from ppsuite.synth.effects import blend, damaged, letter
from ppsuite.synth.glyphs import EM
from ppsuite.synth.layers import Layer, Points, bounds, merged, projected, rectangle, viewpoint
from ppsuite.synth.stock import Stock
from ppsuite.synth.surfaces import Pixels, against, colour, emblem, gradient, mixed, scenery
from ppsuite.synth.words import sign_tracking

SIDE = 512
TEXT_SIZE = (12, 110)
_RING = np.stack([np.cos(_turns := np.arange(40) * (math.tau / 40)), np.sin(_turns)], axis=1)


def scene(stock: Stock, dice: Random) -> Sample:
    """One picture with an outline and a text for each word."""
    side = stock.settings.size or SIDE
    low, high = sorted(stock.settings.text_size or TEXT_SIZE)
    image = scenery(dice, stock.pictures, side)
    taken: list[tuple[int, int, int, int]] = []
    polygons: list[Points] = []
    texts: list[str] = []
    smallest = float(high)
    count = 0 if dice.random() < stock.settings.empty else dice.randint(1, max(2, round(8 * side / SIDE)))
    for size in sorted((low * (high / low) ** dice.random() for _ in range(count)), reverse=True):
        size = min(size, max(low, side / 4))
        layer, plate, size = (_seal if dice.random() < 0.14 and size < side / 9 else _sign)(stock, dice, size, side)
        if size >= 0.75 * low and (placed := _place(dice, image, taken, layer, plate, size)):
            polygons += placed
            texts += layer.texts
            smallest = min(smallest, size)
    if dice.random() < stock.settings.damage:
        image = damaged(dice, image, min(smallest, 24))
    return Sample("scene", width=side, height=side, image=image, instances=Instances.of(polygons=polygons, texts=texts))


def _line(stock: Stock, dice: Random, room: float, bold: bool) -> Layer:
    """A few words in one font; more than one only within `room` ems."""
    font, text = stock.start(dice, "sign", "sign")
    tracking = sign_tracking(dice) + 0.04 * bold
    more = [stock.more(dice, font, "sign", text.isupper()) for _ in range(dice.choice((0, 0, 1, 1, 2, 3)))]
    text, *rest = " ".join([text, *more]).split()
    for extra in rest:
        if (len(text) + len(extra) + 1) * (0.62 + tracking) > room:
            break
        text += " " + extra
    layer = stock.line(dice, font, text, tracking, dice.uniform(1, 1.6) + 0.3 * bold)
    return layer.bolder() if bold and font.weight < 700 else layer


def _sign(stock: Stock, dice: Random, size: float, side: int) -> tuple[Layer, Points, float]:
    """Lines of text around (0, 0), straight or arched; the outline of a board for them; their smallest font size."""
    room, align, bold = side * 0.8, dice.choice((0, 0.5, 0.5)), dice.random() < 0.15
    lines, y, smallest = [], 0.0, size
    for row in range(dice.choice((1, 1, 1, 2, 2, 3, 4) if size < side / 10 else (1, 1, 2))):
        wanted = size if row == 0 or size < 24 else size * dice.uniform(0.55, 1)
        line = _line(stock, dice, room / wanted, bold)
        stretch = dice.choice((1, 1, dice.uniform(0.6, 1.25)))
        factor = min(wanted / EM, room / line.width / stretch)
        line = line.scaled(factor, stretch)
        lines.append(line.moved(-line.x - align * line.width, y - line.y))
        y, smallest = y + line.height + 1 + size * dice.uniform(0, 0.4), min(smallest, factor * EM)
    layer = merged(lines).centred()
    pad = size * dice.uniform(0.15, 0.7)
    plate = rectangle(layer.x - pad, layer.y - pad, layer.width + 2 * pad, layer.height + 2 * pad)
    if dice.random() < 0.35 and layer.width > 2.5 * layer.height:
        radius = dice.choice((1, 1, -1)) * max(layer.width / dice.uniform(0.5, 2.8), layer.height + pad)
        layer.polygons.append(plate)
        layer = layer.bent(radius)
        middle = np.array((layer.x + layer.width / 2, layer.y + layer.height / 2))
        layer = layer.moved(*-middle)
        plate = layer.polygons.pop()
    return layer, plate, smallest


def _seal(stock: Stock, dice: Random, size: float, side: int) -> tuple[Layer, Points, float]:
    """Text along the top and the bottom of a disc, and perhaps across it."""
    top, bottom, middle = (_line(stock, dice, 11, False).scaled(size / EM).centred() for _ in range(3))
    thickness = max(top.height, bottom.height)
    radius = round(max((top.width + bottom.width + 2 * size) / dice.uniform(4, 5.8), 1.8 * thickness))
    parts = [top.bent(radius).moved(0, -radius), bottom.bent(-radius).moved(0, radius)]
    if math.hypot(middle.width, middle.height) < 2 * radius - thickness - 2:
        parts.append(middle)
    return merged(parts), _RING * (radius + thickness * dice.uniform(0.7, 1.1)), size


def _place(
    dice: Random, image: Pixels, taken: list[tuple[int, int, int, int]], layer: Layer, plate: Points, size: float
) -> list[Points]:
    """Paint the text where there is room, and give its outlines; none if there is no room."""
    kind = dice.random()
    turn = dice.gauss(0, 0.06 if kind < 0.6 else 0.35) if kind < 0.93 else dice.choice((-1, 1)) * dice.gauss(1.5, 0.3)
    view = viewpoint(dice, np.abs(plate).max(), turn, 0.35, dice.choice((0.03, 0.25)))
    x0, y0, width, height = bounds(projected(plate, view))
    side = len(image)
    if max(width, height) > side:
        return []
    for _ in range(15):
        x, y = dice.randint(0, side - width), dice.randint(0, side - height)
        if not any(
            x < right and left < x + width and y < bottom and top < y + height for left, top, right, bottom in taken
        ):
            break
    else:
        return []
    taken.append((x, y, x + width, y + height))
    window = image[y : y + height, x : x + width]
    mask = layer.seen(view, x0, y0, width, height)
    mean, spread = cv2.meanStdDev(window)
    ground, busy = mean.ravel().tolist(), spread.max()
    if busy > 38 or dice.random() < 0.35:
        ground, busy = colour(dice), 0
        _board(dice, window, projected(plate, view) - (x0, y0), ground, size)
        if len(plate) == len(_RING) and not mask[height // 3 : -height // 3, width // 3 : -width // 3].any():
            emblem(dice, window, width / 2, height / 2, min(width, height) / 6, against(dice, ground, 60))
    letter(dice, window, mask, ground, size, max(2.6 * busy, 50 if size > 20 else 80))
    return [projected(polygon, view) + np.array((x - x0, y - y0)) for polygon in layer.polygons]


def _board(dice: Random, window: Pixels, outline: Points, ground: tuple[float, float, float], size: float) -> None:
    corners = [np.rint(outline - 0.5).astype(np.int32)]
    shade = gradient([mixed(ground, colour(dice), 0.12) for _ in range(4)], window.shape[1], window.shape[0])
    blend(window, cv2.fillPoly(np.zeros(window.shape[:2], np.uint8), corners, 255, cv2.LINE_AA), shade)
    if dice.random() < 0.5:
        cv2.polylines(window, corners, True, colour(dice), max(1, round(size * dice.uniform(0, 0.1))), cv2.LINE_AA)

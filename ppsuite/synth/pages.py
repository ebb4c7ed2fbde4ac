"""Documents, receipts and screenshots; clean, scanned or photographed."""

import math
from dataclasses import replace
from random import Random

import cv2
import numpy as np

from ppsuite.records import Instances, Sample
from ppsuite.synth.effects import damaged, paper_and_ink
from ppsuite.synth.layers import Points, projected, viewpoint, zoom
from ppsuite.synth.sheet import Sheet, Style
from ppsuite.synth.stock import Stock
from ppsuite.synth.surfaces import Colour, against, colour, emblem, flat, mixed, roughened, scenery

SIDE = 1024
TEXT_SIZE = (11, 36)

Span = tuple[float, float]


def page(stock: Stock, dice: Random) -> Sample:
    """One page with an outline and a text for each word."""
    side = stock.settings.size or SIDE
    low, high = sorted(stock.settings.text_size or TEXT_SIZE)
    size = low * (high / low) ** dice.random()
    layout = dice.choice((_document, _document, _document, _receipt, _screen, _screen))
    ground, ink = paper_and_ink(dice, dark=dice.random() < (0.5 if layout is _screen else 0.04))
    width = min(side, round(size * dice.uniform(17, 28))) if layout is _receipt else side
    sheet = Sheet(stock, dice, flat(ground, width, side), None if layout is _screen else dice.getrandbits(32))
    font, _ = stock.start(dice, "till" if layout is _receipt else "body", "prose")
    layout(sheet, Style(font, size, ink), ground)
    image, polygons = sheet.image, np.array(sheet.polygons).reshape(-1, 4, 2)
    spoilt = dice.random() < stock.settings.damage * (0.2 if layout is _screen else 1)
    if width < side or (spoilt and dice.random() < 0.6):
        view = _laid_down(dice, polygons, width, side, dice.choice((0.1, 0.1, 1)) if spoilt else 0)
        desk = scenery(dice, stock.pictures, side) if spoilt and dice.random() < 0.4 else flat(ground, side, side)
        matrix = zoom(1, -0.5, -0.5) @ view @ zoom(1, 0.5, 0.5)
        image = cv2.warpPerspective(image, matrix, (side, side), desk, borderMode=cv2.BORDER_TRANSPARENT)
        polygons = projected(polygons.reshape(-1, 2), view).reshape(-1, 4, 2) if len(polygons) else polygons
    if spoilt:
        image = roughened(dice, image, dice.uniform(1, 9), 0.8) if dice.random() < 0.3 else image
        image = damaged(dice, image, 0.8 * size)
    boxes = np.concatenate([polygons.min(axis=1), polygons.max(axis=1)], axis=1)
    words = Instances.of(boxes=boxes, polygons=polygons, texts=sheet.texts)
    return Sample("page", width=side, height=side, image=image, instances=words)


def _laid_down(dice: Random, polygons: Points, width: int, side: int, tilt: float) -> Points:
    """A homography that sets the sheet askew in the middle of the picture, with every word inside."""
    view = viewpoint(dice, side / 2, dice.gauss(0, 0.08 * tilt), 0.05 * tilt, 0.1 * tilt)
    view = view @ zoom(1, -width / 2, -side / 2)
    reach = np.abs(projected(polygons.reshape(-1, 2), view)).max() if len(polygons) else 1
    scale = min(1, (side / 2 - 1) / reach)
    return zoom(scale, side / 2, side / 2) @ view


def _heading(sheet: Sheet, body: Style, ground: Colour) -> Style:
    dice = sheet.dice
    font, _ = sheet.stock.start(dice, "heading", "sign")
    ink = against(dice, ground, 100) if dice.random() < 0.3 else body.ink
    return Style(font, body.size * dice.uniform(1, 2), ink, dice.random() < 0.25)


def _document(sheet: Sheet, body: Style, ground: Colour) -> None:
    """A title over columns of paragraphs, headings, lists, tables and figures."""
    dice, side = sheet.dice, len(sheet.image)
    heading, margin = _heading(sheet, body, ground), 2 + side * dice.uniform(0, 0.1)
    top, leading = margin * dice.uniform(0.3, 1), body.size * dice.uniform(1.1, 1.8)
    if dice.random() < 0.5:
        title = replace(heading, size=heading.size * 1.3)
        top = sheet.write(title, "sign", (margin, side - margin), top, 4, dice.choice((0, 0.5)))[2] + body.size
    columns = dice.randint(1, max(1, min(3, int(side / body.size / 18))))
    gutter = body.size * dice.uniform(1.2, 3)
    pitch, end = (side - 2 * margin + gutter) / columns, side * dice.choice((1, 1, 1, dice.uniform(0.3, 1)))
    for column in range(columns):
        span, y = (margin + column * pitch, margin + (column + 1) * pitch - gutter), top
        while y < end - leading:
            kind = dice.random()
            if kind < 0.17:
                y = sheet.write(heading, "sign", span, y, dice.randint(1, 4))[2]
            elif kind < 0.3:
                y = _table(sheet, body, ground, span, y)
            elif kind < 0.36:
                y = _figure(sheet, span, y)
            elif kind < 0.4:
                sheet.box(span[0], y + 2, span[1], y + 2, body.ink)
            else:
                y = _paragraph(sheet, body, span, y, leading, bullets=kind < 0.5)
            y += 3 + leading * dice.uniform(0.1, 0.9)


def _paragraph(sheet: Sheet, style: Style, span: Span, y: float, leading: float, bullets: bool = False) -> float:
    dice, (left, right) = sheet.dice, span
    for remaining in range(dice.randint(1, 7), 0, -1):
        if y > len(sheet.image) - style.size:
            break
        if bullets:
            centre = round(left + style.size / 2), round(y + style.size / 2)
            cv2.circle(sheet.image, centre, round(style.size / 7), style.ink, -1, cv2.LINE_AA)
        most = dice.randint(1, 8) if bullets or remaining == 1 else 99
        start, stop, bottom = sheet.write(style, "prose", (left + 1.4 * style.size * bullets, right), y, most)
        if dice.random() < 0.04:
            sheet.box(start, y + 0.95 * style.size, stop, y + 0.95 * style.size, style.ink)
        y = max(y + leading, bottom)
    return y


def _table(sheet: Sheet, style: Style, ground: Colour, span: Span, y: float) -> float:
    dice, (left, right) = sheet.dice, span
    columns = dice.randint(1, max(1, min(6, int((right - left) / style.size / 5))))
    pitch, pad = (right - left) / columns, style.size * dice.uniform(0.15, 0.5)
    rules, line = dice.choice(("grid", "grid", "rows", "bands", "")), mixed(ground, style.ink, dice.uniform(0.2, 1))
    figures = [column > 0 and dice.random() < 0.6 for column in range(columns)]
    for row in range(dice.randint(2, 7)):
        bottom = y + 1.1 * style.size + 2 * pad
        if rules == "bands" and row % 2 == 0:
            sheet.box(left, y, right, bottom, mixed(ground, style.ink, 0.12))
        for column, figure in enumerate(figures):
            cell = left + column * pitch + pad + 1, left + (column + 1) * pitch - pad - 1
            found = sheet.write(style, "figure" if figure else "form", cell, y + pad, 1 if figure else 2, figure)
            bottom = max(bottom, found[2] + 1)
        for column in range(columns if rules == "grid" else 0):
            sheet.box(left + column * pitch, y, left + (column + 1) * pitch, bottom, line, 1)
        if rules == "rows":
            sheet.box(left, bottom, right, bottom, line)
        y = bottom
    return y


def _figure(sheet: Sheet, span: Span, y: float) -> float:
    """A picture or a bar chart."""
    dice = sheet.dice
    window = sheet.image[math.ceil(y) :, math.ceil(span[0]) : int(span[1])][: dice.randint(40, 200)]
    height, width = window.shape[:2]
    if window.size and dice.random() < 0.5:
        window[:] = cv2.resize(scenery(dice, sheet.stock.pictures, 160), (width, height))
    elif window.size:
        paint, step = colour(dice), dice.randint(8, 40)
        for x in range(0, width, step):
            window[dice.randrange(height) :, x : x + step * 2 // 3] = paint
    return y + height


def _receipt(sheet: Sheet, body: Style, ground: Colour) -> None:
    """A shop's name, then items and prices between dashed rules, and a bar code."""
    dice, (height, width) = sheet.dice, sheet.image.shape[:2]
    body = replace(body, capitals=dice.random() < 0.6, ink=mixed(body.ink, ground, dice.uniform(0, 0.25)))
    left, right, split = body.size, width - body.size, width * 0.66
    y = sheet.write(_heading(sheet, body, ground), "sign", (left, right), body.size, 2, 0.5)[2] + 2
    leading, centred = body.size * dice.uniform(1.1, 1.6), dice.randint(1, 4)
    while y < height - leading:
        kind, bottom, centred = dice.random(), y, centred - 1
        if centred >= 0 or kind < 0.1:
            bottom = sheet.write(body, "form", (left, right), y, 4, 0.5)[2]
        elif kind < 0.22:
            for row in (0.4, 0.6)[: dice.randint(1, 2)]:
                for x in np.arange(left, right, 0.6 * body.size):
                    sheet.box(x, y + row * leading, x + 0.35 * body.size, y + row * leading, body.ink)
        elif kind < 0.25:
            x, bottom = width * 0.2, y + 2.5 * leading
            while x < width * 0.8:
                sheet.box(x, y + 3, x := x + dice.randint(0, 3), bottom - 3, body.ink)
                x += dice.randint(2, 5)
        elif kind > 0.3:
            bottom = sheet.write(body, "form", (left, split - body.size / 2), y, dice.randint(1, 3))[2]
            bottom = max(bottom, sheet.write(body, "figure", (split, right), y, 1, 1)[2])
        y = max(y + leading, bottom)


def _screen(sheet: Sheet, body: Style, ground: Colour) -> None:
    """A menu bar and a side bar around text, buttons, lists with icons, and tables."""
    dice, side, em = sheet.dice, len(sheet.image), body.size
    left, top = 0.0, 0.0
    if dice.random() < 0.7:
        bar = colour(dice) if dice.random() < 0.4 else mixed(ground, body.ink, 0.1)
        sheet.box(0, 0, side, 2.4 * em, bar)
        top = max(2.4 * em, _buttons(sheet, replace(body, ink=against(dice, bar, 120)), (em / 2, side), 0.3 * em, None))
    if dice.random() < 0.5 and side > 28 * em:
        left, y = em * dice.uniform(8, 12), top + em
        sheet.box(0, top, left, side, mixed(ground, body.ink, 0.07))
        while y < side:
            y = _icon_list(sheet, body, (em / 2, left - 2), y) + em
    heading, span, y = _heading(sheet, body, ground), (left + em, side - em), top + em * dice.uniform(0.3, 2)
    while y < side - em:
        kind = dice.random()
        ink = dice.choice((body.ink, body.ink, mixed(body.ink, ground, 0.35), against(dice, ground, 90)))
        style = replace(body, ink=ink)
        if kind < 0.17:
            y = sheet.write(heading, "sign", span, y, dice.randint(1, 4))[2]
        elif kind < 0.35:
            y = _buttons(sheet, style, span, y, colour(dice))
        elif kind < 0.5:
            y = _icon_list(sheet, style, span, y)
        elif kind < 0.6:
            y = _table(sheet, style, ground, span, y)
        elif kind < 0.66:
            y = _figure(sheet, span, y)
        else:
            y = _paragraph(sheet, style, span, y, em * dice.uniform(1.2, 1.7))
        y += 2 + em * dice.uniform(0.3, 1.6)


def _buttons(sheet: Sheet, style: Style, span: Span, y: float, face: Colour | None) -> float:
    """A row of short labels, on buttons of the colour `face` if there is one."""
    dice, em, x = sheet.dice, style.size, span[0]
    bottom, filled = y + 1.9 * em, dice.random() < 0.6
    if face and filled:
        style = replace(style, ink=against(dice, face, 120))
    for _ in range(dice.randint(2, 7)):
        right = x + em * dice.uniform(5, 9)
        if right > span[1]:
            break
        if face:
            sheet.box(x, y, right, y + 1.9 * em, face, -1 if filled else 1)
        bottom = max(bottom, sheet.write(style, "form", (x + em / 3, right - em / 3), y + 0.45 * em, 2, 0.5)[2])
        x = right + em * dice.uniform(0.3, 1)
    return bottom


def _icon_list(sheet: Sheet, style: Style, span: Span, y: float) -> float:
    dice, em = sheet.dice, style.size
    pitch = em * dice.uniform(1.4, 2.4)
    for _ in range(dice.randint(2, 6)):
        emblem(dice, sheet.image, span[0] + em / 2, y + em / 2, em / 2, dice.choice((style.ink, colour(dice))))
        y = max(y + pitch, sheet.write(style, "form", (span[0] + 1.6 * em, span[1]), y, dice.randint(1, 3))[2])
    return y

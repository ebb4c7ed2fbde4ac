"""Draws docs/sample.jpg, the picture that `make demo` reads. It needs Debian's fonts-cabin and fonts-vollkorn."""

import math
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

SIZE = (1800, 1000)  # twice the result's
CREAM, NAVY, GOLD = "#f6eedb", "#17344a", "#e5b348"


def arc(picture: Image.Image, text: str, centre: tuple[int, int], radius: int, font: ImageFont.FreeTypeFont) -> None:
    """Text over the top of a circle, or with a negative radius, under its foot."""
    for place, letter in enumerate(text):
        along = font.getlength(text[:place]) + (font.getlength(letter) - font.getlength(text)) / 2
        angle = 1.08 * along / radius
        tile = Image.new("L", (200, 200))
        ImageDraw.Draw(tile).text((100, 100), letter, 255, font, "mm")
        corner = round(centre[0] + radius * math.sin(angle)) - 100, round(centre[1] - radius * math.cos(angle)) - 100
        picture.paste(CREAM, corner, tile.rotate(-math.degrees(angle), Image.Resampling.BICUBIC))


def main() -> None:
    rng, picture = np.random.default_rng(0), Image.new("RGB", SIZE, "#c9b9a6")
    pen = ImageDraw.Draw(picture)
    for row, top in enumerate(range(0, SIZE[1], 70)):
        for left in range(-90 * (row % 2), SIZE[0], 180):
            pen.rectangle(
                (left, top, left + 172, top + 62), tuple((rng.normal(1, 0.07) * np.array([160, 88, 66])).astype(int))
            )
    pen.ellipse((90, 110, 870, 890), NAVY, GOLD, 12)
    pen.ellipse((260, 280, 700, 720), None, GOLD, 6)
    arc(picture, "HARBOUR BAKERY", (480, 500), 300, ImageFont.truetype("Cabin-Bold.otf", 88))
    arc(picture, "Fresh every day", (480, 500), -296, ImageFont.truetype("Cabin-Bold.otf", 72))
    pen.text((480, 500), "OPEN", GOLD, ImageFont.truetype("Vollkorn-Bold.ttf", 120), "mm")
    pen.rounded_rectangle((980, 170, 1700, 830), 20, CREAM, NAVY, 14)
    pen.text((1340, 290), "Today", NAVY, ImageFont.truetype("Vollkorn-Bold.ttf", 100), "mm")
    font = ImageFont.truetype("Cabin-Medium.otf", 62)
    for row, (item, price) in enumerate([("Rye loaf", "4.20"), ("Almond tart", "3.75"), ("Black coffee", "2.50")]):
        pen.text((1050, 470 + 120 * row), item, NAVY, font, "ls")
        pen.text((1630, 470 + 120 * row), f"${price}", NAVY, font, "rs")

    corners = np.float32([(0, 0), (SIZE[0], 0), SIZE, (0, SIZE[1])])
    view = cv2.getPerspectiveTransform(corners, corners + np.float32([(-10, -70), (10, 0), (10, 0), (-10, 60)]))
    seen = cv2.resize(cv2.warpPerspective(np.asarray(picture), view, SIZE), None, None, 0.5, 0.5, cv2.INTER_AREA)
    light = cv2.resize(np.float32([[1.08, 0.98], [0.92, 0.8]]), seen.shape[1::-1])[..., None]
    values = (seen * light + rng.normal(0, 3, seen.shape)).clip(0, 255).astype(np.uint8)
    Image.fromarray(values).save(Path(__file__).parents[1] / "docs" / "sample.jpg", quality=85)


if __name__ == "__main__":
    main()

"""Generate 16-bit four-band pictures of places on two dates, with masks of the buildings that are new.

python benchmarks/change_pairs.py OUT
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import tifffile


def place(rng: np.random.Generator, side: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Two dates and their change. Old buildings stand on both, and the light and vegetation differ."""

    def terrain(cells: int) -> np.ndarray:
        return cv2.resize(rng.normal(size=(cells, cells, 4)), (side, side), interpolation=cv2.INTER_CUBIC)

    before = 1200 + 150 * terrain(side // 24) + 60 * terrain(side // 4)
    after, change = before + 100 * terrain(side // 32) * (0.3, 0.5, 0.3, 2), np.zeros((side, side), np.uint8)
    for number in range(side**2 // 1600):
        corners = cv2.boxPoints((rng.uniform(0, side, 2), rng.uniform(8, 24, 2), rng.uniform(0, 90)))
        roof = cv2.fillPoly(np.zeros_like(change), [corners.round().astype(np.int32)], 1) > 0
        colour, is_new = rng.uniform(1500, 2400) + rng.normal(0, 150, 4), number % 3 == 0
        for date in [after] if is_new else [before, after]:
            date[roof] = colour
        change[roof] = 255 * is_new
    lit = (date * rng.uniform(0.6, 1.5, 4) + rng.normal(200, 25, date.shape) for date in (before, after))
    return *(date.clip(0).astype(np.uint16) for date in lit), change


def generate(root: Path, counts: dict[str, int], side: int) -> Path:
    """PART/A, PART/B and PART/label for each part."""
    rng = np.random.default_rng(0)
    for part, count in counts.items():
        for folder in ("A", "B", "label"):
            (root / part / folder).mkdir(parents=True)
        for number in range(count):
            *dates, change = place(rng, side)
            for folder, date in zip("AB", dates, strict=True):
                tifffile.imwrite(root / part / folder / f"{number}.tif", date, photometric="rgb", extrasamples=[0])
            cv2.imwrite(str(root / part / "label" / f"{number}.png"), change)
    return root


if __name__ == "__main__":
    generate(Path(sys.argv[1]), {"train": 40, "test": 10}, 256)

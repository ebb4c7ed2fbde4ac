"""How fast one core renders synthetic text, with the system's fonts: `python benchmarks/synth.py`."""

import time

import cv2
import numpy as np

from ppsuite.synth import Synth, generator
from ppsuite.synth.fonts import find_fonts

#: The settings, how many samples fill the glyph cache, and how many are then timed.
CASES = [
    (Synth(kind="words"), 30_000, 10_000),
    (Synth(kind="scenes", size=512), 50, 300),
    (Synth(kind="pages", size=512), 50, 200),
    (Synth(kind="pages", size=1024), 10, 60),
]


def main() -> None:
    cv2.setNumThreads(1)
    print(f"{len(find_fonts())} fonts")
    for settings, warm, timed in CASES:
        make, rng = generator(settings), np.random.default_rng(0)
        means = []
        for count in (warm, timed):
            start = time.process_time()
            for _ in range(count):
                make(rng)
            means.append((time.process_time() - start) / count)
        name = f"{settings.kind} {settings.size or ''}"
        print(f"{name:12}{means[1] * 1e3:7.2f} ms {1 / means[1]:6.0f} a second (first {warm}: {means[0] * 1e3:.2f} ms)")


if __name__ == "__main__":
    main()

"""Time the MLS warp on a 32 x 100 colour crop, beside straug's warps if that package is installed.

python benchmarks/warp.py

straug needs OpenCV's shape module (opencv-contrib-python), which clashes with ours. Install it in an environment of
its own and run this file there too: each run times what it can import.
"""

import timeit
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec

import numpy as np
from PIL import Image

CROP = np.random.default_rng(0).integers(0, 256, (32, 100, 3), np.uint8)


def ours() -> dict[str, Callable[[], object]]:
    from ppsuite.augment import warps
    from ppsuite.geometry.mls import warp

    rng = np.random.default_rng(0)
    source = warps.edge_points(100, 32, 3).reshape(-1, 2)
    cases = {"mls.warp, 8 points": partial(warp, CROP, source, source + rng.uniform(-10, 10, source.shape))}
    return cases | {name: partial(getattr(warps, name), CROP, rng) for name in ("distort", "stretch", "perspective")}


def straug() -> dict[str, Callable[[], object]]:
    import cv2
    from straug.geometry import Perspective
    from straug.warp import Distort, Stretch

    cv2.setNumThreads(1)
    picture = Image.fromarray(CROP)
    return {f"straug {kind.__name__}": partial(kind(), picture) for kind in (Distort, Stretch, Perspective)}


def main() -> None:
    for package, cases in (("ppsuite", ours), ("straug", straug)):
        for name, case in cases().items() if find_spec(package) else ():
            print(f"{name:22}{min(timeit.repeat(case, number=5, repeat=100)) / 5 * 1e6:8.0f} µs")


if __name__ == "__main__":
    main()

"""The peak memory of segmenting a 10,000 x 10,000 picture, and how well tiles agree with one pass.

    python benchmarks/large_image.py MODEL PICTURES

Both pictures are mosaics of the grey ones in the folder PICTURES, such as the Bowl's stage1_train. Unix only.
"""

import itertools
import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import ppsuite
from ppsuite.images import read_image, to_rgb8, write_image

PIECE = 250


def mosaic(folder: Path, side: int) -> np.ndarray:
    files = (file for file in sorted(folder.rglob("*.png")) if file.parent.name != "masks")
    corners = (to_rgb8(read_image(file))[:PIECE, :PIECE] for file in itertools.islice(files, 100))
    pieces = itertools.cycle([c for c in corners if c.shape[:2] == (PIECE, PIECE) and np.median(c) < 64])
    return np.vstack([np.hstack([next(pieces) for _ in range(side // PIECE)]) for _ in range(side // PIECE)])


def main(model: str, folder: Path) -> None:
    image = mosaic(folder, 1500)
    whole = ppsuite.load(model)(image)
    for tile in (256, 512):
        tiled = ppsuite.load(model, tile=tile)(image)
        iou = (whole.semantic & tiled.semantic).sum() / (whole.semantic | tiled.semantic).sum()
        print(f"1500 pixels, tiles of {tile}: IoU {iou:.4f}, {len(tiled.instances)} objects for {len(whole.instances)}")

    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch) / "large.png"
        write_image(file, mosaic(folder, 10_000))
        command = [sys.executable, "-m", "ppsuite", "predict", model, str(file), "--out", scratch, "--json"]
        objects = len(json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)["instances"])
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    print(f"10,000 pixels: {objects} objects, {peak:.2f} GB, {usage.ru_utime + usage.ru_stime:.0f} processor seconds")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))

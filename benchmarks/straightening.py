"""Word accuracy on true polygons, by the way each word is cut out.

python benchmarks/straightening.py RECOGNISER total_text [--split test] [--every 2]
"""

import argparse
from collections import Counter
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

import ppsuite
from ppsuite import formats
from ppsuite.cli.printing import print_table
from ppsuite.curation.crops import labelled_ribbon
from ppsuite.geometry import mls
from ppsuite.geometry.strips import Ribbon, straighten
from ppsuite.images import to_rgb8
from ppsuite.metrics.words import alphanumeric

HEIGHT = 48


def cuts(image: NDArray[Any], polygon: NDArray[Any], text: str, margin: float) -> dict[str, NDArray[Any]]:
    """One word, cut in each way with the same margin."""
    (left, top), (right, bottom) = polygon.min(axis=0), polygon.max(axis=0)
    box = [(left, top), (right, top), (right, bottom), (left, bottom)]
    rectangle = cv2.boxPoints(cv2.minAreaRect(polygon.astype(np.float32)))
    return {
        "upright box": straighten(image, box, HEIGHT, margin, ordered=True),
        "rotated rectangle": straighten(image, rectangle, HEIGHT, margin),
        "MLS warp of the fitted band": by_mls(image, Ribbon.of(polygon), margin),
        "fitted band": straighten(image, polygon, HEIGHT, margin),
        "band from the label's point order": labelled_ribbon(polygon, text).cut(image, HEIGHT, margin),
    }


def by_mls(image: NDArray[Any], ribbon: Ribbon, margin: float) -> NDArray[Any]:
    """The rungs' ends as control points. It warps at the word's own size, since it does not average when it shrinks."""
    length, thickness = np.maximum(ribbon.size, 1)
    steps = np.linalg.norm(np.diff(ribbon.rungs.mean(axis=1), axis=0), axis=1)
    targets = np.array([[(x, 0), (x, thickness)] for x in np.cumsum([0, *steps])]) + margin * thickness
    size = round(length + 2 * margin * thickness), round(thickness * (1 + 2 * margin))
    return mls.warp(image, ribbon.rungs.reshape(-1, 2), targets.reshape(-1, 2), size)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recogniser")
    parser.add_argument("data")
    parser.add_argument("--split")
    parser.add_argument("--margin", type=float, default=0.0)
    parser.add_argument("--every", type=int, default=1, help="Take every Nth picture.")
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    model = ppsuite.load(options.recogniser, threads=options.threads)
    words, right = Counter[bool](), Counter[tuple[str, bool]]()
    for sample in formats.read(options.data, "text", options.split).samples[:: options.every]:
        image, found = to_rgb8(sample.pixels()), sample.instances[~sample.instances.ignore]
        for polygon, text in zip(found.polygons, found.texts, strict=True):
            if not alphanumeric(text):
                continue
            curved = len(polygon) > 4
            words[curved] += 1
            for name, crop in cuts(image, polygon, text, options.margin).items():
                right[name, curved] += alphanumeric(model.label(crop).text) == alphanumeric(text)
    header = ["cut", f"{words[True]} curved", f"{words[False]} straight", "all"]
    rows = [(name, right[name, True], right[name, False]) for name in dict.fromkeys(name for name, _ in right)]
    print_table(header, ([name, a / words[True], b / words[False], (a + b) / words.total()] for name, a, b in rows))


if __name__ == "__main__":
    main()

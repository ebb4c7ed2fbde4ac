"""Box fusion against ensemble-boxes, each through its Python call, on five models' boxes for one picture.

python benchmarks/fusion.py
"""

import time
import timeit
from functools import partial

import ensemble_boxes
import numpy as np

from ppsuite.geometry.fusion import Fusion, fuse_boxes

PEERS = {
    "wbf": ensemble_boxes.weighted_boxes_fusion,
    "nmw": ensemble_boxes.non_maximum_weighted,
    "nms": ensemble_boxes.nms,
    "soft-nms": ensemble_boxes.soft_nms,
}


def scene(count: int, classes: int) -> tuple[list[np.ndarray], ...]:
    """Every model sees the same objects a little differently, and a third of its boxes are its own."""
    rng = np.random.default_rng(0)

    def objects(count: int) -> np.ndarray:
        centres, halves = rng.uniform(0.15, 0.85, (count, 2)), rng.uniform(0.02, 0.12, (count, 2))
        return np.column_stack([centres - halves, centres + halves, rng.integers(0, classes, count)])

    shared = objects(count - count // 3)
    models = [np.vstack([shared, objects(count // 3)]) for _ in range(5)]
    boxes = [model[:, :4] + rng.uniform(-0.01, 0.01, (count, 4)) for model in models]
    return boxes, [rng.uniform(0.01, 1, count) for _ in models], [model[:, 4].astype(int) for model in models]


def milliseconds(call: partial, repeat: int) -> float:
    return 1000 * min(timeit.repeat(call, timer=time.process_time, number=1, repeat=repeat))


if __name__ == "__main__":
    print("| Method | Boxes a model | Classes | ensemble-boxes, ms | ppsuite, ms | Times as fast |")
    for method, peer in PEERS.items():
        for count, classes in [(100, 1), (100, 10), (1000, 1), (1000, 10)] if method == "wbf" else [(1000, 10)]:
            case = scene(count, classes)
            theirs = milliseconds(partial(peer, *case), 3)
            ours = milliseconds(partial(fuse_boxes, *case, Fusion(method)), 10)
            print(f"| {method} | {count} | {classes} | {theirs:.1f} | {ours:.3f} | {theirs / ours:.0f} |")

"""The share of a detection step that label assignment takes, in processor time.

python benchmarks/assignment.py DATA [RECIPE] [key=value ...]
"""

import sys
import time

import numpy as np

from ppsuite import formats
from ppsuite.api.recipes import load_recipe, override
from ppsuite.framework import paddle
from ppsuite.nn import ops
from ppsuite.tasks.detect.assignment import assign, ignored_cells
from ppsuite.tasks.detect.step import Job

STEPS = 6  # the first is not counted


def main(data: str, name: str = "yolods_lite", *changes: str) -> None:
    ops.set_threads(1)
    recipe = override(load_recipe(name), {"heads": "boxes", **dict(change.split("=") for change in changes)})
    job, rng, rows = Job(recipe, formats.read(data, "boxes", "train"), None), np.random.default_rng(0), []
    stream = job.streams["boxes"]
    for _ in range(STEPS):
        batch = stream.batch(rng.integers(len(stream), size=recipe.train.batch_size).tolist(), rng, 0)
        with paddle.no_grad():
            boxes, logits = job.network(paddle.to_tensor(batch["images"]))
        began = time.process_time()
        assign(boxes.numpy(), logits.numpy(), batch, recipe.loss.positives)
        ignored_cells(batch)
        assigned = time.process_time()
        sum(job.losses("boxes", batch, rng).values()).backward()
        rows.append((len(batch["boxes"]), assigned - began, time.process_time() - assigned))
    count, assigning, step = np.mean(rows[1:], axis=0)
    print(f"{count:.0f} boxes a batch: {1e3 * assigning:.1f} ms of {1e3 * step:.0f} ms, {assigning / step:.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Fold balance on TACO against iterative-stratification, and the cost of splitting a million boxes.

PPSUITE_DATA=FOLDER python benchmarks/folds.py
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from iterstrat.ml_stratifiers import MultilabelStratifiedKFold
from large_coco import generate

from ppsuite import formats
from ppsuite.curation.contents import class_counts
from ppsuite.curation.folds import assign_folds

K, SEEDS = 5, 10


def balance(counts: np.ndarray, fold_of: np.ndarray) -> list[float]:
    """The spread of fold sizes; the mean departure from an even share of objects, and of pictures; classes missed."""
    objects, pictures = (np.eye(K)[fold_of].T @ amounts for amounts in (counts, counts > 0))
    departures = [100 * np.abs(own / own.mean(axis=0) - 1).mean() for own in (objects, pictures)]
    return [np.ptp(np.bincount(fold_of)), *departures, (objects == 0).sum()]


def on_taco(path: Path) -> None:
    dataset = formats.read(path)
    counts = class_counts(dataset)[1].toarray()
    counts = counts[:, counts.any(axis=0)]

    def peer(seed: int) -> np.ndarray:
        splits = MultilabelStratifiedKFold(K, shuffle=True, random_state=seed).split(counts, counts > 0)
        return sum(fold * np.isin(np.arange(len(counts)), val) for fold, (_, val) in enumerate(splits))

    print("| | Spread of sizes | Objects, % off | Pictures, % off | Classes absent from a fold |")
    for name, split in (("iterative-stratification", peer), ("ppsuite", lambda s: assign_folds(dataset, K, s).fold_of)):
        means = np.mean([balance(counts, split(seed)) for seed in range(SEEDS)], axis=0)
        print(f"| {name} | " + " | ".join(f"{value:.1f}" for value in means) + " |")


def at_scale() -> None:
    with tempfile.TemporaryDirectory() as folder:
        generate(path := Path(folder) / "labels.json")
        start = time.perf_counter()
        command = [sys.executable, "-m", "ppsuite", "data", "folds", path, "--out", Path(folder) / "folds"]
        table = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
        wall, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    widest = max(int(row.split()[-1]) for row in table[1:-1])
    print(
        f"100,000 images, a million boxes: {wall:.1f} s, {usage.ru_utime + usage.ru_stime:.1f} s of processor time, "
        f"peak {usage.ru_maxrss / 2**20:.2f} GB, widest spread of a class {widest}"
    )


if __name__ == "__main__":
    on_taco(Path(os.environ["PPSUITE_DATA"]) / "formats" / "taco" / "annotations.json")
    at_scale()

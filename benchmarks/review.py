"""How many deliberately damaged pictures `data review` ranks in its top fifth.

python benchmarks/review.py DATA PART PREDICTIONS

In a tenth of the part's pictures, one box is removed or given another class. The predictions must come from a model
that did not train on that part.
"""

import sys
from dataclasses import replace

import numpy as np

from ppsuite import formats
from ppsuite.curation.doubts import find_doubts, suspicion
from ppsuite.records import Sample

TRIALS = 40


def damaged(sample: Sample, remove: bool, classes: list[str], rng: np.random.Generator) -> Sample:
    found = sample.instances[np.arange(len(sample.instances))]
    place = rng.integers(len(found))
    found.labels[place] = rng.permutation([name for name in classes if name != found.labels[place]]).tolist()[0]
    return replace(sample, instances=found[np.arange(len(found)) != place] if remove else found)


def main(data: str, part: str, pred: str) -> None:
    truth = formats.read(data, "boxes", part)
    predicted = formats.align(truth, formats.read(pred, "boxes"))
    labelled = [place for place, sample in enumerate(truth.samples) if sample.instances]
    caught = []
    for seed in range(TRIALS):
        rng, samples = np.random.default_rng(seed), list(truth.samples)
        chosen = rng.choice(labelled, round(len(truth) / 10), replace=False)
        removed = (np.arange(len(chosen)) + seed) % 2 == 0
        for place, remove in zip(chosen, removed, strict=True):
            samples[place] = damaged(samples[place], remove, truth.classes, rng)
        ranked = np.argsort([-suspicion(doubts) for doubts in find_doubts(samples, predicted)], kind="stable")
        hits = np.isin(chosen, ranked[: len(truth) // 5])
        caught.append([hits.mean(), hits[removed].mean(), hits[~removed].mean()])
    both, removed, relabelled = np.mean(caught, axis=0)
    print(f"{len(truth)} pictures, {TRIALS} trials. In the top fifth, where chance gives 20%:")
    worst = np.min(caught, axis=0)[0]
    print(f"all {both:.0%} (worst trial {worst:.0%}), removed {removed:.0%}, relabelled {relabelled:.0%}")


if __name__ == "__main__":
    main(*sys.argv[1:])

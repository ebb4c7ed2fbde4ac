"""Merging decoded results by vote."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ppsuite.geometry.polygons import overlaps
from ppsuite.records import Instances, Sample

_SAME_IOU = 0.5


def vote(found: Sequence[Sample]) -> Sample:
    """The text with the largest total score, and the objects that at least half of the results hold."""
    totals: dict[str | None, float] = defaultdict(float)
    for sample in found:
        totals[sample.text] += sample.extras.get("score", 1.0)
    winner = max(found, key=lambda sample: (totals[sample.text], sample.extras.get("score", 1.0)))
    groups = [sample.instances for sample in found if sample.instances is not None]
    return replace(winner, instances=_agreed(groups) if groups else None)


def _agreed(groups: Sequence[Instances]) -> Instances:
    """Each object as its surest result drew it."""
    pooled = Instances.concat(groups)
    voters = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    outlines = pooled.outlines()
    pairs = overlaps(outlines, outlines)
    pairs = pairs.only((pairs.iou > _SAME_IOU) & (pooled.labels[pairs.rows] == pooled.labels[pairs.columns]))
    starts = np.searchsorted(pairs.rows, np.arange(len(pooled) + 1))
    free, kept = np.ones(len(pooled), bool), []
    for place in range(len(pooled)) if pooled.scores is None else np.argsort(-pooled.scores, kind="stable"):
        alike = pairs.columns[starts[place] : starts[place + 1]]
        if free[place] and 2 * len({voters[place], *voters[alike[free[alike]]]}) >= len(groups):
            kept.append(place)
            free[alike] = False
    return pooled[np.array(kept, np.intp)]

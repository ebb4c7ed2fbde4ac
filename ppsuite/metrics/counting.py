"""What the protocols for outlined text share: counts pooled over images, and "don't care" regions."""

from typing import Any

import numpy as np

from ppsuite.geometry.polygons import Overlaps, overlaps
from ppsuite.records import Dataset, Instances, Sample


class PooledCounts:
    """Precision, recall and F over all images together. A protocol adds to the counts in `count`."""

    def __init__(self, truth: Dataset) -> None:
        self.true = self.predicted = 0
        self.recalled = self.correct = 0.0

    def update(self, truth: Sample, predicted: Sample) -> None:
        if truth.instances is not None:
            self.count(truth.instances, predicted.instances or Instances.of())

    def count(self, truth: Instances, predicted: Instances) -> None:
        raise NotImplementedError

    def summary(self) -> dict[str, Any]:
        precision = self.correct / self.predicted if self.predicted else 0.0
        recall = self.recalled / self.true if self.true else 0.0
        f = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
        return {"precision": precision, "recall": recall, "f": f}

    def cared_for(self, truth: Instances, predicted: Instances) -> Overlaps:
        """Count and pair what is left without ignored regions and the detections more than half inside one."""
        pairs = overlaps(truth.outlines(), predicted.outlines())
        dropped = np.zeros(len(predicted), bool)
        dropped[pairs.columns[truth.ignore[pairs.rows] & (pairs.of_column > 0.5)]] = True
        self.true += int((~truth.ignore).sum())
        self.predicted += int((~dropped).sum())
        return pairs.only(~truth.ignore[pairs.rows] & ~dropped[pairs.columns])

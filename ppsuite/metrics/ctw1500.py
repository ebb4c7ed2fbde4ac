"""The CTW1500 protocol as PAN's evaluator applies it: a detection covers every free line with an IoU of 0.5 or more."""

from collections import defaultdict

from ppsuite.metrics.counting import PooledCounts
from ppsuite.records import Instances


class Ctw1500(PooledCounts):
    def count(self, truth: Instances, predicted: Instances) -> None:
        pairs = self.cared_for(truth, predicted)
        pairs = pairs.only(pairs.iou >= 0.5)
        lines = defaultdict(set)
        for row, column in zip(pairs.rows, pairs.columns, strict=True):
            lines[column].add(row)
        covered: set[int] = set()
        for column in sorted(lines):
            if not lines[column] <= covered:
                covered |= lines[column]
                self.recalled += 1
                self.correct += 1

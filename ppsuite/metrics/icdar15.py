"""The ICDAR 2015 protocol: one-to-one matches at an IoU above 0.5, in file order."""

from ppsuite.metrics.counting import PooledCounts
from ppsuite.records import Instances


class Icdar15(PooledCounts):
    def count(self, truth: Instances, predicted: Instances) -> None:
        pairs = self.cared_for(truth, predicted)
        pairs = pairs.only(pairs.iou > 0.5)
        found, used = set(), set()
        for row, column in zip(pairs.rows, pairs.columns, strict=True):
            if row not in found and column not in used:
                found.add(row)
                used.add(column)
        self.recalled += len(found)
        self.correct += len(used)

"""DetEval as Total-Text applies it: one-to-one matches, then splits and merges at a discount."""

from collections import defaultdict

import numpy as np

from ppsuite.metrics.counting import PooledCounts
from ppsuite.records import Instances

RECALL_AREA = 0.7
PRECISION_AREA = 0.6
DISCOUNT = 0.8


class DetEval(PooledCounts):
    def count(self, truth: Instances, predicted: Instances) -> None:
        pairs = self.cared_for(truth, predicted)
        rows, columns, sigma, tau = pairs.rows, pairs.columns, pairs.of_row, pairs.of_column
        found, used = np.zeros(len(truth), bool), np.zeros(len(predicted), bool)

        def credit(chosen: list[int], whole: bool, recall: float, precision: float) -> None:
            if len(chosen) == 1:
                whole, recall, precision = sigma[chosen[0]] >= RECALL_AREA and tau[chosen[0]] >= PRECISION_AREA, 1, 1
            if whole:
                found[rows[chosen]] = used[columns[chosen]] = True
                self.recalled += recall
                self.correct += precision

        alone = np.ones(len(rows), bool)
        for enough in (sigma > RECALL_AREA, tau > PRECISION_AREA):
            for places, size in ((rows, len(truth)), (columns, len(predicted))):
                alone &= enough & (np.bincount(places[enough], minlength=size)[places] == 1)
        for pair in np.flatnonzero(alone).tolist():
            credit([pair], True, 1, 1)

        of_truth, of_detection = defaultdict(list), defaultdict(list)
        for pair in range(len(rows)):
            of_truth[rows[pair]].append(pair)
            of_detection[columns[pair]].append(pair)
        for row, touching in sorted(of_truth.items()):
            if not found[row] and len(touching) > 1:
                pieces = [pair for pair in touching if tau[pair] >= PRECISION_AREA and not used[columns[pair]]]
                credit(pieces, sigma[pieces].sum() >= RECALL_AREA, DISCOUNT, DISCOUNT * len(pieces))
        for column, touching in sorted(of_detection.items()):
            if not used[column] and len(touching) > 1:
                # The official script holds sigma, too, to the precision threshold here.
                words = [pair for pair in touching if sigma[pair] >= PRECISION_AREA and not found[rows[pair]]]
                credit(words, tau[words].sum() >= PRECISION_AREA, DISCOUNT * len(words), DISCOUNT)

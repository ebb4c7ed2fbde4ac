"""The Pascal VOC 2007 protocol: precision at eleven recalls, at an IoU of 0.5."""

import numpy as np
from numpy.typing import NDArray

from ppsuite.geometry.boxes import box_iou
from ppsuite.metrics.ranking import HIT, MATCHING_IOU, MISS, UNCOUNTED, Boxes, Curve, RankedBoxes

_INCLUSIVE = np.array([0, 0, 1, 1])  # the development kit counts a box's last row and column as inside it


class Voc07(RankedBoxes):
    keys = ("map50",)

    def judge(self, truth: Boxes, predicted: Boxes) -> NDArray[np.int64]:
        """A prediction claims the object that it overlaps most, even one that is taken or difficult."""
        iou = box_iou((predicted.boxes + _INCLUSIVE)[:, None], truth.boxes + _INCLUSIVE)
        claiming = np.flatnonzero(iou.max(axis=1) >= MATCHING_IOU)
        claimed = iou.argmax(axis=1)[claiming]
        verdicts = np.full(len(iou), MISS)
        verdicts[claiming[np.unique(claimed, return_index=True)[1]]] = HIT
        verdicts[claiming[truth.ignore[claimed]]] = UNCOUNTED
        return verdicts

    def average_precisions(self, curves: dict[str, Curve]) -> dict[str, dict[str, float]]:
        recalls = np.arange(11) / 10
        return {name: {"map50": float(curve.best_precision(recalls).mean())} for name, curve in curves.items()}

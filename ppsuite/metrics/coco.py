"""The COCO protocol for boxes: precision at 101 recalls and ten IoUs from 0.5 to 0.95, by the hotcoco library."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsuite.geometry.boxes import box_area, box_intersection, box_iou
from ppsuite.metrics.ranking import HIT, MATCHING_IOU, MISS, UNCOUNTED, Boxes, Curve, RankedBoxes, joined


class Coco(RankedBoxes):
    """An ignored object counts as a crowd. The 100 best predictions of each class in a picture count for "map"."""

    keys = ("map", "map50")

    def judge(self, truth: Boxes, predicted: Boxes) -> NDArray[np.int64]:
        """A prediction takes the free object that it overlaps most. Failing that, a crowd excuses it."""
        in_crowd = box_intersection(predicted.boxes[:, None], truth.boxes[truth.ignore])
        excused = (in_crowd >= MATCHING_IOU * np.maximum(box_area(predicted.boxes), 1e-12)[:, None]).any(axis=1)
        verdicts = np.where(excused, UNCOUNTED, MISS)
        iou = box_iou(predicted.boxes[:, None], truth.boxes) * ~truth.ignore
        for row in np.flatnonzero(iou.max(axis=1) >= MATCHING_IOU):
            if iou[row, column := iou[row].argmax()] >= MATCHING_IOU:
                verdicts[row], iou[:, column] = HIT, 0
        return verdicts

    def average_precisions(self, curves: dict[str, Curve]) -> dict[str, dict[str, float]]:
        precision = self._precision()
        scores = {name: precision[..., self.numbers[name]] for name in curves}
        return {name: {"map": float(own.mean()), "map50": float(own[0].mean())} for name, own in scores.items()}

    def _precision(self) -> NDArray[np.float64]:
        """IoUs x recalls x classes."""
        from hotcoco import COCO, COCOeval

        (true, true_rows), (found, found_rows) = (_rows(side) for side in zip(*self.pictures, strict=True))
        if not len(found.scores):
            return np.zeros((1, 1, len(self.numbers)))
        columns = zip(true_rows.tolist(), true.classes.tolist(), true.ignore.tolist(), strict=True)
        annotations = [
            {"id": i, "image_id": int(picture), "category_id": label, "bbox": box, "area": 1.0, "iscrowd": int(crowd)}
            for i, ((picture, *box), label, crowd) in enumerate(columns, 1)
        ]
        truth = COCO(
            {
                "images": [{"id": number, "width": 0, "height": 0} for number in range(len(self.pictures))],
                "categories": [{"id": number, "name": str(number)} for number in self.numbers.values()],
                "annotations": annotations,
            }
        )
        evaluation = COCOeval(truth, truth.loadRes(np.column_stack([found_rows, found.scores, found.classes])), "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
        assert evaluation.eval is not None
        return evaluation.eval["precision"][..., 0, -1]  # objects of any area, and the most predictions


def _rows(pictures: tuple[Boxes, ...]) -> tuple[Boxes, NDArray[Any]]:
    """All boxes, and for each its picture's number, x, y, width and height."""
    every = joined(pictures)
    numbers = np.repeat(np.arange(len(pictures)), [len(picture.scores) for picture in pictures])
    return every, np.column_stack([numbers, every.boxes[:, :2], every.boxes[:, 2:] - every.boxes[:, :2]])

"""What the protocols for scored boxes share: precision and recall at each score, and the confusion of classes."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ppsuite.charts import confusion_chart, line_chart
from ppsuite.geometry.boxes import box_iou
from ppsuite.records import Dataset, Instances, Sample

MATCHING_IOU = 0.5
HIT, MISS, UNCOUNTED = 1, 0, -1

_THRESHOLDS = np.arange(100) / 100


class Boxes(NamedTuple):
    """One picture's boxes. Predictions are sorted, the best first."""

    boxes: NDArray[np.float64]
    classes: NDArray[np.int64]
    scores: NDArray[np.float64]
    ignore: NDArray[np.bool_]


@dataclass(frozen=True)
class Curve:
    """One class's predictions over all pictures, the best first, and the precision and recall down to each."""

    objects: int
    scores: NDArray[np.float64]
    precision: NDArray[np.float64]
    recall: NDArray[np.float64]

    def at(self, thresholds: NDArray[np.float64]) -> NDArray[np.float64]:
        """Rows of precision, recall and F, for the predictions that reach each threshold."""
        kept = np.searchsorted(-self.scores, -thresholds, side="right")
        precision, recall = np.append(0, self.precision)[kept], np.append(0, self.recall)[kept]
        return np.stack([precision, recall, 2 * precision * recall / np.maximum(precision + recall, 1e-12)])

    def best_precision(self, recalls: NDArray[np.float64]) -> NDArray[np.float64]:
        """The highest precision at each recall or beyond."""
        envelope = np.maximum.accumulate(np.append(self.precision, 0)[::-1])[::-1]
        return envelope[np.searchsorted(self.recall, recalls - 1e-12)]


class RankedBoxes:
    """A protocol says which predictions are right in `judge`, and what each class scores in `average_precisions`."""

    keys: tuple[str, ...]  #: the protocol's own

    def __init__(self, truth: Dataset) -> None:
        self.numbers = {name: number for number, name in enumerate(dict.fromkeys(truth.classes))}
        self.pictures: list[tuple[Boxes, Boxes]] = []
        self.verdicts: list[NDArray[np.int64]] = []

    def judge(self, truth: Boxes, predicted: Boxes) -> NDArray[np.int64]:
        """HIT, MISS or UNCOUNTED for each prediction of one picture and one class, at `MATCHING_IOU`."""
        raise NotImplementedError

    def average_precisions(self, curves: dict[str, Curve]) -> dict[str, dict[str, float]]:
        """For each of these classes, the protocol's own keys."""
        raise NotImplementedError

    def update(self, truth: Sample, predicted: Sample) -> None:
        if truth.instances is None:
            return
        true, found = self._boxes(truth.instances), self._boxes(predicted.instances or Instances.of())
        found = _take(found, np.argsort(-found.scores, kind="stable"))
        verdicts = np.full(len(found.scores), MISS)
        for number in np.intersect1d(true.classes, found.classes):
            own = found.classes == number
            verdicts[own] = self.judge(_take(true, true.classes == number), _take(found, own))
        self.pictures.append((true, found))
        self.verdicts.append(verdicts)

    def summary(self) -> dict[str, Any]:
        """Means over the classes that have objects. Precision and recall are those at "best_threshold"."""
        curves = self._curves()
        if not curves:
            return dict.fromkeys([*self.keys, "precision", "recall"])
        threshold, per_class = _best_threshold(curves), self.average_precisions(curves)
        for name, curve in curves.items():
            precision, recall, _ = curve.at(np.array([threshold]))[:, 0].tolist()
            per_class[name].update(precision=precision, recall=recall)
        keys = next(iter(per_class.values()))
        means = {key: float(np.mean([row[key] for row in per_class.values()])) for key in keys}
        counted = {name: {"objects": curve.objects, **per_class[name]} for name, curve in curves.items()}
        return {**means, "best_threshold": threshold, "per_class": counted}

    def charts(self) -> dict[str, NDArray[np.uint8]]:
        curves = dict(sorted(self._curves().items(), key=lambda item: -item[1].objects))
        if not curves:
            return {}
        threshold, recalls = _best_threshold(curves), np.linspace(0, 1, 501)
        precisions = {name: (recalls, curve.best_precision(recalls)) for name, curve in curves.items()}
        fs = {name: (_THRESHOLDS, curve.at(_THRESHOLDS)[2]) for name, curve in curves.items()}
        title = f"Boxes at IoU {MATCHING_IOU}"
        return {
            "precision-recall": line_chart(precisions, "recall", "precision", title),
            "thresholds": line_chart(fs, "threshold", "F", f"{title}: the best threshold is {threshold}"),
            "confusion-boxes": confusion_chart(
                self.confusion(threshold), [*self.numbers, "(nothing)"], f"{title}, threshold {threshold}"
            ),
        }

    def confusion(self, threshold: float) -> NDArray[np.int64]:
        """Counts by true class (rows) and predicted class. The last row has false boxes, the last column missed ones.

        Boxes are paired whatever their classes: those of one class first, then by IoU.
        """
        nothing = len(self.numbers)
        counts = np.zeros((nothing + 1, nothing + 1), np.int64)
        for true, found in self.pictures:
            found = _take(found, found.scores >= threshold)
            iou = box_iou(true.boxes[:, None], found.boxes)
            rows, columns = np.nonzero((iou >= MATCHING_IOU) & ~true.ignore[:, None])
            order = np.lexsort((-iou[rows, columns], true.classes[rows] != found.classes[columns]))
            answers, spare = np.full(len(true.classes), nothing), np.ones(len(found.classes), bool)
            for row, column in zip(rows[order], columns[order], strict=True):
                if answers[row] == nothing and spare[column]:
                    answers[row], spare[column] = found.classes[column], False
            spare &= ~(iou[true.ignore] >= MATCHING_IOU).any(axis=0)
            np.add.at(counts, (true.classes[~true.ignore], answers[~true.ignore]), 1)
            np.add.at(counts[nothing], found.classes[spare], 1)
        return counts

    def _boxes(self, instances: Instances) -> Boxes:
        classes = [self.numbers.setdefault(label, len(self.numbers)) for label in instances.labels]
        scores = np.ones(len(instances)) if instances.scores is None else instances.scores
        return Boxes(instances.boxes, np.array(classes, np.int64), scores, instances.ignore)

    def _curves(self) -> dict[str, Curve]:
        if not self.pictures:
            return {}
        true, found = (joined(side) for side in zip(*self.pictures, strict=True))
        objects = np.bincount(true.classes[~true.ignore], minlength=len(self.numbers))
        verdicts, order = np.concatenate(self.verdicts), np.lexsort((-found.scores, found.classes))
        order = order[verdicts[order] != UNCOUNTED]
        by_class = np.split(order, np.searchsorted(found.classes[order], np.arange(1, len(objects))))
        curves = {}
        for name, count, own in zip(self.numbers, objects.tolist(), by_class, strict=False):
            if count:
                hits = np.cumsum(verdicts[own] == HIT)
                curves[name] = Curve(count, found.scores[own], hits / np.arange(1, len(own) + 1), hits / count)
        return curves


def joined(pictures: tuple[Boxes, ...]) -> Boxes:
    """The boxes of several pictures, one after another."""
    return Boxes(*map(np.concatenate, zip(*pictures, strict=True)))


def _take(boxes: Boxes, index: NDArray[Any]) -> Boxes:
    return Boxes(*(column[index] for column in boxes))


def _best_threshold(curves: dict[str, Curve]) -> float:
    """Where the classes' mean F is highest; of equals, the middle one."""
    f = np.mean([curve.at(_THRESHOLDS)[2] for curve in curves.values()], axis=0)
    best = _THRESHOLDS[f >= f.max() - 1e-12]
    return float(best[len(best) // 2])

"""Where predictions call labels into doubt.

A score says little by itself: models are shy of some classes, and some sets leave many objects unlabelled. So each is
first turned into the share of its class's predictions, at about that score, that the labels bear out.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import isotonic_regression

from ppsuite.geometry.boxes import box_area, box_intersection, box_iou
from ppsuite.records import IGNORE_INDEX, Instances, Sample

_SAME = 0.5  # the IoU of two boxes of one object
_NEAR = 0.2  # the least IoU of a loose box
_TIGHT = 0.75
_PRIOR = 20  # labels of a class, at which its record counts as much as the raw scores
_LEAST = 0.05  # a weaker doubt is not told
_MOST_PREDICTIONS = 3000  # in a picture


@dataclass(frozen=True)
class Doubt:
    """`kind` is "missing", "wrong-class", "loose", "unseen", "wrong-text" or "wrong-mask"."""

    kind: str
    score: float  #: from 0 to 1; it orders doubts, and is no probability
    message: str
    label: list[float] | None = None  #: the labelled box
    predicted: list[float] | None = None


class _Meeting:
    """One picture's labels and predictions. Each prediction, the surest first, takes a free label of its class."""

    def __init__(self, labels: Instances, found: Instances) -> None:
        scores = np.ones(len(found)) if found.scores is None else found.scores
        order = np.argsort(-scores, kind="stable")[:_MOST_PREDICTIONS]
        found, self.scores, self.labels = found[order], scores[order], labels[~labels.ignore]
        self.found, self.iou = found, box_iou(found.boxes[:, None], self.labels.boxes)
        self.same_class = found.labels[:, None] == self.labels.labels
        shared = box_intersection(found.boxes[:, None], labels.boxes[labels.ignore])
        self.excused = (shared > _SAME * box_area(found.boxes)[:, None]).any(axis=1)
        self.partners = np.full(len(self.labels), -1)  #: each label's prediction
        free = self.iou * self.same_class
        for row in np.flatnonzero(free.max(axis=1, initial=0) >= _SAME):
            if free[row, column := free[row].argmax()] >= _SAME:
                self.partners[column], free[:, column] = row, 0
        self.matched = np.isin(np.arange(len(found)), self.partners)
        self.support = np.append(self.scores, 0)[self.partners]  #: the score of each label's prediction


class _Record:
    """How one class's labels and predictions agree over all pictures."""

    def __init__(self, outcomes: list[tuple[float, bool]], supports: list[float]) -> None:
        scores, matched = np.array(outcomes or [(0.0, False)], float).T
        self.scores, places, counts = np.unique(scores, return_inverse=True, return_counts=True)
        self.borne_out = isotonic_regression(np.bincount(places, matched) / counts, weights=counts).x
        self.supports = np.sort(supports)
        self.trust = 0.9 * len(supports) / (len(supports) + _PRIOR)

    def belief(self, score: float) -> float:
        """That a prediction of this score is a true object."""
        place = min(np.searchsorted(self.scores, score), len(self.scores) - 1)
        return float(self.trust * self.borne_out[place] + (1 - self.trust) * min(score, 1))

    def surprise(self, support: float) -> float:
        """The share of labels that the model bears out more strongly."""
        return float(len(self.supports) - np.searchsorted(self.supports, support, "right")) / (len(self.supports) + 1)


def find_doubts(truth: Sequence[Sample], predicted: Sequence[Sample]) -> list[list[Doubt]]:
    """For each picture, its doubts, the strongest first. Objects of any shape are compared by their boxes."""

    def meetings() -> Iterator[_Meeting | None]:  # made twice, as all pictures' overlaps would not fit in memory
        for true, found in zip(truth, predicted, strict=True):
            yield (
                None if true.instances is None or found.instances is None else _Meeting(true.instances, found.instances)
            )

    outcomes, supports = defaultdict(list), defaultdict(list)
    for met in filter(None, meetings()):
        for i in np.flatnonzero(met.matched | ~met.excused):
            outcomes[met.found.labels[i]].append((met.scores[i], met.matched[i]))
        for label, support in zip(met.labels.labels, met.support, strict=True):
            supports[label].append(support)
    records = {name: _Record(outcomes[name], supports[name]) for name in {*outcomes, *supports}}
    doubts = (
        [*(_of_objects(met, records) if met else _of_text(true, found)), *_of_map(true, found)]
        for met, true, found in zip(meetings(), truth, predicted, strict=True)
    )
    return [sorted((doubt for doubt in own if doubt.score >= _LEAST), key=lambda doubt: -doubt.score) for own in doubts]


def suspicion(doubts: Sequence[Doubt]) -> float:
    """The strongest doubt decides; the next ones only order pictures that are otherwise alike."""
    scores = [doubt.score for doubt in doubts] + [0.0] * 3
    return 0.97 * scores[0] + 0.02 * scores[1] + 0.01 * scores[2]


def _of_objects(met: _Meeting, records: dict[str, _Record]) -> Iterator[Doubt]:
    found, labels = met.found, met.labels
    spare = ~met.matched & ~met.excused

    def belief(row: int | np.integer) -> float:
        return records[found.labels[row]].belief(met.scores[row])

    for column, (name, box, partner) in enumerate(zip(labels.labels, labels.boxes.tolist(), met.partners, strict=True)):
        iou, surprise = met.iou[:, column], records[name].surprise(met.support[column])
        options = [Doubt("unseen", 0.4 * surprise * (partner < 0), f"the model sees no {name} here", box)]
        rivals = spare & ~met.same_class[:, column] & (iou >= _SAME) & (met.scores > met.support[column])
        for row in np.flatnonzero(rivals)[:1]:
            # Two witnesses: the model believes in another class, and has unusually little belief in this one.
            either = 1 - (1 - belief(row)) * (1 - surprise * min(3 * belief(row), 1))
            score = either * (1 - (met.support[column] / met.scores[row]) ** 2)
            message = f"labelled {name}, and the model says {found.labels[row]} ({met.scores[row]:.2f})"
            options.append(Doubt("wrong-class", score, message, box, found.boxes[row].tolist()))
        near = spare & met.same_class[:, column] & (iou >= _NEAR) & (met.scores > 2 * met.support[column])
        near &= met.iou.max(axis=1, initial=0) < _SAME
        for row in [*np.flatnonzero(near)[:1], *[partner][: int(partner >= 0)]]:
            score = belief(row) * min((_TIGHT - iou[row]) / 0.35, 1)
            message = f"the {name}'s box overlaps the model's ({met.scores[row]:.2f}) by only {iou[row]:.2f}"
            options.append(Doubt("loose", score, message, box, found.boxes[row].tolist()))
            spare[row] = False
        if partner >= 0 and labels.texts is not None and found.texts is not None:
            options += _misread(labels.texts[column], found.texts[partner], met.scores[partner], box)
        yield max(options, key=lambda doubt: doubt.score)
    spare &= met.iou.max(axis=1, initial=0) < _SAME
    for row in np.flatnonzero(spare):
        if spare[row] and (score := belief(row)) >= _LEAST:
            spare &= box_iou(found.boxes[row], found.boxes) < _SAME
            message = f"the model sees an unlabelled {found.labels[row]} ({met.scores[row]:.2f})"
            yield Doubt("missing", score, message, None, found.boxes[row].tolist())


def _of_text(true: Sample, found: Sample) -> list[Doubt]:
    return _misread(true.text, found.text, found.extras.get("score", 1.0))


def _misread(labelled: str | None, read: str | None, score: float, box: list[float] | None = None) -> list[Doubt]:
    if not (labelled and read) or labelled.casefold() == read.casefold():
        return []
    return [Doubt("wrong-text", float(score), f"labelled '{labelled}', and the model reads '{read}'", box)]


def _of_map(true: Sample, found: Sample) -> Iterator[Doubt]:
    if not (true.has_semantic and found.has_semantic):
        return
    ours, theirs = (np.atleast_3d(np.asarray(sample.semantic_map())) for sample in (true, found))
    if ours.shape == theirs.shape:
        counted: NDArray[np.bool_] = (ours != IGNORE_INDEX).all(axis=2) & ((ours != 0) | (theirs != 0)).any(axis=2)
        share = float((ours != theirs).any(axis=2)[counted].sum() / max(counted.sum(), 1))
        yield Doubt("wrong-mask", share, f"the model disagrees on {share:.0%} of the pixels that are not background")

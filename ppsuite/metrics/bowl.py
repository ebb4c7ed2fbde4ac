"""The score of the 2018 Data Science Bowl: TP / (TP + FP + FN), averaged over ten IoU thresholds, then over images."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely

from ppsuite.formats.objects.exporting import regions
from ppsuite.formats.semantic import size_of
from ppsuite.geometry.masks import Patch
from ppsuite.records import Dataset, Instances, Sample

_THRESHOLDS = np.arange(50, 100, 5)  # per cent, so that an IoU of exactly 0.7 is not "above 0.7" by rounding


class Bowl:
    """An empty picture scores 1 if nothing is found in it. Classes must agree where the truth has several."""

    def __init__(self, truth: Dataset) -> None:
        self.semantic_classes = truth.semantic_classes
        self.by_class = len(truth.classes) > 1
        self.scores: list[float] = []

    def update(self, truth: Sample, predicted: Sample) -> None:
        if truth.instances is None and not truth.has_semantic:
            return
        true, found = self._objects(truth), self._objects(predicted)
        size = size_of(truth if truth.width or not predicted.width else predicted)
        ours, theirs = true.patches(*size), found.patches(*size)
        true_areas, found_areas = (np.array([patch.area for patch in group], np.int64) for group in (ours, theirs))
        rows, columns, shared = _intersections(ours, theirs)
        unions = true_areas[rows] + found_areas[columns] - shared

        excused = np.zeros(len(found), bool)
        excused[columns[true.ignore[rows] & (2 * shared > found_areas[columns])]] = True
        eligible = (2 * shared > unions) & ~true.ignore[rows]
        if self.by_class:
            eligible &= true.labels[rows] == found.labels[columns]
        matched, taken_rows, taken_columns = [], set(), set()
        for pair in sorted(np.flatnonzero(eligible), key=lambda pair: -shared[pair] / unions[pair]):
            if rows[pair] not in taken_rows and columns[pair] not in taken_columns:
                matched.append(pair)
                taken_rows.add(rows[pair])
                taken_columns.add(columns[pair])
        excused[columns[matched]] = False
        hits = (100 * shared[matched] > _THRESHOLDS[:, None] * unions[matched]).sum(axis=1)
        total = np.count_nonzero(~true.ignore) + np.count_nonzero(~excused)
        self.scores.append(float(np.mean(hits / (total - hits))) if total else 1.0)

    def summary(self) -> dict[str, Any]:
        return {"bowl": float(np.mean(self.scores)) if self.scores else None}

    def _objects(self, sample: Sample) -> Instances:
        """Its own, or else the connected regions of its semantic map."""
        if sample.instances is not None:
            return sample.instances
        semantic, names = sample.semantic_map(), getattr(sample, "semantic_classes", self.semantic_classes)
        return Instances.of() if semantic is None else regions(semantic, names)


def _intersections(first: Sequence[Patch], second: Sequence[Patch]) -> tuple[Any, Any, Any]:
    """The places of the pairs whose boxes meet, and the pixels that each pair shares."""
    a, b = (shapely.box(*np.reshape([patch.box for patch in group], (-1, 4)).T) for group in (first, second))
    rows, columns = shapely.STRtree(b).query(a)
    shared = [_shared(first[row], second[column]) for row, column in zip(rows, columns, strict=True)]
    return rows, columns, np.array(shared, np.int64)


def _shared(a: Patch, b: Patch) -> int:
    left, top, right, bottom = max(a.x, b.x), max(a.y, b.y), *map(min, a.box[2:], b.box[2:])
    one, other = (p.bits[top - p.y : bottom - p.y, left - p.x : right - p.x] for p in (a, b))
    return int(np.count_nonzero(one & other))

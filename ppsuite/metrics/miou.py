"""Intersection over union and Dice of pixels, pooled over all pictures, then averaged over classes."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsuite.charts import confusion_chart
from ppsuite.errors import UserError
from ppsuite.formats.semantic import BACKGROUND, is_background, rasterize, with_background
from ppsuite.records import IGNORE_INDEX, Dataset, Instances, Sample

_CHUNK = 2**22  # pixels counted at once: `bincount` widens them to 64 bits


class MeanIou:
    """The background is a class like any other. One that is neither true nor predicted anywhere is left out."""

    def __init__(self, truth: Dataset) -> None:
        self.has_maps = any(sample.has_semantic for sample in truth.samples)
        self.has_shapes = any(_has_shapes(sample.instances) for sample in truth.samples)
        self.classes = list(truth.semantic_classes if self.has_maps else with_background(truth.classes))
        #: For each class: shared, true and predicted pixels.
        self.counts: dict[str, NDArray[np.int64]] = defaultdict(lambda: np.zeros(3, np.int64))
        self.confusion = Counter[tuple[str, str]]()  #: pixels by true and predicted class

    def update(self, truth: Sample, predicted: Sample) -> None:
        if not (truth.has_semantic or self._objects_count(truth, predicted)):
            return
        guess, names = self._predicted(predicted)
        true, classes = truth.semantic_map(), self.classes
        if true is None:
            classes = classes[1:] if guess.ndim == 3 else classes
            true = rasterize(truth, classes, overlapping=guess.ndim == 3)
        if true.shape[:2] != guess.shape[:2]:
            sizes = "{1} x {0} pixels, and the truth is {3} x {2}".format(*guess.shape[:2], *true.shape[:2])
            raise UserError(f"{predicted.origin or truth.name}: the predicted mask is {sizes}. Save it at that size.")
        names = _in_true_terms(names, classes)
        if true.ndim == guess.ndim == 2:
            self._count_indices(true, classes, guess, names)
        else:
            self._count_layers(true, classes, guess, names)

    def summary(self) -> dict[str, Any]:
        per_class = {
            name: {"iou": shared / (true + guessed - shared), "dice": 2 * shared / (true + guessed)}
            for name in dict.fromkeys([*self.classes, *self.counts])
            for shared, true, guessed in [self.counts[name].tolist()]
            if true + guessed
        }
        if not per_class:
            return {"miou": None, "dice": None}
        miou, dice = np.mean([list(scores.values()) for scores in per_class.values()], axis=0).tolist()
        return {"miou": miou, "dice": dice, "per_class": per_class}

    def charts(self) -> dict[str, NDArray[np.uint8]]:
        if not self.confusion:
            return {}
        names = list(self.summary()["per_class"])
        table = np.array([[self.confusion[true, guessed] for guessed in names] for true in names])
        return {"confusion-masks": confusion_chart(table, names, "Pixels")}

    def _objects_count(self, truth: Sample, predicted: Sample) -> bool:
        """Objects stand in for maps where the data has none. A detector's boxes say nothing about its map."""
        from_detector = predicted.has_semantic and predicted.instances is not None and predicted.instances.masks is None
        return truth.instances is not None and not self.has_maps and (self.has_shapes or not from_detector)

    def _predicted(self, predicted: Sample) -> tuple[NDArray[Any], Sequence[str]]:
        """The map, and its classes' names if they are known."""
        if (semantic := predicted.semantic_map()) is not None:
            names = getattr(predicted, "semantic_classes", ())
            if not names and semantic.ndim == 3:
                names = [name for name in self.classes if not is_background(name)]
            if not names and semantic.ndim == 2 and len(self.classes) == 2 and not (semantic == 1).any():
                semantic = (semantic != 0).view(np.uint8)  # black and white
            return semantic, names
        found = predicted.instances or Instances.of()
        names = with_background(sorted(set(found.labels)))
        return rasterize(predicted, names), names

    def _count_indices(
        self, true: NDArray[Any], classes: Sequence[str], guess: NDArray[Any], names: Sequence[str]
    ) -> None:
        pairs = (true.astype(np.uint16) << 8 | np.minimum(guess, IGNORE_INDEX).astype(np.uint8)).ravel()
        chunks = (np.bincount(pairs[i : i + _CHUNK], minlength=1 << 16) for i in range(0, len(pairs), _CHUNK))
        table = np.reshape(sum(chunks), (256, 256))[:IGNORE_INDEX]
        for row, column in zip(*np.nonzero(table), strict=True):
            name, pixels = _name(classes, row), table[row, column]
            self.counts[name][1] += pixels
            if column != IGNORE_INDEX:
                self.confusion[name, _name(names, column)] += int(pixels)
                self.counts[_name(names, column)] += (pixels * (_name(names, column) == name), 0, pixels)

    def _count_layers(
        self, true: NDArray[Any], classes: Sequence[str], guess: NDArray[Any], names: Sequence[str]
    ) -> None:
        counted = true != IGNORE_INDEX if true.ndim == 2 else True
        for name in dict.fromkeys([*classes, *names]):
            if not is_background(name):
                a, b = _layer(true, classes, name), _layer(guess, names, name) & counted
                self.counts[name] += [np.count_nonzero(bits) for bits in (a & b, a, b)]


def _has_shapes(found: Instances | None) -> bool:
    columns = () if found is None else (found.masks, found.polygons)
    return any(shape is not None for column in columns if column is not None for shape in column)


def _in_true_terms(names: Sequence[str], classes: Sequence[str]) -> Sequence[str]:
    """Classes under the truth's names. Where they share none, numbers pair by place and lone classes pair."""
    known = {BACKGROUND if is_background(name) else name.casefold(): name for name in classes}
    keys = [BACKGROUND if is_background(name) else name.casefold() for name in names]
    ours, theirs = ([key for key in group if key != BACKGROUND] for group in (keys, known))
    if not names or (ours and not set(ours) & set(theirs)):
        if all(map(str.isdigit, ours)) or all(map(str.isdigit, theirs)):
            return [*classes, *names[len(classes) :]]
        if len(ours) == len(theirs) == 1:
            known[ours[0]] = known[theirs[0]]
    return [known.get(key, name) for key, name in zip(keys, names, strict=True)]


def _name(names: Sequence[str], index: Any) -> str:
    return names[index] if index < len(names) else str(index)


def _layer(semantic: NDArray[Any], names: Sequence[str], name: str) -> NDArray[np.bool_]:
    if name not in names:
        return np.zeros(semantic.shape[:2], bool)
    return semantic[..., names.index(name)] if semantic.ndim == 3 else semantic == names.index(name)

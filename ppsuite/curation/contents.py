"""How much of each class every picture holds."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

import numpy as np
from scipy import sparse

from ppsuite.records import Dataset, Sample


def class_counts(dataset: Dataset) -> tuple[list[str], Any]:
    """Class names, and a sparse pictures x classes array.

    It counts objects; else the classes that a semantic map shows, once each; else the characters of a text.
    """
    listed = {name: number for number, name in enumerate(dict.fromkeys(dataset.classes))}
    numbers = defaultdict(count(len(listed)).__next__, listed)
    mapped = [f"{name} (maps)" if listed else name for name in dataset.semantic_classes]
    columns, starts = list[int](), [0]
    for sample in dataset.samples:
        columns += map(numbers.__getitem__, _names(sample, mapped))
        starts.append(len(columns))
    counts = sparse.csr_array((np.ones(len(columns)), columns, starts), (len(dataset), len(numbers)))
    counts.sum_duplicates()
    return list(numbers), counts


def pixel_counts(sample: Sample, classes: Sequence[str]) -> dict[str, int]:
    """The pixels of each class that the sample's semantic map shows."""
    if (semantic := sample.semantic_map()) is None:
        return {}
    counts = semantic.sum(axis=(0, 1)) if semantic.ndim == 3 else np.bincount(semantic.ravel())
    return {name: pixels for name, pixels in zip(classes, counts.tolist(), strict=False) if pixels}


def _names(sample: Sample, semantic_classes: Sequence[str]) -> Iterable[str]:
    if sample.instances is not None:
        return sample.instances.labels.tolist()
    return pixel_counts(sample, semantic_classes) or sample.text or ""

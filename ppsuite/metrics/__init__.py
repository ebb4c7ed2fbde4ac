"""Scoring protocols, one module each.

>>> score(["icdar15"], truth, predictions)
{'precision': 0.83, 'recall': 0.82, 'f': 0.82}
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol

from ppsuite.errors import unknown
from ppsuite.images import write_image
from ppsuite.records import Dataset, Kind, Sample


class Metric(Protocol):
    """Built from the true `Dataset`, which gives the classes. It may also have `charts()`: RGB arrays by name."""

    def update(self, truth: Sample, predicted: Sample) -> None:
        """Count one picture. One that is not labelled for this metric counts for nothing."""

    def summary(self) -> dict[str, Any]:
        """Scores from 0 to 1. Scores by class stand under "per_class", as {class: {key: value}}."""


@dataclass(frozen=True)
class Entry:
    """Where a metric is, the labels that it reads, and the key by which models are compared."""

    location: str
    kind: Kind
    headline: str


METRICS = {
    "icdar15": Entry("icdar15:Icdar15", "text", "f"),
    "ctw1500": Entry("ctw1500:Ctw1500", "text", "f"),
    "deteval": Entry("deteval:DetEval", "text", "f"),
    "ocr": Entry("ocr:WordBags", "text", "f"),
    "words": Entry("words:Words", "words", "accuracy"),
    "miou": Entry("miou:MeanIou", "masks", "miou"),
    "bowl": Entry("bowl:Bowl", "masks", "bowl"),
    "coco": Entry("coco:Coco", "boxes", "map"),
    "voc07": Entry("voc07:Voc07", "boxes", "map50"),
}


def entry(name: str) -> Entry:
    """The table's line for a metric."""
    if name.lower() not in METRICS:
        raise unknown("metric", name, METRICS)
    return METRICS[name.lower()]


def create(name: str, truth: Dataset) -> Metric:
    """A fresh metric for this truth."""
    module, attribute = entry(name).location.split(":")
    return getattr(import_module(f"{__name__}.{module}"), attribute)(truth)


def score(
    names: Sequence[str], truth: Dataset, predictions: Iterable[Sample], charts: Path | None = None
) -> dict[str, Any]:
    """The named metrics in one dictionary, for one prediction to each true sample, in order.

    `charts` is a folder for the metrics' curves and confusion matrices.
    """
    metrics = [create(name, truth) for name in names]
    for sample, predicted in zip(truth.samples, predictions, strict=True):
        for metric in metrics:
            metric.update(sample, predicted)
    scores: dict[str, Any] = {}
    for metric in metrics:
        summary = metric.summary()
        for label, values in summary.pop("per_class", {}).items():
            scores.setdefault("per_class", {}).setdefault(label, {}).update(values)
        scores.update(summary)
        if charts is not None and hasattr(metric, "charts"):
            for name, chart in metric.charts().items():
                write_image(charts / f"{name}.png", chart)
    return scores

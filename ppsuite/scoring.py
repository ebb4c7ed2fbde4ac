"""Scoring result files from any tool against label files, with no model."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ppsuite import formats, metrics
from ppsuite.errors import UserError
from ppsuite.formats.base import UNSIZED
from ppsuite.records import Dataset, Instances, Kind, Sample

log = logging.getLogger(__name__)

_POOR_F = 0.25
_TRIED_IMAGES = 30


def score_files(
    truth: str | Path,
    pred: str | Path,
    metric: str,
    points: formats.Points = "xy",
    format: str | None = None,
    pred_format: str | None = None,
    split: str | None = None,
) -> dict[str, Any]:
    """The metric's scores. `points` is the order in the predictions' text rows; `format` is the truth's.

    >>> score_files("gt.zip", "submit.zip", "icdar15")["f"]
    0.8227
    """
    kind, metric = metrics.entry(metric).kind, metric.lower()
    true = formats.require_sound(formats.read(truth, kind, split, format))
    if not true.samples:
        raise UserError(f"{truth} lists no image, so there is nothing to score.")
    if true.part:
        log.info("Scoring on the %s part: %d images.", true.part, len(true))
    predicted = read_predictions(pred, kind, pred_format, points, true.part)
    if kind == "text":
        predicted.extras.pop("numbered_classes", None)  # text has one class, whatever its number
    for path, dataset in ((truth, true), (pred, predicted)):
        require_texts(metric, dataset, path)
    aligned = formats.align(true, predicted)
    scores = metrics.score([metric], true, aligned)
    if kind == "text" and metric != "ocr" and scores["f"] < _POOR_F:
        _suggest_other_order(metric, true, aligned, points)
    return scores


def read_predictions(
    path: str | Path, kind: Kind | None = None, format: str | None = None, points: formats.Points = "xy", part: str = ""
) -> Dataset:
    """Results from any tool: those for `part`, if they are in parts."""
    try:
        source = formats.discover(path, kind, format, points)
        return formats.require_sound(source.read(part if part in source.parts else None))
    except UserError as error:
        raise UserError(str(error).replace("--from", "--pred-from")) from None


def require_texts(metric: str, dataset: Dataset, path: str | Path) -> None:
    """Refuse files without what a reading metric compares, which would score 0 for no visible reason."""
    samples = dataset.samples
    if metric == "words" and samples and all(sample.text is None for sample in samples):
        raise UserError(
            f"The words metric needs one text for each image, and {path} has outlines. "
            "Use --metric ocr, or cut the words out with `ppsuite data crops`."
        )
    outlined = [sample.instances for sample in samples if sample.instances]
    read = any(found.texts is not None and any(found.texts[~found.ignore]) for found in outlined)
    if metric == "ocr" and outlined and not read and not any(sample.text for sample in samples):
        raise UserError(f"The ocr metric compares texts, and {path} has only outlines. Use --metric icdar15.")
    shaped = any(s.instances is not None or s.has_semantic or UNSIZED in s.extras for s in samples)
    if metric not in ("words", "ocr") and samples and not shaped:
        raise UserError(f"The {metric} metric compares shapes, and {path} has none. Is --metric words meant?")


def _suggest_other_order(metric: str, truth: Dataset, aligned: Sequence[Sample], points: str) -> None:
    few, given = truth.subset(truth.samples[:_TRIED_IMAGES]), aligned[:_TRIED_IMAGES]
    outlines = ((sample.instances or Instances.of()).outlines() for sample in given)
    swapped = [
        replace(sample, instances=Instances.of(polygons=[polygon[:, ::-1] for polygon in polygons]))
        for sample, polygons in zip(given, outlines, strict=True)
    ]
    before, after = (metrics.score([metric], few, samples)["f"] for samples in (given, swapped))
    if after > max(2 * before, _POOR_F):
        message = "Warning: with x and y swapped, the first %d images score F %.2f, not %.2f. Is --points %s meant?"
        log.warning(message, len(few), after, before, points[::-1])

"""`ppsuite.evaluate`."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ppsuite import formats, metrics
from ppsuite.api.loading import ModelName, load
from ppsuite.api.results import Results
from ppsuite.curation.check import require_pictures
from ppsuite.errors import UserError
from ppsuite.progress import track
from ppsuite.runtime.model import Model
from ppsuite.runtime.prediction import Prediction

log = logging.getLogger(__name__)


def evaluate(
    model: ModelName | Model,
    data: str | Path,
    *,
    split: str | None = None,
    metric: str | None = None,
    format: str | None = None,
    out: str | Path | None = None,
    to: str | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Predict on the test part (else val, else all) and score. No picture is ever skipped.

    `format` names the labels' format; `out` and `to` keep the predictions; `options` go to `load`.

    >>> evaluate("runs/pan_lite", "total_text")["f"]
    """
    names = None if metric is None else [name.strip() for name in metric.split(",")]
    kinds = [metrics.entry(name).kind for name in names or ()]
    results = None if out is None else Results(out, to, pictures=False)
    if not isinstance(model, Model):
        model = load(model, scoring=True, **options)
    if kinds and model.kind not in kinds and {model.kind, *kinds} != {"masks", "boxes"}:
        raise UserError(f"The metric {metric} does not score this model. Use {' or '.join(model.metrics)}.")
    truth = formats.read(data, model.kind, split, format)
    require_pictures(truth)
    truth = model.adapt_truth(formats.require_sound(truth))
    if not truth.samples:
        raise UserError(f"{data} has no labelled pictures to score on.")
    log.info("Scoring %s: %d pictures", f"the {truth.part} part of {data}" if truth.part else data, len(truth))

    def predictions(model: Model) -> Iterator[Prediction]:
        for prediction in track(model.stream(truth.samples), len(truth)):
            if results is not None:
                results.add(prediction)
            yield prediction

    charts = None if results is None or results.is_file else results.out
    scores = metrics.score(names or model.metrics, truth, predictions(model), charts)
    if results is not None:
        results.finish(model, truth)
    return {"split": truth.part or "all", "images": len(truth), **scores}

"""`ppsuite score`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ppsuite.cli.printing import Json, print_scores


def score(
    truth: Annotated[Path, Option(help="The labels: a folder, a zip or a file.")],
    pred: Annotated[Path, Option(help="The predictions: a folder, a zip or a file.")],
    metric: Annotated[str, Option(help="icdar15, ctw1500, deteval, ocr, words, miou, bowl, coco or voc07.")],
    points: Annotated[str, Option(metavar="xy|yx", help="The order in the predictions' rows of points.")] = "xy",
    format: Annotated[str | None, Option("--from", help="The truth's format, where it is not recognised.")] = None,
    pred_format: Annotated[str | None, Option("--pred-from", help="The same for the predictions.")] = None,
    split: Annotated[str | None, Option(help="The truth's part. Default: test, else val.")] = None,
    as_json: Json = False,
) -> None:
    """Score result files from any tool, with no model."""
    from ppsuite.scoring import score_files

    order: Any = points.lower()  # `discover` refuses any other
    print_scores(score_files(truth, pred, metric, order, format, pred_format, split), as_json)

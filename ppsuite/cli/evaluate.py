"""`ppsuite eval`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ppsuite.cli.options import (
    Chars,
    Det,
    Device,
    Engine,
    From,
    Merge,
    ModelArgument,
    PixelSize,
    Rec,
    Threads,
    Threshold,
    Tile,
    To,
    Tta,
)
from ppsuite.cli.printing import Json, print_scores


def eval_(
    model: ModelArgument,
    data: Annotated[Path, Option(help="The labelled pictures.")],
    split: Annotated[str | None, Option(help="The part to score. By default test, else val.")] = None,
    metric: Annotated[str | None, Option(help="In place of the model's own metrics.")] = None,
    format: From = None,
    out: Annotated[Path | None, Option(help="A folder or file to keep the predictions in.")] = None,
    to: To = None,
    det: Det = None,
    rec: Rec = None,
    chars: Chars = None,
    threshold: Threshold = None,
    tta: Tta = False,
    tile: Tile = None,
    merge: Merge = "mean",
    pixel_size: PixelSize = None,
    device: Device = "cpu",
    engine: Engine = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Predict on labelled pictures, then score. MODEL may be `ocr`, with --det and --rec."""
    from ppsuite import evaluate

    options = {"threshold": threshold, "device": device, "engine": engine, "threads": threads}
    options |= {
        "det": det,
        "rec": rec,
        "chars": chars,
        "tta": tta,
        "tile": tile,
        "merge": merge,
        "pixel_size": pixel_size,
    }
    print_scores(evaluate(model, data, split=split, metric=metric, format=format, out=out, to=to, **options), as_json)

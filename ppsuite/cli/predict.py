"""`ppsuite predict`."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from typer import Exit

from ppsuite.cli.options import (
    Device,
    Engine,
    Inputs,
    Merge,
    ModelArgument,
    Out,
    PixelSize,
    Threads,
    Threshold,
    Tile,
    To,
    Tta,
)
from ppsuite.cli.printing import Json, print_json
from ppsuite.errors import ImageError, UserError

if TYPE_CHECKING:
    from ppsuite.api.results import Results
    from ppsuite.runtime.model import Model
    from ppsuite.runtime.prediction import Prediction

log = logging.getLogger(__name__)


def predict(
    model: ModelArgument,
    inputs: Inputs,
    out: Out = None,
    to: To = None,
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
    """Run a model of any task on pictures."""
    from ppsuite import load

    loaded = load(
        model,
        threshold=threshold,
        tta=tta,
        tile=tile,
        merge=merge,
        pixel_size=pixel_size,
        device=device,
        engine=engine,
        threads=threads,
    )
    results = open_results(out, to)
    if pixel_size is not None and (results is None or results.format != "csv"):
        log.warning("Warning: --pixel-size changes only the measurements that --out DIR --to csv writes.")
    if results is None and loaded.semantic_classes and not loaded.classes:
        log.info("This model's masks are files: give --out DIR to keep them.")
    print_predictions(loaded, inputs, results, None if as_json else _summary)


def open_results(out: Path | None, to: str | None) -> "Results | None":
    """Where `--out` and `--to` send results."""
    if out is None:
        if to is not None:
            raise UserError("--to names a format; say where to write it with --out.")
        return None
    from ppsuite.api.results import Results

    return Results(out, to)


def print_predictions(
    model: "Model", inputs: Sequence[Path], results: "Results | None", in_words: "Callable[[Prediction], str] | None"
) -> None:
    """Print each result as it comes, in words or else as JSON. A bad picture costs only itself."""
    from ppsuite.runtime.inputs import files_in

    failures: list[ImageError] = []
    files, done = [file for path in inputs for file in files_in(path)], 0

    def skip(error: ImageError) -> None:
        if len(files) == 1 and not done:
            raise error
        failures.append(error)
        log.error("Error: %s", error)

    for prediction in model.stream(files, on_error=skip):
        done += 1
        if results is not None:
            results.add(prediction)
        if in_words is None:
            print_json(prediction.to_json())
        else:
            print(in_words(prediction), flush=True)
    if results is not None and done:
        results.finish(model)
    if failures:
        log.error("%d of %d pictures failed.", len(failures), len(failures) + done)
        raise Exit(1 if done else 2)


def _summary(prediction: "Prediction") -> str:
    parts = [] if prediction.text is None else [prediction.text]
    if prediction.instances is not None:
        counts = Counter(prediction.instances.labels).most_common()
        parts.append(", ".join(f"{count} {label}" for label, count in counts) or "nothing found")
    elif prediction.semantic is not None:
        shares = sorted(prediction.class_shares().items(), key=lambda item: -item[1])
        parts.append(", ".join(f"{share:.1%} {label}" for label, share in shares if share) or "nothing found")
    page = "" if prediction.page is None else f" page {prediction.page}"
    return "\t".join([f"{prediction.name}{page}", *parts])

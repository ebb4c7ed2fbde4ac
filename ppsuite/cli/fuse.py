"""`ppsuite fuse`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ppsuite.cli.options import PredFrom
from ppsuite.cli.printing import Json, print_json, print_table
from ppsuite.errors import UserError


def fuse(
    preds: Annotated[list[Path], Argument(metavar="PRED...", help="Each model's results: COCO, csv or JSON lines.")],
    out: Annotated[Path, Option(help="The fused results: .json, .csv or .jsonl.")],
    method: Annotated[str | None, Option(help="wbf (the default), nmw, nms, soft-nms or soft-nms-linear.")] = None,
    iou: Annotated[float | None, Option(help="Boxes are of one object above this: 0.55, or 0.5 for NMS.")] = None,
    conf_type: Annotated[
        str | None, Option(help="For wbf: avg (the default), max, box_and_model_avg or absent_model_aware_avg.")
    ] = None,
    skip: Annotated[float | None, Option(help="Leave out boxes that score less than this. Default: 0.")] = None,
    weights: Annotated[str | None, Option(metavar="W,W", help="One for each file.")] = None,
    sigma: Annotated[float | None, Option(help="For soft-nms. Default: 0.5.")] = None,
    overflow: Annotated[bool, Option("--overflow", help="For avg: count every box, so scores may pass 1.")] = False,
    images: Annotated[Path | None, Option(metavar="COCO_JSON", help="Gives names, sizes and classes to ids.")] = None,
    tune: Annotated[Path | None, Option(metavar="TRUTH", help="Search for the settings not given here.")] = None,
    metric: Annotated[str | None, Option(help="For --tune: coco (the default), map50 or voc07.")] = None,
    split: Annotated[str | None, Option(help="The part of TRUTH (default: val) or of --images.")] = None,
    to: Annotated[str | None, Option(metavar="FORMAT", help="Where the extension of --out does not tell.")] = None,
    pred_format: PredFrom = None,
    as_json: Json = False,
) -> None:
    """Fuse several models' boxes into one result file."""
    from ppsuite.curation.fuse import fuse_files

    given: dict[str, Any] = {"iou": iou, "skip": skip, "sigma": sigma, "overflow": overflow or None}
    given |= {"method": method and method.lower(), "conf_type": conf_type and conf_type.lower().replace("-", "_")}
    given |= {"weights": None if weights is None else _numbers(weights)}
    settings = {key: value for key, value in given.items() if value is not None}
    done = fuse_files(
        preds, out, images=images, tune=tune, metric=metric, split=split, to=to, pred_format=pred_format, **settings
    )
    if as_json:
        print_json(done)
        return
    if tune:
        rows = [
            *zip(preds, done["alone"], strict=True),
            ("fused, untuned", done["untuned"]),
            ("fused, tuned", done["tuned"]),
        ]
        print_table([f"on {done['held_out']} images not searched on", done["metric"]], rows)
        verdict = "" if done["gain"] > 0 else " Fusion did not help here."
        print(f"Gain over the best model: {done['gain']:+.4f}.{verdict}\nFlags to reuse: {done['flags']}")
    print(f"Fused {done['boxes_in']} boxes in {done['images']} images into {done['boxes_out']}: {out}")
    if done["below_skip"] or done["no_area"]:
        print(f"Left out: {done['below_skip']} that score below --skip, and {done['no_area']} with no area.")


def _numbers(text: str) -> tuple[float, ...]:
    try:
        return tuple(map(float, text.replace(",", " ").split()))
    except ValueError:
        raise UserError(f"--weights takes numbers such as 2,1, not '{text}'.") from None

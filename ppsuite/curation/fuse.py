"""Fusing result files from any tool into one."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ppsuite import formats, metrics
from ppsuite.curation.fusing import fuse_instances
from ppsuite.curation.joining import Joined, is_nameless, join
from ppsuite.curation.tuning import flags_of
from ppsuite.curation.tuning import tune as search
from ppsuite.errors import UserError
from ppsuite.formats.matching import no_match
from ppsuite.formats.objects.coco_writing import without_collector
from ppsuite.formats.writing import writer
from ppsuite.geometry.boxes import box_area
from ppsuite.geometry.fusion import Fusion
from ppsuite.records import Dataset, Kind, Sample
from ppsuite.scoring import read_predictions

log = logging.getLogger(__name__)


@without_collector()
def fuse_files(
    preds: Sequence[str | Path],
    out: str | Path,
    *,
    images: str | Path | None = None,
    tune: str | Path | None = None,
    metric: str | None = None,
    split: str | None = None,
    to: str | None = None,
    pred_format: str | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Write the fused results, and say what was done. `settings` are the fields of `Fusion`; tuning keeps those given.

    >>> fuse_files(["cascade.json", "yolo.csv"], "submission.csv", images="test.json", iou=0.7)["boxes_out"]
    """
    out, fusion = Path(out).expanduser(), Fusion(**settings)
    fusion.require_models(len(preds))
    target = writer(out, to).name
    inputs = [Path(path).expanduser() for path in (*preds, images, tune) if path]
    if out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
        raise UserError(f"--out {out} is one of the inputs. Name another file.")
    if metric and not tune:
        raise UserError("--metric is what --tune searches by. Give --tune TRUTH too.")
    names = [str(path) if path not in preds[:i] else f"{path} ({i + 1})" for i, path in enumerate(preds)]
    files = {name: read_predictions(path, None, pred_format) for name, path in zip(names, preds, strict=True)}
    report: dict[str, Any] = {}
    if images or not tune:
        joined = join(files, _catalogue(images, split) if images else None, closed=bool(images))
    if tune:
        truth = _truth(
            tune, "boxes" if (metric or "map50").lower() == "map50" else metrics.entry(metric or "").kind, split
        )
        labelled = join(files, truth)
        fusion, report = _tuned(labelled, truth, metric or "coco", settings)
        joined = joined if images else labelled.only(labelled.listed())
    if target != "coco" and (nameless := next(filter(is_nameless, joined.pictures.samples), None)):
        raise UserError(
            f"{nameless.origin} knows its images only by id, and {out} needs their names. "
            "Give --images with a COCO file that lists them."
        )
    fused = [_result(sample, row, fusion) for sample, row in zip(joined.pictures.samples, joined.found, strict=True)]
    numbering = {"numbered_classes": joined.pictures.extras.get("numbered_classes")}
    for note in formats.write(replace(joined.pictures, samples=fused, extras=numbering), out, target):
        log.info("%s", note)
    counts = _counts(joined, fusion) | {"boxes_out": sum(len(sample.instances or ()) for sample in fused)}
    return {"out": out, "images": len(fused), **counts, "flags": flags_of(fusion), **report}


def _catalogue(path: str | Path, split: str | None) -> Dataset:
    """Only names, sizes and classes count here, so remarks on the labels are not passed on."""
    source = formats.discover(path)
    found = source.read(split if split in source.parts else None)
    return formats.require_sound(replace(found, problems=[p for p in found.problems if p.severity == "error"]))


def _truth(path: str | Path, kind: Kind, split: str | None) -> Dataset:
    """A test part is searched on only if it is asked for."""
    source = formats.discover(path, kind)
    part = split or next((name for name in ("val", "train", "") if name in source.parts), None)
    if part is None:
        raise UserError(f"{path} has only the parts {', '.join(source.parts)}. Name one to tune on with --split.")
    return formats.require_sound(source.read(part))


def _tuned(joined: Joined, truth: Dataset, metric: str, fixed: dict[str, Any]) -> tuple[Fusion, dict[str, Any]]:
    listed = joined.listed()
    labelled = [place for place in listed if place < len(truth)]
    if listed and not labelled:
        raise no_match(truth, joined.only(listed).pictures.samples)
    if len(labelled) < len(truth):
        log.warning(
            "%d of %d labelled pictures are in no file, and take no part.", len(truth) - len(labelled), len(truth)
        )
    found = search(
        joined.only(labelled), metric, fixed | {"weights": tuple(fixed["weights"])} if "weights" in fixed else fixed
    )
    report = {key: value for key, value in vars(found).items() if key != "fusion"}
    return found.fusion, report | {"gain": found.gain}


def _result(picture: Sample, row: Sequence[Any], fusion: Fusion) -> Sample:
    ids = {key: value for key, value in picture.extras.items() if key == "id"}
    fused = fuse_instances(row, fusion)
    return replace(picture, instances=fused, text=None, semantic=None, load_semantic=None, extras=ids)


def _counts(joined: Joined, fusion: Fusion) -> dict[str, int]:
    groups = [found for row in joined.found for found in row if found]
    return {
        "boxes_in": sum(map(len, groups)),
        "below_skip": sum(int((found.scores < fusion.skip).sum()) for found in groups if found.scores is not None),
        "no_area": sum(int((box_area(found.boxes) == 0).sum()) for found in groups),
    }

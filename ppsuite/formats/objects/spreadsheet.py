"""Measurements for a spreadsheet: one row for each object, and counts for each image. Only written."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsuite.errors import UserError
from ppsuite.formats.base import Format
from ppsuite.formats.objects.exporting import objects_of, plain
from ppsuite.formats.objects.tables import write_table
from ppsuite.formats.semantic import canvas_of
from ppsuite.formats.writing import listed_images
from ppsuite.geometry.masks import Patch
from ppsuite.records import Dataset, Instances, Sample

_ENCODING = "utf-8-sig"  # without the mark, Excel garbles names that are not ASCII


def _measures(patch: Patch, pixels: NDArray[Any] | None, size: tuple[int, int], scale: float) -> dict[str, Any]:
    rows, columns = np.nonzero(patch.bits)
    left, top, right, bottom = patch.box
    found: dict[str, Any] = {"area": float(f"{len(rows) * scale**2:.9g}") if scale != 1 else len(rows)}
    if len(rows):
        centroid = (left + columns.mean() + 0.5, top + rows.mean() + 0.5)
        found |= {f"centroid_{axis}": float(f"{value * scale:.7g}") for axis, value in zip("xy", centroid, strict=True)}
        found["touches_border"] = int(min(left, top) == 0 or right == size[0] or bottom == size[1])
    if len(rows) and pixels is not None:
        means = pixels[patch.window][patch.bits].reshape(len(rows), -1).mean(axis=0, dtype=np.float64)
        found["mean_intensity"] = float(f"{means.mean():.7g}")
        found |= {f"mean_intensity_{n}": float(f"{mean:.7g}") for n, mean in enumerate(means, 1) if len(means) > 1}
    return found


def _rows(sample: Sample, name: str, scale: float, unread: list[str]) -> Iterator[dict[str, Any]]:
    if not (found := sample.instances):
        return
    size = canvas_of(sample)
    try:
        pixels = sample.pixels()
    except UserError:
        pixels = None
    if pixels is None or pixels.shape[1::-1] != size:
        pixels = None
        unread.append(name)
    for i, patch in enumerate(found.patches(*size)):
        row = {"image": name, "object": i + 1, "label": found.labels[i], **_measures(patch, pixels, size, scale)}
        row |= dict(zip(("left", "top", "right", "bottom"), plain(found.boxes[i], 2), strict=True))
        row |= {} if found.scores is None else {"score": plain(found.scores[i], 6)}
        yield row | ({} if found.texts is None else {"text": found.texts[i]})


def measurements(sample: Sample, semantic_classes: Sequence[str], scale: float) -> list[dict[str, Any]]:
    """One picture's rows."""
    dataset, _ = objects_of(Dataset([sample], semantic_classes=list(semantic_classes)))
    return list(_rows(dataset.samples[0], sample.name, scale, []))


def _write(dataset: Dataset, path: Path, images: bool) -> list[str]:
    """`extras["pixel_size"]`, the side of a pixel in any unit, puts areas and centroids in that unit."""
    scale = float(dataset.extras.get("pixel_size") or 1)
    if not 0 < scale < np.inf:
        raise UserError(f"The pixel size must be above 0, not {scale}.")
    dataset, notes = objects_of(dataset)
    path, names, _ = listed_images(dataset, path, "objects.csv", images=False)
    unread: list[str] = []
    rows = [
        row for sample, name in zip(dataset.samples, names, strict=True) for row in _rows(sample, name, scale, unread)
    ]
    always = ("image", "object", "label", "area", "centroid_x", "centroid_y", "mean_intensity", "touches_border")
    header = list(dict.fromkeys([*always, *(key for row in rows for key in row)]))
    write_table(path, header, ([row.get(key, "") for key in header] for row in rows), _ENCODING)
    counts = (Counter((sample.instances or Instances.of()).labels) for sample in dataset.samples)
    write_table(
        path.with_name("counts.csv" if path.name == "objects.csv" else f"{path.stem}_counts.csv"),
        ["image", "count", *(f"count_{name}" for name in dataset.classes)],
        ([name, own.total(), *map(own.__getitem__, dataset.classes)] for name, own in zip(names, counts, strict=True)),
        _ENCODING,
    )
    return notes + [
        f"{len(unread)} images could not be read for their intensities, such as {name}." for name in unread[:1]
    ]


SPREADSHEET = Format(
    "csv",
    ("masks", "boxes"),
    "objects.csv with a row of measurements for each object, and counts.csv with a row for each image",
    write=_write,
    holds=("boxes", "polygons", "masks", "semantic", "labels", "scores", "texts"),
)

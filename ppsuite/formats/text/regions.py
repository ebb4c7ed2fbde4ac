"""Outlined text as every text format has it: from a file's rows to `Instances`, and back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ppsuite.formats.reading import composed
from ppsuite.records import Instances, Problem, Sample

DONT_CARE = "###"
MAX_COORDINATE = 1e7


@dataclass
class Region:
    """One word or line, as its file gives it."""

    where: str
    points: NDArray[np.float64]  #: K x 2
    text: str | None = None
    ignore: bool = False
    score: float | None = None
    extras: dict[str, Any] | None = None


def bad_row(where: str, expected: str, row: str = "") -> Problem:
    seen = f", not {row.strip()[:50]!r}" if row else ""
    return Problem(where, "bad-row", f"expected {expected}{seen}. Correct or remove it.", "error")


def instances(regions: Sequence[Region], problems: list[Problem]) -> Instances:
    """The regions of one image. A label with under three points is skipped; a detection stays, as a false alarm."""
    kept = []
    for region in regions:
        if not (np.abs(region.points) < MAX_COORDINATE).all():
            problems.append(bad_row(region.where, "finite coordinates in pixels"))
        elif not np.isfinite(region.score or 0):
            problems.append(bad_row(region.where, "a confidence from 0 to 1", region.text or ""))
        elif len(region.points) < (1 if region.text is None or region.score is not None else 3):
            message = f"a polygon needs 3 points and this has {len(region.points)}; skipped."
            problems.append(Problem(region.where, "few-points", message))
        else:
            kept.append(region)
    scored, read = any(r.score is not None for r in kept), any(r.text is not None for r in kept)
    return Instances.of(
        polygons=[region.points for region in kept],
        texts=[composed(region.text) for region in kept] if read or not kept else None,
        ignore=[region.ignore or region.text == DONT_CARE for region in kept],
        scores=[1.0 if region.score is None else region.score for region in kept] if scored else None,
        extras=[region.extras or {} for region in kept] if any(region.extras for region in kept) else None,
    )


def regions_of(sample: Sample) -> Iterator[Region]:
    """What a writer puts in rows: texts on one line, and "###" for an ignored region."""
    found = sample.instances or Instances.of()
    for i, outline in enumerate(found.outlines()):
        text = None if found.texts is None else " ".join(found.texts[i].splitlines())
        score = None if found.scores is None else float(found.scores[i])
        extras = None if found.extras is None else found.extras[i]
        yield Region(
            sample.origin, outline, DONT_CARE if found.ignore[i] else text, bool(found.ignore[i]), score, extras
        )


def whole_numbers(points: NDArray[np.float64]) -> str:
    return ",".join(map(str, np.rint(points).astype(np.int64).ravel().tolist()))


def clockwise(points: NDArray[np.float64]) -> NDArray[np.float64]:
    """As seen on a screen, from the same first point."""
    x, y = points.T
    return points if x @ np.roll(y, -1) >= y @ np.roll(x, -1) else np.roll(points[::-1], 1, axis=0)


def quadrilateral(points: NDArray[np.float64]) -> NDArray[np.float64]:
    """Four points as they are; for any other number, the least rectangle round them, clockwise from the top left."""
    if len(points) == 4:
        return points
    corners = clockwise(cv2.boxPoints(cv2.minAreaRect(points.astype(np.float32))).astype(np.float64))
    return np.roll(corners, -corners.sum(axis=1).argmin(), axis=0)

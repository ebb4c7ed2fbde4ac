"""The figures that labelling tools offer beside boxes and polygons.

Each is drawn as an area, and kept in `extras["_figure"]` so that a tool that has such a figure gets it back.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ppsuite.formats.objects.exporting import extras_of
from ppsuite.formats.objects.shapes import Shape, numbers
from ppsuite.geometry import outlines
from ppsuite.geometry.masks import Patch
from ppsuite.images import MAX_PIXELS
from ppsuite.records import Instances, Sample

#: Half the width of a line and the radius of a point, as labelme draws them in its own masks.
RADIUS = 5.0

_Piece = TypeVar("_Piece")


def points_of(values: Any, fewest: int, what: str) -> NDArray[np.float64]:
    """Pairs of x and y, or ValueError."""
    flat = numbers(values).ravel()
    if len(flat) % 2 or len(flat) < 2 * fewest:
        raise ValueError(f"a {what} needs at least {fewest} pairs of x and y, and this has {len(flat)} numbers")
    return flat.reshape(-1, 2)


def polygon(label: str, values: Any) -> Shape:
    """A polygon. With under three points, as a stray click leaves, it has no area and so is skipped later."""
    points = points_of(values, 0, "polygon")
    if len(points) < 3:
        return Shape(label, box=np.tile(points[0] if len(points) else (0, 0), 2))
    return Shape(label, polygon=points)


def ellipse(label: str, *values: Any) -> Shape:
    """From the centre's x and y, the two radii and the turn in radians."""
    given = numbers(values).tolist()
    return Shape(label, polygon=outlines.ellipse(*given), extras={"_figure": {"ellipse": given}})


def line(label: str, values: Any, sample: Sample) -> Shape:
    """A line through the points, or one point."""
    points = points_of(values, 1, "line")
    return _area(label, outlines.stroke(points, RADIUS), sample, {"line": points.tolist()})


def dots(label: str, values: Any, sample: Sample) -> Shape:
    """Points that stand for one object."""
    points = points_of(values, 1, "set of points")
    pieces = [outlines.ellipse(x, y, RADIUS, RADIUS) for x, y in points]
    return _area(label, pieces, sample, {"points" if len(points) > 1 else "line": points.tolist()})


def _area(label: str, pieces: list[NDArray[np.float64]], sample: Sample, figure: dict[str, Any]) -> Shape:
    if len(pieces) == 1:
        return Shape(label, polygon=pieces[0], extras={"_figure": figure})
    return Shape(label, mask=filled(pieces, sample), extras={"_figure": figure})


def filled(pieces: list[NDArray[np.float64]], sample: Sample) -> Patch:
    """The mask of several polygons, also where the picture's size is unknown."""
    reach = np.ceil(np.concatenate(pieces).max(axis=0)).clip(1).astype(int).tolist()
    width, height = sample.width or reach[0], sample.height or reach[1]
    check_size(min(width, reach[0]), min(height, reach[1]))
    return outlines.unite([Patch.from_polygons([piece], width, height) for piece in pieces])


def check_size(width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PIXELS or width < 0:
        raise ValueError(f"the mask is {width} x {height} pixels, and the limit is 1 to {MAX_PIXELS:,} pixels")


def placed(bits: NDArray[Any], x: int, y: int, sample: Sample) -> Patch:
    """The part inside the picture of a mask that starts at (x, y)."""
    right, bottom = (max(size - start, 0) if size else None for size, start in ((sample.width, x), (sample.height, y)))
    return Patch.from_array(bits[max(-y, 0) : bottom, max(-x, 0) : right], max(x, 0), max(y, 0))


def merge_groups(shapes: list[Shape], sample: Sample) -> list[Shape]:
    """Shapes with one label and one `group_id` are pieces of one object. Boxes stay apart."""
    groups = defaultdict(list)
    for shape in shapes:
        grouped = "group_id" in shape.extras and shape.box is None
        groups[(shape.label, str(shape.extras["group_id"])) if grouped else shape.place].append(shape)
    merged = []
    for first, *rest in groups.values():
        if rest:
            pieces = [first, *rest]
            masks = [piece.mask if piece.polygon is None else filled([piece.polygon], sample) for piece in pieces]
            extras = {key: value for key, value in first.extras.items() if key != "_figure"}
            if all(piece.polygon is not None for piece in pieces):
                extras["segmentation"] = [np.ravel(piece.polygon).tolist() for piece in pieces]  # type: ignore[arg-type]
            bounds = np.reshape([piece.bounds() for piece in pieces], (-1, 2))
            mask = outlines.unite([mask for mask in masks if mask])
            first = replace(
                first, box=(*bounds.min(axis=0), *bounds.max(axis=0)), polygon=None, mask=mask, extras=extras
            )
        merged.append(first)
    return merged


def with_groups(found: Instances, pieces: list[list[_Piece]]) -> Iterator[tuple[int, list[_Piece], int | None]]:
    """Each object's place, pieces and group number: the one that it had, else a new one if it is in pieces."""
    given = [
        group if isinstance(group := extras_of(found, i).get("group_id"), int) else None for i in range(len(found))
    ]
    fresh = count(max((group for group in given if group is not None), default=0) + 1)
    for i, (own, group) in enumerate(zip(pieces, given, strict=True)):
        yield i, own, next(fresh) if group is None and len(own) > 1 else group

"""Areas and overlaps of polygons, which may cross themselves or have no area at all."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

Points = NDArray[np.float64]


def _rings(polygons: Sequence[Points]) -> NDArray[Any]:
    """Shapely polygons as drawn; empty for one with under three points or one that is not finite."""
    found = np.full(len(polygons), shapely.Polygon())
    usable = [i for i, polygon in enumerate(polygons) if len(polygon) >= 3 and np.isfinite(polygon).all()]
    if usable:
        closed = [np.concatenate([polygons[i], polygons[i][:1]]) for i in usable]
        owners = np.repeat(np.arange(len(usable)), [len(ring) for ring in closed])
        found[usable] = shapely.polygons(shapely.linearrings(np.concatenate(closed), indices=owners))
    return found


def shapes(polygons: Sequence[Points]) -> NDArray[Any]:
    """Valid Shapely geometries. A polygon that crosses itself covers all its loops."""
    found = _rings(polygons)
    broken = ~shapely.is_valid(found)
    found[broken] = shapely.buffer(shapely.make_valid(found[broken]), 0)  # the buffer drops stray lines and points
    return found


def is_simple(polygons: Sequence[Points]) -> NDArray[np.bool_]:
    """Whether each has an area and neither crosses nor touches itself."""
    found = _rings(polygons)
    return shapely.is_valid(found) & ~shapely.is_empty(found)


def crosses_itself(polygons: Sequence[Points]) -> NDArray[np.bool_]:
    """Whether each has a loop of over a square pixel that runs the other way, or twice. Touching does not count."""
    return np.abs(areas(polygons) - shapely.area(_rings(polygons))) > 1


def areas(polygons: Sequence[Points]) -> NDArray[np.float64]:
    """The area that each covers.

    >>> areas([np.array([[0, 0], [2, 2], [2, 0], [0, 2]])])  # a bow tie
    array([2.])
    """
    return shapely.area(shapes(polygons))


def repair(polygon: Points) -> Points | None:
    """The polygon itself if it is simple, else the outline of its largest loop; None if it has no area."""
    if is_simple([polygon])[0]:
        return polygon
    loops = [loop for loop in shapely.get_parts(shapes([polygon])[0]) if loop.area > 0]
    return np.array(max(loops, key=shapely.area).exterior.coords)[:-1] if loops else None


@dataclass(frozen=True)
class Overlaps:
    """The pairs of polygons from two lists that share some area, ordered by `rows` and then `columns`."""

    rows: NDArray[np.intp]  #: each pair's place in the first list
    columns: NDArray[np.intp]
    shared: NDArray[np.float64]
    row_areas: NDArray[np.float64]  #: of every polygon in the first list
    column_areas: NDArray[np.float64]

    @property
    def iou(self) -> NDArray[np.float64]:
        return self.shared / (self.row_areas[self.rows] + self.column_areas[self.columns] - self.shared)

    @property
    def of_row(self) -> NDArray[np.float64]:
        """The share of each pair's first polygon that the second covers."""
        return self.shared / self.row_areas[self.rows]

    @property
    def of_column(self) -> NDArray[np.float64]:
        return self.shared / self.column_areas[self.columns]

    def only(self, pairs: NDArray[np.bool_]) -> "Overlaps":
        return Overlaps(self.rows[pairs], self.columns[pairs], self.shared[pairs], self.row_areas, self.column_areas)


def overlaps(first: Sequence[Points], second: Sequence[Points]) -> Overlaps:
    """Pairwise intersections. Time and memory follow the number of pairs that touch, not of all pairs."""
    a, b = shapes(first), shapes(second)
    rows, columns = shapely.STRtree(b).query(a)
    order = np.lexsort((columns, rows))
    rows, columns = rows[order], columns[order]
    shared = shapely.area(shapely.intersection(a[rows], b[columns]))
    return Overlaps(rows, columns, shared, shapely.area(a), shapely.area(b)).only(shared > 0)

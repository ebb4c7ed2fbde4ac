import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ppsuite.geometry import polygons

SQUARE = [[0, 0], [4, 0], [4, 4], [0, 4]]


@pytest.mark.parametrize(
    ("points", "area", "simple"),
    [
        (SQUARE, 16, True),
        (SQUARE[::-1], 16, True),
        ([[0, 0], [4, 4], [4, 0], [0, 4]], 8, False),  # a bow tie keeps both wings
        ([[0, 0], [4, 0], [9, 0], [4, 0], [4, 4], [0, 4]], 16, False),  # a spike
        ([[0, 0], [2, 2], [5, 5]], 0, False),
        ([[1, 1], [1, 1], [1, 1]], 0, False),
        ([[1, 1]], 0, False),
        ([], 0, False),
        ([[0, 0], [np.nan, 0], [4, 4]], 0, False),
    ],
)
def test_area_and_repair(points, area, simple):
    polygon = np.array(points, float).reshape(-1, 2)
    assert polygons.areas([polygon]).tolist() == [area]
    assert polygons.is_simple([polygon]).tolist() == [simple]
    repaired = polygons.repair(polygon)
    assert polygons.is_simple([repaired])[0] if area else repaired is None


boxes = st.lists(st.tuples(*[st.integers(0, 9)] * 4), max_size=6)


@given(boxes, boxes)
def test_overlaps_of_rectangles_match_the_formula(first, second):
    def outlines(group):
        return [np.array([[x, y], [x + w, y], [x + w, y + h], [x, y + h]], float) for x, y, w, h in group]

    expected = [
        (i, j, max(min(x + w, u + p) - max(x, u), 0) * max(min(y + h, v + q) - max(y, v), 0))
        for i, (x, y, w, h) in enumerate(first)
        for j, (u, v, p, q) in enumerate(second)
    ]
    pairs = polygons.overlaps(outlines(first), outlines(second))
    assert list(zip(pairs.rows, pairs.columns, pairs.shared, strict=True)) == [pair for pair in expected if pair[2]]


@given(st.lists(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1, max_size=9), max_size=5))
def test_scribbles_overlap_themselves_wholly_and_others_at_most_so(scribbles):
    outlines = [np.array(points, float) for points in scribbles]
    pairs = polygons.overlaps(outlines, outlines)
    assert (pairs.iou <= 1 + 1e-9).all()
    assert pairs.iou[pairs.rows == pairs.columns] == pytest.approx([1] * int((pairs.row_areas > 0).sum()))

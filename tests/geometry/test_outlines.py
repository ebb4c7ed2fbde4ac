import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays

from ppsuite.geometry import outlines
from ppsuite.geometry.masks import Patch, paint


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=14)).filter(np.any))
def test_one_polygon_holds_all_pieces_and_holes(mask):
    height, width = mask.shape
    polygon = outlines.join(outlines.rings_of(Patch.from_array(mask)))
    assert np.array_equal(paint([Patch.from_polygons([polygon], width, height)], width, height), mask)


@pytest.mark.parametrize("seed", range(10))
def test_cutting_to_the_picture_equals_shapely(seed):
    rng = np.random.default_rng(seed)
    polygon = outlines.ellipse(*rng.uniform(0, 30, 2), *rng.uniform(22, 40, 2), rng.uniform(0, 3))
    expected = shapely.Polygon(polygon) & shapely.box(0, 0, 40, 30)
    assert shapely.Polygon(outlines.cut_to_picture(polygon, 40, 30)).area == pytest.approx(expected.area)


def test_an_ellipse_turns_clockwise():
    polygon = outlines.ellipse(100, 100, 50, 10, np.pi / 4)
    assert polygon[0] == pytest.approx([135.355, 135.355], abs=1e-3)
    assert shapely.Polygon(polygon).area == pytest.approx(np.pi * 500, rel=0.01)


def test_a_stroke_equals_shapely():
    points = np.array([[10, 10], [60, 10], [60, 10], [30, 50.0]])
    covered = shapely.union_all([shapely.Polygon(piece) for piece in outlines.stroke(points, 5)])
    assert (covered ^ shapely.LineString(points).buffer(5, cap_style="flat")).area < 2

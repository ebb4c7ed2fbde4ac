import numpy as np
import pytest
import shapely
from scipy import ndimage

from ppsuite.geometry.masks import Patch, paint


@pytest.mark.parametrize("seed", range(20))
def test_filling_takes_the_pixels_whose_centres_are_inside(seed):
    rng = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, 9)[:-1]
    polygon = 15 + rng.uniform(3, 25, (8, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])
    rows, columns = np.mgrid[:30, :34] + 0.5
    filled = paint([Patch.from_polygons([polygon], 34, 30)], 34, 30)
    assert np.array_equal(filled, shapely.contains_xy(shapely.Polygon(polygon), columns, rows))


@pytest.mark.parametrize("seed", range(20))
def test_an_outline_fills_back_to_its_mask(seed):
    labels, _ = ndimage.label(np.random.default_rng(seed).random((20, 20)) > 0.45)
    mask = ndimage.binary_fill_holes(labels == np.bincount(labels.ravel())[1:].argmax() + 1)
    again = Patch.from_polygons([Patch.from_array(mask).outline()], 20, 20)
    assert np.array_equal(paint([again], 20, 20), mask)

from collections import deque

import cv2
import numpy as np
import pytest
import shapely
from scipy import ndimage

from ppsuite.geometry.aggregation import Growth, grow_regions, grow_shapes


def plain_aggregation(text, kernel, vectors, distance):
    labels, count = ndimage.label(text & kernel)
    means = [None, *(vectors[:, labels == number].mean(axis=1) for number in range(1, count + 1))]
    queue = deque(zip(*np.nonzero(labels), strict=True))
    while queue:
        y, x = queue.popleft()
        for row, column in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
            free = (
                0 <= row < len(text) and 0 <= column < text.shape[1] and text[row, column] and not labels[row, column]
            )
            if free and np.linalg.norm(vectors[:, row, column] - means[labels[y, x]]) <= distance:
                labels[row, column] = labels[y, x]
                queue.append((row, column))
    return labels


def blobs(rng, smoothness):
    field = ndimage.gaussian_filter(rng.standard_normal((2, *rng.integers(1, 48, 2))), (0, smoothness, smoothness))
    return 1 / (1 + np.exp(-3 * field / (field.std() + 1e-9)))


@pytest.mark.parametrize("distance", [np.inf, 2.0])
@pytest.mark.parametrize("seed", range(15))
def test_growth_equals_a_plain_breadth_first_search(seed, distance):
    rng = np.random.default_rng(seed)
    text, kernel = blobs(rng, seed % 3)
    vectors = rng.standard_normal((4, *text.shape)).astype(np.float32)
    wanted = plain_aggregation(text > 0.3, kernel > 0.8, vectors, distance)
    regions = grow_regions(text, kernel, vectors, Growth(0.3, 0.8, max_distance=distance))
    assert np.array_equal(regions.labels, wanted)
    assert regions.areas.tolist() == np.bincount(wanted.ravel())[1:].tolist()
    assert np.allclose(regions.scores, [text[wanted == n].mean() for n in range(1, wanted.max() + 1)], atol=1e-6)
    assert regions.boxes.tolist() == [[x.start, y.start, x.stop, y.stop] for y, x in ndimage.find_objects(wanted)]


@pytest.mark.parametrize("seed", range(40))
def test_polygons_are_valid_and_cover_their_regions(seed):
    text, kernel = blobs(np.random.default_rng(seed), seed % 4)
    height, width = text.shape
    labels = grow_regions(text, kernel).labels
    polygons, _ = grow_shapes(text, kernel, None, (4 * width, 4 * height))
    assert len(polygons) == labels.max()
    for number, polygon in enumerate(polygons, 1):
        assert shapely.Polygon(polygon.round(2)).is_valid
        rows, columns = np.nonzero(labels == number)
        assert shapely.dwithin(shapely.Polygon(polygon / 4), shapely.points(columns + 0.5, rows + 0.5), 0.26).all()
        filled = ndimage.binary_fill_holes(labels == number)
        assert shapely.Polygon(polygon / 4).area <= ndimage.binary_dilation(filled).sum()


def test_an_outline_runs_where_the_probability_crosses_the_threshold():
    text = np.zeros((8, 12))
    text[2:6, 3:9], text[2:6, 9] = 1.0, 1 / 3  # from 1 to 1/3, one half lies three quarters along
    (polygon,), (score,) = grow_shapes(text, text, None, (120, 80), rectangles=True)
    assert np.allclose(polygon, [[30, 20], [92.5, 20], [92.5, 60], [30, 60]], atol=1e-4)
    assert score == 1


@pytest.mark.parametrize("degrees", [0, 17, 44, 80, 135])
def test_rectangles_agree_with_opencv(degrees):
    text = cv2.fillPoly(np.zeros((200, 200)), [cv2.boxPoints(((100, 100), (120, 30), degrees)).astype(int)], 1)
    (outline,), _ = grow_shapes(text, text, None, (200, 200))
    (rectangle,), _ = grow_shapes(text, text, None, (200, 200), rectangles=True)
    theirs = shapely.Polygon(cv2.boxPoints(cv2.minAreaRect(outline.astype(np.float32))))
    assert shapely.Polygon(rectangle).symmetric_difference(theirs).area < 0.02 * theirs.area


def test_small_and_doubtful_regions_are_dropped():
    text = np.zeros((9, 30))
    text[1:5, 1:5], text[1:5, 10:14], text[7, 20] = 0.95, 0.6, 0.99
    _, scores = grow_shapes(text, text, None, (30, 9), min_area=2, min_score=0.8)
    assert scores == pytest.approx([0.95])


def test_odd_inputs_are_safe():
    assert grow_shapes(np.zeros((0, 0)), np.zeros((0, 0)), None, (1, 1)) == ([], [])
    assert grow_shapes(np.full((3, 3), np.nan), np.ones((3, 3)), None, (3, 3)) == ([], [])
    assert grow_regions(np.ones((1, 1)), np.ones((1, 1))).areas.tolist() == [1]
    assert grow_regions(np.eye(6)[::2, ::2], np.ones((6, 6))[::2, ::2]).areas.tolist() == [1, 1, 1]
    with pytest.raises(ValueError, match="one size"):
        grow_regions(np.ones((2, 2)), np.ones((2, 3)))

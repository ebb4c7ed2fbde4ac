import cv2
import numpy as np
import pyclipper
import pytest

from ppsuite.geometry.aggregation import grow_shapes, unclip_shapes
from ppsuite.geometry.polygons import areas, is_simple, overlaps
from ppsuite.geometry.strips import Ribbon


def plain_db(text, ratio):
    """DB's decoding, step by step, with OpenCV and Clipper."""
    found = []
    for contour in cv2.findContours((text > 0.3).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        rectangle = cv2.minAreaRect(contour)
        corners, (width, height) = cv2.boxPoints(rectangle), rectangle[1]
        inside = cv2.fillPoly(np.zeros(text.shape, np.uint8), [corners.round().astype(np.int32)], 1)
        if min(width, height) >= 3 and text[inside > 0].mean() >= 0.6:
            offset = pyclipper.PyclipperOffset()
            offset.AddPath((corners * 100).astype(int), pyclipper.JT_ROUND, pyclipper.ET_CLOSEDPOLYGON)
            grown = np.array(offset.Execute(100 * ratio * width * height / (2 * (width + height)))[0], np.float32) / 100
            found.append(cv2.boxPoints(cv2.minAreaRect(grown)).astype(float) + 0.5)
    return found


@pytest.mark.parametrize("seed", range(4))
def test_rectangles_agree_with_the_plain_method(seed):
    rng, text = np.random.default_rng(seed), np.zeros((480, 480), np.float32)
    for place, (x, y) in enumerate((x, y) for x in (80, 240, 400) for y in (80, 240, 400)):
        corners = cv2.boxPoints(((x, y), (rng.uniform(40, 90), rng.uniform(12, 24)), rng.uniform(0, 180)))
        cv2.fillPoly(text, [corners.astype(np.int32)], 0.45 if place < 2 else 0.95)
    text[5:7, 5:60] = 1  # too thin
    polygons, scores = unclip_shapes(text, (960, 480), unclip_ratio=1.5)
    pairs = overlaps([polygon / (2, 1) for polygon in polygons], plain_db(text, 1.5))
    assert len(polygons) == len(pairs.column_areas) == (pairs.iou > 0.93).sum() == 7
    assert scores == pytest.approx([0.9] * 7, abs=0.07)


def ring(degrees=360):
    return cv2.ellipse(np.zeros((200, 200), np.float32), (100, 100), (70, 70), 0, 0, degrees, 0.95, 10)


def test_bent_text_keeps_its_shape_only_if_asked():
    assert unclip_shapes(ring(180), (200, 200))[0] == []  # its rectangle is mostly background
    (polygon,), _ = unclip_shapes(ring(180), (200, 200), rectangles=False)
    assert Ribbon.of(polygon).size == pytest.approx((245, 25), rel=0.1)


def test_a_closed_ring_is_slit_and_not_filled():
    (polygon,), _ = grow_shapes(ring(), ring(), None, (200, 200))
    assert is_simple([polygon]) and areas([polygon]) == pytest.approx(np.count_nonzero(ring()), rel=0.03)
    (grown,), _ = unclip_shapes(ring(), (200, 200), rectangles=False)
    assert [Ribbon.of(outline).size[0] for outline in (polygon, grown)] == pytest.approx([440, 440], rel=0.05)


@pytest.mark.parametrize("text", [np.zeros((0, 0)), np.ones((1, 1)), np.full((9, 9), np.nan)])
def test_maps_with_no_text_give_nothing(text):
    assert unclip_shapes(text, (10, 10), rectangles=False) == ([], [])

from random import Random

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, features

from ppsuite.synth.glyphs import EM, set_line
from ppsuite.synth.layers import Layer, projected, rectangle, viewpoint


def tight(mask):
    x, y, width, height = cv2.boundingRect(mask)
    return mask[y : y + height, x : x + width]


@pytest.mark.parametrize("text", ["Hamburg", "AVATAR", "q\u0303g\u0301"])
def test_a_word_looks_as_pillow_sets_it(dejavu, text):
    if not features.check("raqm"):
        pytest.skip("Pillow cannot shape text here")
    picture = Image.new("L", (400, 100))
    ImageDraw.Draw(picture).text((20, 20), text, 255, ImageFont.truetype(dejavu[0], EM))
    wanted, found = tight(np.asarray(picture)), tight(set_line(str(dejavu[0]), [text]).mask)
    assert found.shape[0] == wanted.shape[0] and abs(found.shape[1] - wanted.shape[1]) <= 1
    assert np.corrcoef(cv2.resize(found, wanted.shape[::-1]).ravel(), wanted.ravel())[0, 1] > 0.85


def test_boxes_touch_the_ink_on_all_sides(dejavu):
    line = set_line(str(dejavu[1]), ["Typo", "OFF", "jig"])
    outside = line.mask.copy()
    for polygon in line.polygons:
        (left, top), _, (right, bottom), _ = (polygon - (line.x, line.y)).astype(int)
        assert tight(line.mask[top:bottom, left:right].copy()).shape == (bottom - top, right - left)
        outside[top:bottom, left:right] = 0
    assert not outside.any()


def marked():
    """A bar of ink, darkest in the corner where its outline starts."""
    mask = np.zeros((24, 204), np.uint8)
    mask[2:-2, 2:-2] = 150
    mask[2:8, 2:8] = 255
    return Layer(mask, -102, -12, [rectangle(-100, -10, 200, 20)], ["bar"])


def assert_follows(mask, polygon):
    ys, xs = np.nonzero(mask > 75)
    depth = [
        cv2.pointPolygonTest(polygon.astype(np.float32), (x + 0.5, y + 0.5), True) for x, y in zip(xs, ys, strict=True)
    ]
    assert min(depth) > -0.8
    assert len(xs) == pytest.approx(cv2.contourArea(polygon.astype(np.float32), oriented=True), rel=0.06)
    corner = np.argwhere(mask > 220).mean(axis=0)[::-1]
    assert np.linalg.norm(polygon - corner, axis=1).argmin() == 0


@pytest.mark.parametrize("radius", [40, 90, -60, -300])
def test_outlines_follow_bent_ink(radius):
    layer = marked().bent(radius)
    top, bottom = np.split(layer.polygons[0], 2)
    assert np.linalg.norm(top - (0, radius), axis=1) == pytest.approx(abs(radius + 10))
    assert np.linalg.norm(top - bottom[::-1], axis=1) == pytest.approx(20)
    assert_follows(layer.mask, layer.polygons[0] - (layer.x, layer.y))


@pytest.mark.parametrize("seed", range(5))
def test_outlines_follow_ink_in_perspective(seed):
    dice, layer = Random(seed), marked()
    view = viewpoint(dice, 100, dice.uniform(-3, 3), 0.4, 0.25)
    assert_follows(layer.seen(view, -160, -150, 320, 300), projected(layer.polygons[0], view) + np.array((160, 150)))


def test_outlines_follow_scaled_ink():
    layer = marked().scaled(0.5, 1.4)
    assert_follows(layer.mask, layer.polygons[0] - (layer.x, layer.y))

import cv2
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from ppsuite.geometry.strips import Ribbon, straighten

NOISE = np.random.default_rng(0).integers(0, 256, (240, 240, 3), np.uint8)
SMOOTH = cv2.GaussianBlur(NOISE, (0, 0), 2)
#: Each pixel's red and green are its column and row, so a strip shows where it was sampled.
PLACES = np.dstack([*np.indices((250, 250), np.uint8)[::-1], np.zeros((250, 250), np.uint8)])
BOX = np.array([[10, 20], [110, 20], [110, 45], [10, 45]], float)


def arc(start, stop, radius=90.0, count=200):
    """Clockwise on screen, in degrees from the top."""
    angles = np.radians(np.linspace(start, stop, count))
    return 125 + radius * np.stack([np.sin(angles), -np.cos(angles)], axis=1)


def wave():
    x = np.linspace(15, 235, 200)
    return np.stack([x, 125 + 22 * np.sin((x - 15) / 35)], axis=1)


def traced(middle, seed):
    """As a detector draws it: round corners, wobble, any first point and either direction."""
    rng = np.random.default_rng(seed)
    band = shapely.LineString(middle).buffer(11, cap_style="flat").buffer(-5).buffer(5).exterior
    points = shapely.get_coordinates(band.interpolate(np.arange(0, band.length, 4)))
    return np.roll(points + rng.uniform(-0.6, 0.6, points.shape), rng.integers(len(points)), axis=0)[
        :: rng.choice([1, -1])
    ]


@pytest.mark.parametrize("image", [NOISE, NOISE[..., :1], NOISE[..., 0]], ids=["colour", "one channel", "plane"])
def test_an_upright_box_is_a_plain_crop(image):
    assert np.array_equal(straighten(image, BOX), image[20:45, 10:110])


@pytest.mark.parametrize("quarters", range(4))
def test_point_order_and_turns_set_the_direction(quarters):
    wanted = np.rot90(NOISE[20:45, 10:110], quarters)
    assert np.array_equal(straighten(NOISE, np.roll(BOX, -quarters, axis=0), ordered=True), wanted)
    assert np.array_equal(Ribbon.of(BOX).turned(quarters).cut(NOISE), wanted)


def test_anticlockwise_points_never_mirror_the_text():
    assert np.array_equal(straighten(NOISE, BOX[::-1], ordered=True), NOISE[20:45, 10:110])


def test_a_vertical_outline_reads_downwards():
    assert np.array_equal(straighten(NOISE, BOX[:, ::-1]), np.rot90(NOISE[10:110, 20:45]))


@pytest.mark.parametrize("degrees", [-70, -30, 10, 50, 75])
def test_a_rotated_rectangle_agrees_with_opencv(degrees):
    corners = cv2.boxPoints(((120, 120), (120, 30), degrees))
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turn = np.array([[cos, -sin], [sin, cos]])
    matrix = np.column_stack([turn, 119.5 - turn @ (59.5, 14.5)])
    wanted = cv2.warpAffine(SMOOTH, matrix, (120, 30), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    assert np.abs(straighten(SMOOTH, corners).astype(int) - wanted).max() <= 1


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "middle",
    [arc(-25, 25), arc(-20, 80), arc(240, 120), arc(-90, 90), arc(-150, 150), arc(40, 394), wave()],
    ids=["shallow", "leaning", "smile", "half ring", "horseshoe", "ring", "wave"],
)
def test_a_traced_outline_is_unrolled_along_its_middle(middle, seed):
    strip = straighten(PLACES, traced(middle, seed), height=21)
    sampled, line = strip[..., :2] + 0.5, shapely.LineString(middle)
    wanted = shapely.get_coordinates(
        line.interpolate((np.arange(strip.shape[1]) + 0.5) / strip.shape[1], normalized=True)
    )
    assert np.linalg.norm(sampled[10] - wanted, axis=1).max() < 4
    assert np.abs(np.linalg.norm(sampled[-1] - sampled[0], axis=1) - 22).max() < 4.5
    forward, down = sampled[10, 8] - sampled[10, 0], sampled[-1, 4] - sampled[0, 4]
    assert forward[0] * down[1] - forward[1] * down[0] > 0  # not mirrored


def test_a_few_labelled_points_give_the_curve_between_them():
    polygon = np.concatenate([arc(-45, 45, 100, 3), arc(45, -45, 80, 3)])
    radii = np.linalg.norm(Ribbon.of(polygon, ordered=True).rungs.mean(axis=1) - 125, axis=1)
    assert np.abs(radii - 90).max() < 1.5  # the chords would stray by 6.8


def test_points_that_begin_elsewhere_are_not_paired():
    polygon = np.roll(np.concatenate([arc(-60, 60, 100, 5), arc(60, -60, 80, 5)]), 2, axis=0)
    assert Ribbon.of(polygon, ordered=True).size[1] == pytest.approx(20, abs=4)


def test_a_round_blob_stays_upright():
    top, bottom = Ribbon.of(cv2.ellipse2Poly((100, 100), (22, 20), 35, 0, 360, 20)).rungs[0]
    assert top[0] == bottom[0] and top[1] < bottom[1]


def test_shrinking_averages_fine_stripes():
    stripes = np.tile(np.array([0, 255], np.uint8), (200, 100))
    assert np.abs(straighten(stripes, [[0, 0], [200, 0], [200, 200], [0, 200]], 25).astype(int) - 128).max() < 45


def test_a_margin_takes_in_the_surroundings():
    assert np.array_equal(straighten(NOISE, BOX, margin=0.2), NOISE[15:50, 5:115])


@given(st.lists(st.tuples(*[st.floats(-300, 300) | st.floats()] * 2), max_size=12), st.booleans())
def test_any_points_give_a_strip(points, ordered):
    strip = straighten(np.full((1, 1, 3), 7, np.uint8), points, 8, ordered=ordered)
    assert strip.shape[0] == 8 and (strip == 7).all()


@pytest.mark.parametrize("image", [NOISE.astype(np.float32), NOISE[..., :2], NOISE[:0]])
def test_other_pictures_are_refused(image):
    with pytest.raises(ValueError, match="A picture"):
        straighten(image, BOX)

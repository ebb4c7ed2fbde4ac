import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates

from ppsuite.geometry.mls import warp, warp_batch


def reference(image, source, target, size):
    """The formula with points as complex numbers, in double precision."""
    p, q = (np.asarray(points, float) @ [1, 1j] for points in (target, source))
    v = (np.arange(size[0]) + 0.5 + 1j * (np.arange(size[1])[:, None] + 0.5))[..., None]
    w = 1 / np.maximum(abs(v - p) ** 2, 1e-18)
    p_star, q_star = ((w * points).sum(-1, keepdims=True) / w.sum(-1, keepdims=True) for points in (p, q))
    turn = (w * np.conj(p - p_star) * (q - q_star)).sum(-1) / (w * abs(p - p_star) ** 2).sum(-1)
    f = q_star[..., 0] + (v - p_star)[..., 0] * turn - (0.5 + 0.5j)
    planes = np.atleast_3d(image).astype(float).transpose(2, 0, 1)
    sampled = [map_coordinates(plane, [f.imag, f.real], order=1, mode="nearest") for plane in planes]
    return np.dstack(sampled).reshape(size[1], size[0], *image.shape[2:])


def noise(shape, dtype=np.uint8, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape).astype(dtype)


@given(
    st.integers(0, 10**6),
    st.integers(1, 60),
    st.integers(1, 300),
    st.sampled_from([(), (1,), (3,), (4,)]),
    st.sampled_from([np.uint8, np.uint16, np.float32]),
    st.integers(2, 24),
)
def test_agrees_with_the_formula_within_one_grey_level(seed, height, width, channels, dtype, count):
    rng = np.random.default_rng(seed)
    image, size = noise((height, width, *channels), dtype, seed), (int(rng.integers(1, 300)), int(rng.integers(1, 60)))
    target = rng.uniform(0, size, (count, 2))
    source = target * np.divide((width, height), size) + rng.uniform(-10, 10, (count, 2))
    result = warp(image, source, target, size)
    assert result.dtype == dtype
    assert np.abs(result - reference(image, source, target, size)).max() < 1


def test_a_control_point_on_a_pixel_centre_lands_on_its_target():
    image = noise((32, 100, 3))
    source, target = np.array([[3, 4], [90, 7], [50, 28]]), np.array([[8, 1], [95, 12], [44, 31]])
    result = warp(image, source + 0.5, target + 0.5)
    assert (result[target[:, 1], target[:, 0]] == image[source[:, 1], source[:, 0]]).all()
    assert np.abs(result - reference(image, source + 0.5, target + 0.5, (100, 32))).max() < 1


def test_a_quarter_turn_is_exact():
    image = noise((20, 50))
    corners = [(0, 0), (50, 0), (50, 20), (0, 20)]
    assert (warp(image, corners, [(0, 50), (0, 0), (20, 0), (20, 50)], (20, 50)) == np.rot90(image)).all()


@pytest.mark.parametrize("count", [1, 2, 8])
def test_coincident_points_give_a_shift(count):
    image = noise((20, 50))
    assert (warp(image, [(10.3, 7)] * count, [(13.3, 9)] * count)[2:, 3:] == image[:-2, :-3]).all()


def test_degenerate_input_is_safe():
    assert (
        warp(np.full((1, 1, 3), 7, np.uint8), [(0, 0), (1, 1)], [(1, 0), (9, 9)], (3, 2)).tolist()
        == [[[7] * 3] * 3] * 2
    )
    image = noise((9, 9))
    assert (warp(image, np.empty((0, 2)), np.empty((0, 2))) == image).all()
    assert warp(image, [(1e300, 0), (0, -1e30)], [(0, 0), (1e38, 5)]).shape == (9, 9)
    assert warp_batch(np.empty((0, 9, 9), np.uint8), [(0, 0)], [(1, 1)]).shape == (0, 9, 9)


def test_a_batch_equals_its_pictures():
    images, rng = noise((5, 16, 40, 3))[:, ::-1], np.random.default_rng(1)
    source, targets = rng.uniform(0, 16, (6, 2)), rng.uniform(0, 16, (5, 6, 2))
    for result, image, target in zip(warp_batch(images, source, targets), images, targets, strict=True):
        assert (result == warp(image, source, target)).all()


@pytest.mark.parametrize(
    ("image", "source", "target", "message"),
    [
        (noise((0, 5)), [(0, 0)], [(0, 0)], "at least one pixel"),
        (noise((5, 5), np.int64), [(0, 0)], [(0, 0)], "not int64"),
        (noise((5, 5)), [(0, 0)], [(0, 0), (1, 1)], "1 source points and 2 target"),
        (noise((5, 5)), [(0, 0, 0)], [(0, 0, 0)], "K x 2"),
        (noise((5, 5)), [(0, np.nan)], [(0, 0)], "finite"),
    ],
)
def test_bad_input_is_named(image, source, target, message):
    with pytest.raises(ValueError, match=message):
        warp(image, source, target)

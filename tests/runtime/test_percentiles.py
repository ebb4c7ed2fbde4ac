import numpy as np
import pytest

from ppsuite.errors import ImageError
from ppsuite.runtime.scaling import Scaling, to_planes

RGB = Scaling(mode="percentile", mean=(0,), std=(1,))


def scaled(image, scaling=RGB):
    image = scaling.conform(image if image.ndim == 3 else image[..., None])
    return to_planes(image, scaling.levels(image))


def field(objects, side=400):
    """Squares 180 levels above a noisy background."""
    values = np.random.default_rng(0).normal(20, 1.5, (side, side))
    for number in range(objects):
        values[8 + 20 * (number // 15) :, 8 + 20 * (number % 15) :][:8, :8] += 180
    return values.round()


@pytest.mark.parametrize(
    "change",
    [
        lambda v: (v * 16 + 100).astype(np.uint16),
        lambda v: (v * 257).astype(np.uint16),
        lambda v: (v / 255).astype(np.float32),
        lambda v: np.dstack([v, v, v, np.full_like(v, 255)]).astype(np.uint8),
    ],
    ids=["12-bit", "16-bit", "float", "opaque"],
)
def test_depth_does_not_matter(change):
    plain = scaled(field(60).astype(np.uint8))
    assert plain[0, 10, 10] == pytest.approx(1, abs=0.05)
    np.testing.assert_allclose(scaled(change(field(60))), plain, atol=1e-4)


def test_a_hot_pixel_does_not_dim_the_rest():
    image = (field(60) * 16).astype(np.uint16)
    image[399, 399] = image[200, 300] = 65535
    assert scaled(image)[0, 10, 10] == pytest.approx(1, abs=0.05)


def test_a_lone_object_is_not_blown_out():
    planes = scaled(field(1, side=2100).astype(np.uint8))
    assert planes[0, 10, 10] == pytest.approx(2, abs=0.1) and planes[0, 100:].std() < 0.02


@pytest.mark.parametrize(
    "image",
    [field(0).astype(np.uint8), (field(0) * 16).astype(np.uint16), np.zeros((1, 1), np.float32), np.eye(9, dtype="u1")],
)
def test_an_empty_field_stays_dark(image):
    assert np.abs(scaled(image)).max() < 0.35


def test_bands_are_scaled_apart_and_gaps_are_filled():
    image = np.dstack([field(60), 40 * field(60) + 900]).astype(np.float32)
    image[300:310, :, 1] = np.nan
    planes = scaled(image, RGB.changed(colour="bands", channels=2))
    np.testing.assert_allclose(planes[0, :300], planes[1, :300], atol=0.01)
    assert np.abs(planes[1, 300:310]).max() < 0.01


def test_extra_bands_are_not_dropped_in_silence():
    with pytest.raises(ImageError, match="has 4 bands"):
        scaled(np.ones((4, 4, 4), np.uint16))

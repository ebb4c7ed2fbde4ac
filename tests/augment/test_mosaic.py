import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ppsuite.augment.affine import linear_map, placed
from ppsuite.augment.mosaic import mosaic, quarters
from ppsuite.records import IGNORE_INDEX, Instances, Sample


def square(number):
    """A picture whose one object is drawn in its pixels, its map and its box."""
    image, semantic = np.zeros((40, 50, 3), np.uint8), np.zeros((40, 50), np.uint8)
    image[10:26, 12:32], semantic[10:26, 12:32] = 255, number
    found = Instances.of(boxes=[[12, 10, 32, 26]], labels=str(number))
    return Sample("", width=50, height=40, image=image, semantic=semantic, instances=found)


@given(st.integers(0, 10**6))
def test_pixels_masks_and_boxes_move_alike(seed):
    rng = np.random.default_rng(seed)
    scales = rng.uniform(0.6, 1.6, (4, 2)) * rng.choice([-1, 1], (4, 2))
    views = [placed(linear_map(*scale), (22, 18), rng.uniform(2, 22, 2)) for scale in scales]
    laid = mosaic(list(zip(map(square, range(1, 5)), views, quarters(96, rng), strict=True)), 96, 0.3)
    assert laid.instances.labels.tolist() == ["1", "2", "3", "4"]
    for number, box in enumerate(laid.instances.boxes, 1):
        rows, columns = np.nonzero(laid.semantic == number)
        assert box == pytest.approx([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], abs=0.55)
        assert laid.image[rows, columns].mean() > 220


@pytest.mark.parametrize(("shift", "boxes", "ignore"), [(0, 1, False), (-22, 1, False), (-28, 1, True), (-32, 0, None)])
def test_a_sliver_is_ignored(shift, boxes, ignore):
    laid = mosaic([(square(1), placed(np.eye(2), (0, 0), (shift, 0)), (0, 0, 64, 64))], 64, 0.3)
    assert laid.instances.ignore.tolist() == [ignore] * boxes
    assert (laid.semantic[40:] == IGNORE_INDEX).all()


def test_unlabelled_stays_unlabelled():
    bare = Sample("", image=np.zeros((8, 8, 3), np.uint8))
    laid = mosaic([(bare, np.eye(2, 3), (0, 0, 8, 8))], 8, 0.3)
    assert laid.instances is None
    assert laid.semantic is None

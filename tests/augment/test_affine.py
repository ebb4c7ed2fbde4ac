import numpy as np
import pytest

from ppsuite.augment.affine import linear_map, placed, warp
from ppsuite.augment.colour import Jitter
from ppsuite.geometry.masks import Patch, paint
from ppsuite.records import Instances, Sample


def marked():
    image = np.zeros((40, 60, 1), np.uint8)
    image[10:20, 15:45] = 255
    corners = [[15, 10], [45, 10], [45, 20], [15, 20]]
    instances = Instances.of(polygons=[corners], masks=[Patch.from_array(image[..., 0])])
    return Sample("a", image=image, instances=instances, semantic=image[..., 0] // 255)


def test_a_flip_is_exact():
    sample = marked()
    flipped = warp(sample, placed(linear_map(1, -1), (0, 0), (0, 40)), (60, 40))
    assert np.array_equal(flipped.image, sample.image[::-1])
    assert flipped.instances.boxes.tolist() == [[15, 20, 45, 30]]


@pytest.mark.parametrize("seed", range(10))
def test_every_label_moves_with_the_picture(seed):
    rng = np.random.default_rng(seed)
    moved = warp(marked(), placed(linear_map(*rng.uniform(1, 2, 2), rng.uniform(0, 360)), (30, 15), (40, 40)), (80, 80))
    bright = moved.image[..., 0] > 127
    outline = Patch.from_polygons(moved.instances.polygons, 80, 80)
    for mask in (moved.semantic == 1, paint(moved.instances.masks, 80, 80) > 0, paint([outline], 80, 80) > 0):
        assert (mask & bright).sum() / (mask | bright).sum() > 0.98


def test_what_leaves_the_picture_is_dropped_and_what_enters_is_ignored():
    moved = warp(marked(), placed(linear_map(1, 1), (0, 0), (50, 0)), (60, 40))
    assert len(moved.instances) == 0
    assert (moved.semantic[:, :50] == 255).all()


def test_hue_and_saturation_leave_grey_alone():
    image = np.array([[[90, 90, 90], [200, 30, 30]]], np.uint8)
    changed = Jitter(saturation=0.5, hue=0.5)(image, np.random.default_rng(0))
    assert changed[0, 0].tolist() == [90, 90, 90]
    assert changed[0, 1].tolist() != [200, 30, 30]
    assert np.array_equal(Jitter(invert=1)(image, np.random.default_rng(0)), 255 - image)

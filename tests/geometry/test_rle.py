import csv
import pickle
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from pycocotools import mask as reference

from ppsuite.geometry import rle
from ppsuite.geometry.masks import Patch, paint

MASKS = arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=40))


def plain_runs(mask):
    edges = np.flatnonzero(np.diff([0, *mask.ravel("F"), 0]))
    return " ".join(f"{start + 1} {end - start}" for start, end in edges.reshape(-1, 2))


@given(MASKS)
def test_kaggle_runs_equal_a_whole_picture_reference(mask):
    height, width = mask.shape
    patch = Patch.from_array(mask)
    assert rle.encode(patch, height) == plain_runs(mask)
    decoded = rle.decode(plain_runs(mask), width, height)
    assert decoded.box == patch.box
    assert np.array_equal(paint([decoded], width, height), mask)


@given(MASKS)
def test_coco_counts_equal_pycocotools(mask):
    mask = mask.repeat(7, axis=0)  # for runs that take several letters
    height, width = mask.shape
    counts = reference.encode(np.asfortranarray(mask, np.uint8))["counts"].decode()
    assert rle.encode_coco(Patch.from_array(mask), width, height) == counts
    assert np.array_equal(paint([rle.decode_coco(counts, width, height)], width, height), mask)


def test_a_small_object_in_a_huge_picture_stays_small():
    patch = rle.decode("5000000001 3 5001000001 2", 1_000_000, 1_000_000)
    assert (patch.box, patch.area) == ((5000, 0, 5002, 3), 5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("1 2 3", "pairs"), ("0 2", "outside"), ("12 2", "outside"), ("1 x", "whole"), ("3 -1", "outside")],
)
def test_bad_runs_are_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        rle.decode(text, 3, 4)


@pytest.mark.parametrize("counts", ["", "é", "5", [5, 5], [13, -1]])
def test_bad_counts_are_refused(counts):
    with pytest.raises(ValueError, match="run lengths"):
        rle.decode_coco(counts, 3, 4)


def test_a_patch_for_later_survives_pickling():
    patch = pickle.loads(pickle.dumps(Patch.later(partial(rle.decode_coco, [5, 2, 5], 3, 4))))
    assert (patch.box, patch.area) == ((1, 1, 2, 3), 2)


def test_every_row_of_the_bowl_solution_survives(real_data):
    rows = list(csv.DictReader((real_data / "dsb2018/stage1_solution.csv").read_text().splitlines()))
    assert len(rows) == 4152
    for row in rows:
        height = int(row["Height"])
        assert rle.encode(rle.decode(row["EncodedPixels"], int(row["Width"]), height), height) == row["EncodedPixels"]

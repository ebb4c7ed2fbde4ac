import subprocess
import sys

import numpy as np
import pytest

from ppsuite.augment.warps import distort, edge_points, move_edges, perspective, stretch

#: Each pixel holds its own place, so a warped copy tells where every pixel came from.
PLACES = np.dstack(np.meshgrid(np.arange(120), np.arange(32))).astype(np.float32)


def test_edge_points():
    assert edge_points(90, 32, 2).tolist() == [[[0, 0], [45, 0], [90, 0]], [[0, 32], [45, 32], [90, 32]]]


def test_moving_every_point_alike_shifts_the_picture():
    moved = move_edges(PLACES, np.full((2, 4, 2), (5.0, -2.0)))
    np.testing.assert_allclose(moved[:-2, 5:], PLACES[2:, :-5], atol=1e-3)


@pytest.mark.parametrize("warp", [distort, stretch, perspective])
def test_a_seed_decides_the_warp(warp):
    assert (warp(PLACES, 1) == warp(PLACES, np.random.default_rng(1))).all()
    assert np.abs(warp(PLACES, 1) - warp(PLACES, 2)).max() > 1


@pytest.mark.parametrize("warp", [distort, stretch, perspective])
@pytest.mark.parametrize("shape", [(1, 1), (1, 1, 3), (2, 3, 1), (1, 50), (50, 1, 4)])
def test_tiny_crops_keep_their_shape_and_level(warp, shape):
    np.testing.assert_array_equal(warp(np.full(shape, 77, np.uint8), 0), np.full(shape, 77, np.uint8), strict=True)


@pytest.mark.parametrize("seed", range(5))
def test_each_warp_moves_as_it_says(seed):
    sideways, upright = np.abs(stretch(PLACES, seed) - PLACES).max(axis=(0, 1))
    assert upright < sideways < 0.4 * 30 + 1
    for warp in (distort, perspective):  # corners go inwards, so the picture's own corners stay in sight
        np.testing.assert_allclose(warp(PLACES, seed)[::31, ::119], PLACES[::31, ::119], atol=1.5)


def test_warps_and_the_decoder_do_not_load_paddle():
    code = "import sys, ppsuite.augment.warps, ppsuite.tasks.textrec.decode; sys.exit('paddle' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0

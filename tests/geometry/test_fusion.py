import numpy as np
import pytest

from ppsuite.errors import UserError
from ppsuite.geometry.boxes import nms
from ppsuite.geometry.fusion import CONF_TYPES, METHODS, Fusion, fuse_boxes

PIXELS = np.array([1920, 1080, 1920, 1080])
A, B = [0, 0, 10, 10], [2, 0, 12, 10]  # IoU 2/3


@pytest.fixture(scope="module")
def peer():
    return pytest.importorskip("ensemble_boxes")


def scene(seed):
    """Several models' boxes round the same objects, of all sizes, from 0 to 1."""
    rng = np.random.default_rng(seed)
    count = rng.integers(1, 60)
    centres, halves = rng.uniform(0.25, 0.75, (count, 2)), rng.uniform(0.1, 0.4, (count, 2)) ** 2
    truth, labels = np.hstack([centres - halves, centres + halves]), rng.integers(0, rng.integers(1, 4), count)
    picks = [rng.integers(0, count, rng.integers(1, 80)) for _ in range(rng.integers(1, 6))]
    boxes = [truth[own] + rng.uniform(-0.4, 0.4, (len(own), 4)) * np.tile(halves[own], 2) for own in picks]
    weights = list(rng.uniform(0.5, 3, len(picks))) if seed % 2 else None
    return boxes, [rng.uniform(0.01, 1, len(own)) for own in picks], [labels[own] for own in picks], weights


def ours(boxes, scores, labels, weights, **settings):
    found = fuse_boxes([own * PIXELS for own in boxes], scores, labels, Fusion(weights=weights or (), **settings))
    assert (np.diff(found.scores) <= 0).all()
    return found.boxes / PIXELS, found.scores, found.classes


def assert_same(one, other):
    one, other = np.column_stack(one), np.column_stack(other)
    assert one.shape == other.shape
    distances = np.abs(one[:, None] - other).max(axis=2)
    assert distances.min(axis=0).max() < 1e-5 and distances.min(axis=1).max() < 1e-5


@pytest.mark.parametrize(("conf_type", "overflow"), [*((name, False) for name in CONF_TYPES), ("avg", True)])
def test_wbf_equals_the_peer(peer, conf_type, overflow):
    for seed in range(20):
        *case, weights = scene(seed)
        iou, skip = (0, 0.1, 0.4, 0.55, 0.8)[seed % 5], 0.2 * (seed % 3 == 0)
        boxes, scores, labels = peer.weighted_boxes_fusion(*case, weights, iou, skip, conf_type, overflow)
        expected = boxes, scores if overflow else scores.clip(max=1), labels
        assert_same(ours(*case, weights, iou=iou, skip=skip, conf_type=conf_type, overflow=overflow), expected)


def test_nmw_equals_the_peer(peer):
    for seed in range(20):
        *case, weights = scene(seed)
        iou = (0.1, 0.55, 0.8)[seed % 3]
        expected = peer.non_maximum_weighted(*case, weights, iou, 0.05)
        assert_same(ours(*case, weights, method="nmw", iou=iou, skip=0.05), expected)


def test_nms_equals_the_peer_and_the_detectors_own(peer):
    for seed in range(20):
        boxes, scores, labels, weights = scene(seed)
        iou = (0.1, 0.5, 0.8)[seed % 3]
        found = ours(boxes, scores, labels, weights, method="nms", iou=iou)
        assert_same(found, peer.nms(boxes, list(scores), labels, iou, weights))
        if weights is None:
            kept = nms(np.concatenate(boxes), np.concatenate(scores), iou, np.concatenate(labels))
            assert found[1].tolist() == np.concatenate(scores)[kept].tolist()


@pytest.mark.parametrize(("method", "number"), [("soft-nms", 2), ("soft-nms-linear", 1)])
def test_soft_nms_keeps_the_peers_boxes(peer, method, number):
    for seed in range(12):
        boxes, scores, labels, weights = scene(seed)
        expected = peer.soft_nms(boxes, list(scores), labels, number, 0.3, 0.1, weights=weights)
        assert_same(ours(boxes, scores, labels, weights, method=method, iou=0.3, sigma=0.1)[::2], expected[::2])


@pytest.mark.parametrize(
    ("settings", "boxes", "scores"),
    [
        ({}, [[0.5, 0, 10.5, 10]], [0.6]),
        ({"iou": 0.7}, [A, B], [0.45, 0.15]),
        ({"weights": (1, 3)}, [[1, 0, 11, 10]], [0.45]),
        ({"weights": (0, 3)}, [B], [0.3]),
        ({"skip": 0.31}, [A], [0.45]),
        ({"conf_type": "max"}, [[0.5, 0, 10.5, 10]], [0.9]),
        ({"method": "nmw"}, [[4 / 11, 0, 10 + 4 / 11, 10]], [0.9]),
        ({"method": "nms"}, [A], [0.9]),
        ({"method": "soft-nms"}, [A, B], [0.9, 0.3 * np.exp(-8 / 9)]),
        ({"method": "soft-nms-linear"}, [A, B], [0.9, 0.1]),
    ],
)
def test_worked_by_hand(settings, boxes, scores):
    found = fuse_boxes([[A], [B]], [[0.9], [0.3]], [[7], [7]], Fusion(**settings))
    np.testing.assert_allclose(found.boxes, boxes)
    np.testing.assert_allclose(found.scores, scores)
    assert set(found.classes) == {7}


def test_avg_passes_one_only_with_overflow():
    case = [[A, A], []], [[0.9, 0.9], []], [[0, 0], []]
    assert fuse_boxes(*case, Fusion(weights=(3, 1))).scores.tolist() == [1]
    assert fuse_boxes(*case, Fusion(weights=(3, 1), overflow=True)).scores == pytest.approx([1.35])


@pytest.mark.parametrize("method", METHODS)
def test_odd_input(method):
    fusion = Fusion(method, iou=0.5)
    assert fuse_boxes([[], []], [[], []], [[], []], fusion).boxes.shape == (0, 4)
    odd = [[3, 3, 3, 9], [np.nan, 0, 1, 1], [0, 0, np.inf, 1], A, [-5, 10, -15, 0], [1e150, 1e150, 2e150, 2e150]]
    found = fuse_boxes([odd], [[1, 1, 1, np.nan, 0.5, 0.4]], [[0] * 6], fusion)
    assert found.sources.tolist() == [4, 5] and found.boxes[0].tolist() == [-15, 0, -5, 10]
    assert np.isfinite(fuse_boxes([[A, B]], [[0, 0]], [[0, 0]], fusion).boxes).all()


@pytest.mark.parametrize(
    "settings",
    [{"method": "wfb"}, {"iou": 55}, {"iou": np.nan}, {"weights": (1, -1)}, {"weights": (0, 0)}, {"weights": (1,)}],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(UserError):
        fuse_boxes([[A], [B]], [[1], [1]], [[0], [0]], Fusion(**settings))

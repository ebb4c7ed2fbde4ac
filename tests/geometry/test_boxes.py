import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from shapely import box as rectangle

from ppsuite.geometry.boxes import box_iou, find_boxes, nms
from ppsuite.geometry.sizing import Frame

NAN = float("nan")


def random_boxes(rng, count):
    corners = rng.uniform(0, 60, (count, 2))
    return np.hstack([corners, corners + rng.uniform(1, 40, (count, 2))])


def plain_iou(a, b):
    a, b = rectangle(*a), rectangle(*b)
    return a.intersection(b).area / a.union(b).area


@given(st.integers(0, 10**6))
def test_iou_agrees_with_shapely(seed):
    first, second = random_boxes(np.random.default_rng(seed), 10).reshape(2, 5, 4)
    assert np.allclose(box_iou(first[:, None], second), [[plain_iou(a, b) for b in second] for a in first])


@given(st.integers(0, 10**6), st.integers(0, 25), st.sampled_from([0.0, 0.3, 0.6]), st.sampled_from([None, 4]))
def test_nms_agrees_with_a_plain_loop(seed, count, max_iou, limit):
    rng = np.random.default_rng(seed)
    boxes, scores, classes = random_boxes(rng, count), rng.random(count).round(1), rng.integers(2, size=count)
    kept = []
    for i in np.argsort(-scores, kind="stable"):
        if all(classes[i] != classes[j] or plain_iou(boxes[i], boxes[j]) <= max_iou for j in kept):
            kept.append(i)
    assert nms(boxes, scores, max_iou, classes, limit).tolist() == kept[:limit]


@pytest.mark.parametrize(
    ("boxes", "scores", "kept"),
    [
        ([[0, 0, 2, 1], [0, 0, 1, 1]], [0.9, 0.8], [0, 1]),  # an IoU of exactly the limit
        ([[0, 0, 4, 4], [0, 0, 4, 4]], [NAN, 0.1], [1]),
        ([[NAN] * 4, [0, 0, 4, 4]], [0.9, 0.8], [0, 1]),
        ([[1, 1, 1, 1], [1, 1, 1, 1]], [0.8, 0.9], [1, 0]),
    ],
)
def test_nms_at_the_edges(boxes, scores, kept):
    assert nms(boxes, scores, 0.5).tolist() == kept


def test_nms_refuses_arrays_of_unlike_lengths():
    with pytest.raises(ValueError, match="1 scores"):
        nms([[0, 0, 1, 1], [0, 0, 2, 2]], [0.5], 0.5)


@pytest.mark.parametrize(("across_classes", "labels"), [(False, [1, 0, 0]), (True, [1, 0])])
def test_cells_become_boxes_of_the_picture(across_classes, labels):
    cells = np.array([[-5, 2, 10, 10], [-4, 2, 10, 10], [20, 5, 30, 30], [0, 22, 9, 30], [NAN] * 4, [40, 0, 45, 5]])
    scores = np.array([[0.6, 0.9], [0.5, 0.8], [0.3, 0.1], [0.99, 0], [0.99, 0], [NAN, 0.2]])
    frame = Frame(original=(128, 40), resized=(64, 20), padded=(64, 32))  # the fourth cell lies in the padding
    found = find_boxes(cells, scores, frame, min_score=0.25, max_iou=0.5, across_classes=across_classes, max_boxes=9)
    assert found[0][[0, -1]].tolist() == [[0, 4, 20, 20], [40, 10, 60, 40]]
    assert found[1][[0, -1]] == pytest.approx([0.9, 0.3])
    assert found[2].tolist() == labels

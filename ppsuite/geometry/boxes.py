"""Boxes as xyxy rows in continuous pixels: areas, overlaps and non-maximum suppression."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ppsuite._native import nms as native
from ppsuite.geometry.sizing import Frame


def box_area(boxes: NDArray[Any]) -> NDArray[Any]:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def box_intersection(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
    """The area that two boxes share. The arrays broadcast against each other."""
    width = np.minimum(first[..., 2], second[..., 2]) - np.maximum(first[..., 0], second[..., 0])
    height = np.minimum(first[..., 3], second[..., 3]) - np.maximum(first[..., 1], second[..., 1])
    return np.maximum(width, 0) * np.maximum(height, 0)


def box_iou(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
    """Intersection over union; 0 for empty boxes. The arrays broadcast against each other.

    >>> box_iou(truth[:, None], predicted)  # a row for each true box
    """
    shared = box_intersection(first, second)
    return shared / np.maximum(box_area(first) + box_area(second) - shared, 1e-30)


def nms(
    boxes: ArrayLike, scores: ArrayLike, max_iou: float, classes: ArrayLike | None = None, limit: int | None = None
) -> NDArray[np.int64]:
    """The indices of the boxes to keep, best first. A box goes if its IoU with a kept one of its class is higher."""
    corners = np.ascontiguousarray(boxes, np.float64).reshape(-1, 4)
    values = np.ascontiguousarray(scores, np.float64)
    groups = np.zeros(len(corners), np.int64) if classes is None else np.ascontiguousarray(classes, np.int64)
    if not values.shape == groups.shape == (len(corners),):
        raise ValueError(f"{values.size} scores and {groups.size} classes for {len(corners)} boxes")
    return native.suppress(corners, values, groups, max_iou, len(corners) if limit is None else limit)


def find_boxes(
    boxes: NDArray[Any],
    scores: NDArray[Any],
    frame: Frame,
    *,
    min_score: float,
    max_iou: float,
    across_classes: bool,
    max_boxes: int,
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.int64]]:
    """From a detector's cells x 4 boxes and cells x classes scores to the picture's boxes, scores and class indices."""
    if boxes.shape != (len(scores), 4):
        raise ValueError(f"boxes of shape {boxes.shape} for scores of shape {scores.shape}")
    boxes, scores = np.ascontiguousarray(boxes, np.float32), np.ascontiguousarray(scores, np.float32)
    table = native.detections(boxes, scores, frame.scale, frame.original, min_score, max_iou, across_classes, max_boxes)
    return table[:, :4], table[:, 4], table[:, 5].astype(np.int64)

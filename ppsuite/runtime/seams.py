"""Joining the objects that were decoded tile by tile, so that none is doubled or left in pieces."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ppsuite.geometry.boxes import box_area, box_intersection, box_iou
from ppsuite.records import Instances

_SAME = 0.5


def join_tiles(
    found: Sequence[Instances], windows: NDArray[Any], margin: float, whole: Instances | None = None
) -> Instances:
    """The objects of a picture, from those of its tiles, whose xyxy `windows` overlap.

    An object within `margin` of a tile's inner edge was cut by it. `whole` is what a look at all of the picture found:
    it supplies the objects that are too large for the tiles.
    """
    pooled = Instances.concat(found)
    starts = np.cumsum([0, *map(len, found)])
    inner = np.hstack([windows[:, :2] > 0, windows[:, 2:] < windows[:, 2:].max(axis=0)])
    sound = np.where(inner, windows + margin * np.array([1, 1, -1, -1]), np.inf * np.array([-1, -1, 1, 1]))
    cut = ~_within(pooled.boxes, np.repeat(sound, np.diff(starts), axis=0))
    wanted, links = np.ones(len(pooled), bool), []
    for first, window in enumerate(windows):
        for second in np.flatnonzero(box_intersection(window, windows[:first]) > 0):
            ours, theirs = (np.arange(starts[tile], starts[tile + 1]) for tile in (first, second))
            for own, other in ((ours, second), (theirs, first)):
                wanted[own] &= ~(cut[own] & _within(pooled.boxes[own], sound[other]))  # the other tile sees more of it
            links += _same_objects(pooled, ours, theirs, window, windows[second])
    groups = _groups(np.flatnonzero(wanted), [(a, b) for a, b in links if wanted[a] and wanted[b]])
    scores = np.ones(len(pooled)) if pooled.scores is None else pooled.scores
    best = np.array([max(group, key=lambda i: (not cut[i], scores[i])) for group in groups], np.intp)
    joined = pooled[best]
    for place in np.flatnonzero(cut[best]).tolist():
        _unite(joined, place, pooled[groups[place]])
    return joined if not whole else _with_large(joined, cut[best], whole, sound)


def _within(boxes: NDArray[Any], window: NDArray[Any]) -> Any:
    return ((boxes[..., :2] >= window[..., :2]) & (boxes[..., 2:] <= window[..., 2:])).all(axis=-1)


def _same_objects(
    pooled: Instances, ours: NDArray[Any], theirs: NDArray[Any], one: NDArray[Any], other: NDArray[Any]
) -> list[tuple[int, int]]:
    """Pairs that are each other's best match in the part of the picture that both tiles saw."""
    low, high = np.tile(np.maximum(one[:2], other[:2]), 2), np.tile(np.minimum(one[2:], other[2:]), 2)
    if not (len(ours) and len(theirs)):
        return []
    iou = box_iou(pooled.boxes[ours].clip(low, high)[:, None], pooled.boxes[theirs].clip(low, high))
    iou *= pooled.labels[ours][:, None] == pooled.labels[theirs]
    rows, columns = np.arange(len(ours)), iou.argmax(axis=1)
    mutual = (iou.argmax(axis=0)[columns] == rows) & (iou[rows, columns] > _SAME)
    return list(zip(ours[mutual].tolist(), theirs[columns[mutual]].tolist(), strict=True))


def _groups(members: NDArray[Any], links: Sequence[tuple[int, int]]) -> list[list[int]]:
    group_of = {member: [member] for member in members.tolist()}
    for one, other in links:
        if group_of[one] is not group_of[other]:
            group_of[one].extend(group_of[other])
            group_of.update(dict.fromkeys(group_of[other], group_of[one]))
    return [group for member, group in group_of.items() if group[0] == member]


def _unite(joined: Instances, place: int, pieces: Instances) -> None:
    joined.boxes[place] = *pieces.boxes[:, :2].min(axis=0), *pieces.boxes[:, 2:].max(axis=0)
    if joined.polygons is not None and len(pieces) > 1:
        hull = cv2.convexHull(np.concatenate(pieces.outlines()).astype(np.float32))
        joined.polygons[place] = hull[:, 0].astype(np.float64)


def _with_large(joined: Instances, pieced: NDArray[np.bool_], whole: Instances, sound: NDArray[Any]) -> Instances:
    """Objects that no tile held whole take the place of their pieces, unless a tile was surer of them."""
    large = whole[~_within(whole.boxes[:, None], sound).any(axis=1)]
    alike = large.labels[:, None] == joined.labels
    covered = alike & (box_intersection(large.boxes[:, None], joined.boxes) > _SAME * box_area(joined.boxes))
    doubled = alike & (box_iou(large.boxes[:, None], joined.boxes) > _SAME)
    replaced = (covered | doubled) & pieced
    if large.scores is not None and joined.scores is not None:
        replaced &= 2 * large.scores[:, None] >= joined.scores
    gone = replaced.any(axis=0)
    return Instances.concat([joined[~gone], large[~doubled[:, ~gone].any(axis=1)]])

"""Task-aligned assignment (Feng et al., 2021): the cells that find an object best are those that learn it.

Only the cells around an object's centre compete for it, so the work grows with the boxes and not with boxes x cells.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ppsuite.geometry.boxes import box_iou
from ppsuite.training.batches import Batch

STRIDES = (8, 16, 32)

_AROUND = np.arange(-2, 3)  # cells from the one that holds an object's centre
_SCORE_POWER, _IOU_POWER = 0.5, 6.0


class Assignment(NamedTuple):
    """The positive cells of a batch."""

    cells: NDArray[np.int64]  #: picture x cells in a picture + cell
    objects: NDArray[np.int64]  #: rows of the batch's boxes
    quality: NDArray[np.float32]  #: the score that each cell should give


def assign(boxes: NDArray[Any], logits: NDArray[Any], batch: Batch, positives: int) -> Assignment:
    """Choose cells for the batch's objects, given the network's N x cells x 4 boxes and N x cells x classes logits."""
    wanted = np.flatnonzero(~batch["ignore"])
    truth, labels = batch["boxes"][wanted], batch["labels"][wanted]
    cells, near = _candidates(truth, batch["images"].shape[2:])
    cells += batch["owners"][wanted, None] * boxes.shape[1]

    iou = box_iou(boxes.reshape(-1, 4)[cells], truth[:, None]).astype(np.float64) + 1e-6
    score = np.exp(-np.logaddexp(0, -logits.reshape(-1, logits.shape[2])[cells, labels[:, None]], dtype=np.float64))
    fit = np.where(near, (score + 1e-12) ** _SCORE_POWER * iou**_IOU_POWER, 0)
    best = np.argsort(-fit, axis=1, kind="stable")[:, :positives]
    rows, ranks = np.nonzero(np.take_along_axis(fit, best, axis=1) > 0)
    chosen = rows, best[rows, ranks]
    cells, iou, fit = cells[chosen], iou[chosen], fit[chosen]

    # A cell that several objects chose goes to the one that its box fits best.
    by_iou = np.argsort(-iou, kind="stable")
    kept = by_iou[np.unique(cells[by_iou], return_index=True)[1]]
    rows, cells, iou, fit = rows[kept], cells[kept], iou[kept], fit[kept]

    top_iou, top_fit = np.zeros((2, len(wanted)))
    np.maximum.at(top_iou, rows, iou)
    np.maximum.at(top_fit, rows, fit)
    return Assignment(cells, wanted[rows], (fit / top_fit[rows] * top_iou[rows]).astype(np.float32))


def _candidates(boxes: NDArray[Any], shape: tuple[int, ...]) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """For each box, the cells around its centre on every level, and which of them have their own centres in it.

    A box counts as two of the finest cells wide at least, so that the smallest object has candidates too.
    """
    centre = (boxes[:, :2] + boxes[:, 2:])[..., None] / 2
    reach = np.maximum((boxes[:, 2:] - boxes[:, :2])[..., None] / 2, STRIDES[0])
    cells, near, first, count = [], [], 0, len(_AROUND) ** 2
    for stride in STRIDES:
        rows, columns = shape[0] // stride, shape[1] // stride
        places = (centre // stride).astype(np.int64) + _AROUND  # boxes x (x, y) x steps
        on_map = np.clip(places, 0, np.array([[columns - 1], [rows - 1]]))
        inside = (places == on_map) & (np.abs((places + 0.5) * stride - centre) < reach)
        cells.append((first + on_map[:, 1, :, None] * columns + on_map[:, 0, None, :]).reshape(-1, count))
        near.append((inside[:, 1, :, None] & inside[:, 0, None, :]).reshape(-1, count))
        first += rows * columns
    return np.hstack(cells), np.hstack(near)


def ignored_cells(batch: Batch) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """The pictures, cells and classes at which a "don't care" box touches a cell."""
    boxes, owners, labels = (batch[key][batch["ignore"]] for key in ("boxes", "owners", "labels"))
    objects, cells, first = [], [], 0
    for stride in STRIDES:
        ys, xs = (np.arange(0, side, stride) for side in batch["images"].shape[2:])
        across = (xs + stride > boxes[:, 0, None]) & (xs < boxes[:, 2, None])
        down = (ys + stride > boxes[:, 1, None]) & (ys < boxes[:, 3, None])
        which, row, column = np.nonzero(down[:, :, None] & across[:, None, :])
        objects.append(which)
        cells.append(first + row * len(xs) + column)
        first += len(ys) * len(xs)
    which = np.concatenate(objects)
    return owners[which], np.concatenate(cells), labels[which]

import math

import numpy as np
import paddle
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ppsuite.geometry.boxes import box_iou
from ppsuite.tasks.detect.assignment import STRIDES, assign
from ppsuite.tasks.detect.loss import box_losses, complete_iou, mask_loss
from ppsuite.tasks.detect.settings import Loss

HEIGHT, WIDTH = 64, 96
#: x, y and stride of every cell
CELLS = np.array([(x + s / 2, y + s / 2, s) for s in STRIDES for y in range(0, HEIGHT, s) for x in range(0, WIDTH, s)])


def batch_of(boxes, owners=0, labels=0, ignore=False):
    boxes = np.array(boxes, np.float32).reshape(-1, 4)
    columns = {"owners": owners, "labels": labels, "ignore": ignore}
    images = np.zeros((2, 3, HEIGHT, WIDTH), np.float32)
    return {"images": images, "boxes": boxes, **{key: np.broadcast_to(v, len(boxes)) for key, v in columns.items()}}


def outputs(rng):
    reach = CELLS[:, 2:] * rng.uniform(0.5, 3, (2, len(CELLS), 2))
    boxes = np.concatenate([CELLS[:, :2] - reach, CELLS[:, :2] + reach], axis=2)
    return boxes.astype(np.float32), rng.normal(-2, 1, (2, len(CELLS), 3)).astype(np.float32)


def plain_assignment(boxes, logits, batch, positives):
    """Object by object over all cells."""
    claims = {}
    for row in np.flatnonzero(~batch["ignore"]):
        box, owner = batch["boxes"][row], batch["owners"][row]
        centre, reach = (box[:2] + box[2:]) / 2, np.maximum((box[2:] - box[:2]) / 2, 8)
        steps = np.abs(CELLS[:, :2] // CELLS[:, 2:] - centre // CELLS[:, 2:])
        near = np.flatnonzero(((np.abs(CELLS[:, :2] - centre) < reach) & (steps <= 2)).all(axis=1))
        iou = box_iou(boxes[owner], box) + 1e-6
        fit = np.sqrt(1 / (1 + np.exp(-logits[owner, :, batch["labels"][row]]))) * iou.astype(float) ** 6
        for cell in sorted(near, key=lambda cell: -fit[cell])[:positives]:
            claims.setdefault(owner * len(CELLS) + cell, []).append((iou[cell], row, fit[cell]))
    won = {cell: max(rivals, key=lambda rival: rival[0]) for cell, rivals in claims.items()}
    tops = {row: np.max([won[c] for c in won if won[c][1] == row], axis=0) for _, row, _ in won.values()}
    return {cell: (row, pytest.approx(fit / tops[row][2] * tops[row][0], 1e-4)) for cell, (_, row, fit) in won.items()}


@given(st.integers(0, 10**6), st.integers(0, 8))
def test_assignment_agrees_with_a_plain_loop(seed, count):
    rng = np.random.default_rng(seed)
    truth = np.sort(rng.uniform(0, (WIDTH, HEIGHT), (count, 2, 2)), axis=1)
    batch = batch_of(truth, rng.integers(2, size=count), rng.integers(3, size=count), rng.random(count) < 0.2)
    boxes, logits = outputs(rng)
    cells, objects, quality = assign(boxes, logits, batch, 6)
    assert dict(zip(cells, zip(objects, quality, strict=True), strict=True)) == plain_assignment(
        boxes, logits, batch, 6
    )


@pytest.mark.parametrize("box", [[0, 0, 1, 1], [95, 63, 96, 64], [15, 0, 17, 64], [0, 0, 96, 64]])
def test_any_box_gets_a_cell(box):
    assert len(assign(*outputs(np.random.default_rng(0)), batch_of([box]), 10).cells) > 0


def test_complete_iou_by_hand():
    boxes = paddle.to_tensor([[0.0, 0, 2, 2], [0, 0, 2, 2], [0, 0, 1, 1], [0, 1, 4, 3]])
    truth = paddle.to_tensor([[0.0, 0, 2, 2], [1, 1, 3, 3], [3, 0, 4, 1], [1, 1, 3, 3]])
    unlike = 4 / math.pi**2 * (math.atan(2) - math.atan(1)) ** 2
    wanted = [1, 1 / 7 - 2 / 18, -9 / 17, 0.5 - unlike**2 / (0.5 + unlike)]
    assert complete_iou(boxes, truth).tolist() == pytest.approx(wanted, abs=1e-5)


def gradients(batch, balance=(1, 1, 1)):
    boxes, logits = (paddle.to_tensor(array, stop_gradient=False) for array in outputs(np.random.default_rng(0)))
    sum(box_losses(boxes, logits, batch, np.array(balance), Loss()).values()).backward()
    return boxes.grad.numpy(), logits.grad.numpy()


def test_a_picture_with_no_objects_lowers_every_score_and_moves_no_box():
    on_boxes, on_logits = gradients(batch_of([]))
    assert (on_logits > 0).all()
    assert not on_boxes.any()
    assert gradients(batch_of([]), (1, 3, 1))[1] == pytest.approx(on_logits * [1, 3, 1], rel=1e-5)


def test_an_ignored_box_teaches_nothing_about_its_own_class():
    _, on_logits = gradients(batch_of([[8, 8, 16, 16]], owners=1, labels=2, ignore=True))
    (pictures, cells, classes) = np.nonzero(on_logits == 0)
    assert CELLS[cells].tolist() == [[12, 12, 8], [8, 8, 16], [16, 16, 32]]
    assert (set(pictures), set(classes)) == ({1}, {2})


@pytest.mark.parametrize("stride", [1, 4])
def test_the_mask_loss_is_paddles_weighted_cross_entropy(stride):
    rng = np.random.default_rng(0)
    logits, weights = paddle.to_tensor(rng.normal(size=(2, 3, 5, 6)), "float32"), np.array([1, 2, 3], np.float32)
    classes = rng.choice([0, 1, 2, 255], (2, 5, 6))
    reference = paddle.nn.functional.cross_entropy(
        logits.transpose([0, 2, 3, 1]), paddle.to_tensor(classes), paddle.to_tensor(weights), ignore_index=255
    )
    masks = classes.astype(np.uint8).repeat(stride, 1).repeat(stride, 2)
    assert float(mask_loss(logits, masks, stride, weights)) == pytest.approx(float(reference), rel=1e-5)
    assert float(mask_loss(logits, np.full_like(masks, 255), stride, weights)) == 0

import numpy as np
import paddle
import pytest

from ppsuite.nn.losses import class_weights, cross_entropy, recall_dice_loss


def test_class_weights_are_fifth_roots_and_survive_absent_classes():
    assert class_weights([320, 10, 0]).tolist() == pytest.approx([1, 2, 1])


def test_cross_entropy_agrees_with_paddle():
    rng = np.random.default_rng(0)
    logits, weights = paddle.to_tensor(rng.normal(size=(2, 3, 4, 5)), "float32"), np.float32([1, 2, 5])
    indices = rng.choice(np.uint8([0, 1, 2, 255]), (2, 4, 5))
    rows, labels = logits.transpose([0, 2, 3, 1]).reshape([-1, 3]), paddle.to_tensor(indices.ravel(), "int64")
    wanted = paddle.nn.functional.cross_entropy(rows, labels, paddle.to_tensor(weights), ignore_index=255)
    assert float(cross_entropy(logits, indices, weights)) == pytest.approx(float(wanted), rel=1e-5)
    assert float(cross_entropy(logits, np.full_like(indices, 255))) == 0


@pytest.mark.parametrize(("precision", "expected"), [(1, 1 - 4 / 5.5), (0.5, 1 - 4 / 4.25)])
def test_recall_dice(precision, expected):
    rows = [1, 0.5, 1, 1], [1, 1, 0, 1], [1, 1, 1, 0]
    probability, truth, mask = (paddle.to_tensor(row, "float32").reshape([1, 1, 1, 4]) for row in rows)
    assert float(recall_dice_loss(probability, truth, mask, precision)) == pytest.approx(expected)

"""The trainer's pieces, each beside a plain statement of it."""

import numpy as np
import pytest

from ppsuite.framework import paddle
from ppsuite.nn.network import Network
from ppsuite.records import Dataset, Sample
from ppsuite.training.averaging import Average
from ppsuite.training.batches import Sampler
from ppsuite.training.data import hold_out
from ppsuite.training.optimizers import Learner, orthogonalize, rate_at
from ppsuite.training.settings import Optimizer
from ppsuite.training.transfer import transfer


@pytest.mark.parametrize(
    ("settings", "progress", "share"),
    [
        ({"warmup": 0.1}, 0.05, 0.5),
        ({"warmup": 0.0, "schedule": "cosine"}, 0.5, 0.5),
        ({"warmup": 0.0, "schedule": "poly"}, 0.5, 0.5**0.9),
        ({"hold": 0.5, "schedule": "linear"}, 0.4, 1),
        ({"hold": 0.5, "schedule": "linear", "final": 0.2}, 0.75, 0.6),
        ({"final": 0.1}, 1, 0.1),
    ],
)
def test_schedules(settings, progress, share):
    assert rate_at(Optimizer(rate=2, **settings), progress) == pytest.approx(2 * share)


@pytest.mark.parametrize("shape", [(2, 16, 144), (1, 96, 24)])
def test_orthogonalising_keeps_the_directions_and_evens_their_lengths(shape):
    matrices = 1e-3 * np.random.default_rng(0).standard_normal(shape, np.float32)
    left, _, right = np.linalg.svd(matrices, full_matrices=False)
    inner = left.transpose(0, 2, 1) @ orthogonalize(paddle.to_tensor(matrices)).numpy() @ right.transpose(0, 2, 1)
    lengths = np.diagonal(inner, axis1=1, axis2=2)
    assert lengths.min() > 0.65 and lengths.max() < 1.2
    assert np.allclose(inner, lengths[..., None] * np.eye(min(shape[1:])), atol=1e-3)


@pytest.mark.parametrize("name", ["adamw", "adam", "sgd", "adadelta", "muon"])
def test_a_restored_optimiser_takes_the_same_steps(name):
    def fresh():
        paddle.seed(0)
        return Learner(paddle.nn.Linear(16, 20), Optimizer(name=name, rate=0.1, weight_decay=0.01))

    def step(learner):
        learner.module.clear_gradients()
        loss = (learner.module(paddle.eye(16)) - 1).square().mean()
        loss.backward()
        learner.step(0.3)
        return float(loss)

    first, second = fresh(), fresh()
    start = step(first)
    second.module.set_state_dict(first.module.state_dict())
    second.restore(first.state())
    losses = [step(first) for _ in range(3)]
    assert [step(second) for _ in range(3)] == losses
    assert losses[-1] < start


def test_the_average_is_applied_and_taken_back():
    layer = paddle.nn.Linear(1, 1, paddle.nn.initializer.Constant(1.0))
    average = Average(layer, decay=0.75)
    layer.weight.set_value(np.array([[5]], np.float32))
    average.update(step=1000)
    with average.applied():
        assert layer.weight.item() == 2
    assert layer.weight.item() == 5 and layer.training


def test_ranks_share_each_epoch_without_overlap():
    samplers = [Sampler({}, 2, seed=3, rank=rank, ranks=3) for rank in range(3)]
    dealt = [index for turn in range(5) for sampler in samplers for index in sampler.indices(0, 15, turn)]
    assert sorted(dealt[:15]) == sorted(dealt[15:]) == list(range(15))
    assert dealt[:15] != dealt[15:]


def test_the_held_out_slice_ignores_order_and_model_made_labels():
    samples = [Sample(f"{i}.jpg", extras={"model_labelled": i >= 50}) for i in range(100)]
    train, val = hold_out(Dataset(samples), 0.2, 500)
    assert (len(train), len(val)) == (90, 10)
    assert set(val.samples) == set(hold_out(Dataset(samples[::-1]), 0.2, 500)[1].samples) <= set(samples[:50])


def test_fine_tuning_keeps_the_rows_of_shared_classes():
    class Classifier(Network):
        def __init__(self, names):
            super().__init__()
            self.names, self.body, self.head = names, paddle.nn.Linear(2, 2), paddle.nn.Linear(2, len(names))

        def class_rows(self):
            return {"head.weight": (1, self.names), "head.bias": (0, self.names)}

    old, new = Classifier("abc"), Classifier("cxa")
    fresh = new.head.weight.numpy()
    transfer(old, new, "old")
    assert np.array_equal(new.head.weight.numpy()[:, [0, 2]], old.head.weight.numpy()[:, [2, 0]])
    assert np.array_equal(new.head.weight.numpy()[:, 1], fresh[:, 1])
    assert np.array_equal(new.body.weight.numpy(), old.body.weight.numpy())

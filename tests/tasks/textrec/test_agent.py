import numpy as np
import pytest

from ppsuite.framework import paddle
from ppsuite.tasks.textrec.agent import Agent, agent_view, harden
from ppsuite.tasks.textrec.settings import Augment
from ppsuite.training.optimizers import Learner
from ppsuite.training.ranks import Ranks
from ppsuite.training.settings import Optimizer
from ppsuite.training.update import Updater

#: Crops whose two channels hold each pixel's x and y, so that a judge can see how they were moved.
PLACES = np.stack(np.meshgrid(np.arange(100), np.arange(32))).astype(np.float32) / 50
BATCH = {"images": np.tile(PLACES, (32, 1, 1, 1)), "widths": np.full(32, 100)}


def weak_towards(axis, sign):
    """A recogniser whose mistakes grow as the picture moves one way."""
    return lambda batch: (sign * 5000 * (PLACES - batch["images"])[:, axis].mean(axis=(1, 2))).round().astype(int)


def new_agent():
    paddle.seed(0)
    return Agent((4, 8, 8, 8, 8, 8), patches=3)


@pytest.mark.parametrize(("axis", "sign"), [(0, 1), (1, -1)])
def test_the_agent_learns_where_the_recogniser_is_weak(axis, sign):
    agent, rng = new_agent(), np.random.default_rng(0)
    learner = Learner(agent, Optimizer(name="adam", rate=0.01, schedule="constant", warmup=0))

    def chances():
        """Of moving the weak way, for each point."""
        odds = paddle.nn.functional.softmax(agent(paddle.to_tensor(agent_view(BATCH)))).numpy()
        return odds[..., axis, int(sign > 0)].mean(axis=0)

    assert (chances() == 0.5).all()
    for _ in range(60):
        harden(agent, BATCH, Augment(), weak_towards(axis, sign), rng)[1].backward()
        learner.step(0)
        agent.clear_gradients()
    assert chances().mean() > 0.75
    assert chances().min() > 0.5


def test_the_recogniser_gets_the_harder_picture():
    judge, seen = weak_towards(0, 1), []
    harder, _ = harden(
        new_agent(), BATCH, Augment(), lambda batch: seen.append(judge(batch)) or seen[-1], np.random.default_rng(0)
    )
    assert (seen[0] > seen[1]).any()
    assert (seen[0] < seen[1]).any()
    assert (judge(harder) == np.maximum(*seen)).all()


def test_edit_distances_are_those_of_the_recognisers_reading(make_job):
    job = make_job(["a", "bb", "bab"], {"augment.stretch": 0})
    job.network.classifier.bias.set_value(np.array([0, 100, 0], np.float32))  # it reads "a" everywhere
    assert job.edit_distances(job.streams["words"].batch(range(3), np.random.default_rng(0), 0)).tolist() == [0, 2, 2]
    assert job.network.training


def test_the_agent_is_saved_and_resumed_with_the_recogniser(make_job):
    def updater():
        job = make_job(["ab", "bab", "a"], {"augment.warp": "agent"})
        return Updater(job, job.recipe, Ranks("cpu"))

    def update(updater, step):
        batch = updater.job.streams["words"].batch(range(3), np.random.default_rng(step), 0)
        assert updater.backward([{"words": batch}], step).keys() == {"ctc", "agent"}
        updater.exchange([])
        updater.apply(step, 0.5)

    first, second = updater(), updater()
    update(first, 0)
    second.restore(first.state(), "checkpoint")
    update(first, 1)
    update(second, 1)
    ours, theirs = first.state(), second.state()
    assert ours["agent/weights/directions.weight"].any()
    assert all((array == theirs[key]).all() for key, array in ours.items())

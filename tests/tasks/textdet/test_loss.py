from collections import Counter

import numpy as np
import pytest
import shapely

from ppsuite import formats
from ppsuite.api.recipes import load_recipe, override
from ppsuite.framework import paddle
from ppsuite.records import Instances
from ppsuite.tasks.textdet.loss import hard_examples, pan_losses, similarity_loss
from ppsuite.tasks.textdet.settings import Loss
from ppsuite.tasks.textdet.step import Job
from ppsuite.tasks.textdet.targets import draw_targets, shrink


def box(left, top, right, bottom):
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], float)


@pytest.mark.parametrize(
    ("polygon", "ratio", "bounds"),
    [
        (box(0, 0, 60, 20), 0.5, (5.625, 5.625, 54.375, 14.375)),  # 1200 * 0.75 / 160
        (box(0, 0, 60, 20)[::-1], 0.5, (5.625, 5.625, 54.375, 14.375)),
        (box(0, 0, 900, 600), 0.7, (20, 20, 880, 580)),
        (box(0, 5, 60, 5), 0.5, (0, 5, 60, 5)),
    ],
)
def test_kernels(polygon, ratio, bounds):
    assert shapely.multipoints(shrink(polygon, ratio)).bounds == pytest.approx(bounds, abs=0.07)


def test_targets_keep_touching_words_apart_and_leave_out_ignored_ones():
    words = Instances.of(polygons=[box(0, 0, 64, 16), box(0, 16, 64, 32), box(0, 48, 32, 64)], ignore=[0, 0, 1])
    targets = draw_targets(words, 64, 4, 0.5)
    assert targets["numbers"][:8, 8].tolist() == [1, 1, 1, 1, 2, 2, 2, 2]
    assert targets["kernel_numbers"][:8, 8].tolist() == [0, 1, 1, 0, 0, 2, 2, 0]
    assert targets["text"][:8].min() == 1 and targets["text"][9:].max() == 0
    assert targets["counted"][12:, :8].max() == 0 and targets["counted"][:11].min() == 1


def test_mining_keeps_text_and_the_three_hardest_counted_negatives():
    logits, text = np.array([-5, 9, 4, 3, 2, 1, 0.0]), np.array([1, 0, 0, 0, 0, 0, 0.0])
    counted = np.array([1, 0, 1, 1, 1, 1, 1.0])
    assert hard_examples(logits, text, counted, 3).tolist() == [1, 0, 1, 1, 1, 0, 0]
    assert hard_examples(logits, 0 * text, counted, 3).tolist() == counted.tolist()


def plain_similarity(vectors, numbers, kernels):
    words = [n for n in np.unique(kernels) if n]
    means = [vectors[:, kernels == n].mean(axis=1) for n in words]
    if not words:
        return 0
    spreads = [np.linalg.norm(vectors[:, numbers == n].T - mean, axis=1) for n, mean in zip(words, means, strict=True)]
    pull = np.mean([np.log1p(np.maximum(spread - 0.5, 0) ** 2).mean() for spread in spreads])
    gaps = [np.linalg.norm(a - b) for a in means for b in means if a is not b]
    push = np.mean([np.log1p(max(3 - gap, 0) ** 2) for gap in gaps]) if gaps else 0
    return pull + push + 0.001 * np.mean([0, *(np.log1p(np.linalg.norm(mean)) for mean in means)])


def test_similarity_loss_equals_the_formula_word_by_word():
    rng = np.random.default_rng(0)
    numbers = np.stack([rng.integers(0, most, (12, 12), np.int32) for most in (5, 2, 1, 7)])
    kernels = numbers * (rng.random(numbers.shape) < 0.4) * (numbers != 3)
    vectors = rng.standard_normal((4, 4, 12, 12), np.float32)
    wanted = np.mean([plain_similarity(*picture) for picture in zip(vectors, numbers, kernels, strict=True)])
    assert float(similarity_loss(paddle.to_tensor(vectors), numbers, kernels)) == pytest.approx(wanted, rel=1e-5)


@pytest.mark.parametrize("pooled", [False, True])
def test_every_channel_learns_and_perfect_maps_cost_nothing(pooled):
    targets = draw_targets(Instances.of(polygons=[box(4, 4, 60, 24), box(4, 30, 60, 50)]), 64, 1, 0.7)
    batch = {key: value[None] for key, value in targets.items()}
    maps = paddle.to_tensor(np.random.default_rng(0).standard_normal((1, 6, 64, 64), np.float32), stop_gradient=False)
    sum(pan_losses(maps, batch, Loss(pooled=pooled)).values()).backward()
    assert (np.abs(maps.grad.numpy()).sum(axis=(0, 2, 3)) > 0).all()

    perfect = np.stack([40 * targets["text"] - 20, 40 * targets["kernel"] - 20, *[2.0 * targets["numbers"]] * 4])
    terms = pan_losses(paddle.to_tensor(perfect[None], "float32"), batch, Loss(pooled=pooled, cross_entropy=1))
    assert float(sum(terms.values())) < 1e-3


def test_sources_are_mixed_by_weight(bars):
    more = {"sources": [{"path": str(bars), "weight": 0.5}], "synth": [{"kind": "scenes", "size": 96, "weight": 1.5}]}
    recipe = override(load_recipe("pan_lite"), {**more, "augment.crop": 64})
    (crops,) = Job(recipe, formats.read(bars, "text", "test"), None).streams.values()
    rng = np.random.default_rng(0)
    drawn = [crops.samples.draw(index % len(crops), rng) for index in range(180)]
    names = Counter(sample.name[:4] if real else "made" for sample, real in drawn)
    assert len(crops) == 18 and names["test"] == 60 and 18 < names["trai"] < 42 < 78 < names["made"]
    assert crops.batch(range(18), rng, 0)["images"].shape == (18, 3, 64, 64)

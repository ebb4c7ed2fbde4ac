import csv

import numpy as np
import pytest

from ppsuite import formats, metrics
from ppsuite.errors import UserError
from ppsuite.geometry import rle
from ppsuite.geometry.masks import Patch
from ppsuite.records import Dataset, Instances, Sample
from ppsuite.runtime.prediction import Prediction


def mapped(rows, **fields):
    semantic = np.array(rows, np.uint8)
    return Prediction("a", width=semantic.shape[1], height=len(semantic), semantic=semantic, **fields)


def blocks(*boxes, labels="cell", ignore=None):
    masks = [Patch(x0, y0, np.ones((y1 - y0, x1 - x0), bool)) for x0, y0, x1, y1 in boxes]
    return Sample("a", width=40, height=20, instances=Instances.of(labels=labels, masks=masks, ignore=ignore))


def score(metric, truths, predictions, classes=("cell",), semantic_classes=()):
    return metrics.score([metric], Dataset(truths, list(classes), list(semantic_classes)), predictions)


def ious(scores):
    return {name: values["iou"] for name, values in scores["per_class"].items()}


def test_miou_pools_pictures_skips_void_and_leaves_out_absent_classes():
    truths, guesses = (
        [mapped([[0, 0, 1, 255]]), mapped([[1, 1, 1, 0]])],
        [mapped([[0, 1, 1, 1]]), mapped([[1, 1, 0, 0]])],
    )
    scores = score("miou", truths, guesses, semantic_classes=["sky", "road", "never"])
    assert ious(scores) == {"sky": 2 / 4, "road": 3 / 5}
    assert (scores["miou"], scores["dice"]) == pytest.approx((0.55, (4 / 6 + 6 / 8) / 2))


def test_miou_agrees_with_scikit_learn():
    peer = pytest.importorskip("sklearn.metrics")
    true, guess = np.random.default_rng(0).integers(0, 5, (2, 30, 40))
    scores = score("miou", [mapped(true)], [mapped(guess)], semantic_classes="abcde")
    assert scores["miou"] == pytest.approx(peer.jaccard_score(true.ravel(), guess.ravel(), average="macro"))
    assert scores["dice"] == pytest.approx(peer.f1_score(true.ravel(), guess.ravel(), average="macro"))


@pytest.mark.parametrize(
    ("classes", "true", "names", "guess", "expected"),
    [
        (["background", "cat", "dog"], [0, 1, 2], ("_background_", "Dog", "cat"), [0, 2, 1], 1),
        (["background", "object"], [0, 1, 1], ("background", "nucleus"), [0, 1, 1], 1),
        (["background", "1", "2"], [0, 1, 2], ("sky", "road", "car"), [0, 1, 2], 1),
        (["background", "object"], [0, 1, 1], (), [0, 255, 255], 1),
        (["background", "cat", "dog"], [0, 1, 2], ("background", "cat", "cow"), [0, 1, 2], 2 / 4),
    ],
)
def test_miou_pairs_classes_by_name_where_it_can(classes, true, names, guess, expected):
    scores = score("miou", [mapped([true])], [mapped([guess], semantic_classes=names)], semantic_classes=classes)
    assert scores["miou"] == expected


def test_miou_draws_objects_and_keeps_overlaps_apart():
    truth = blocks((0, 0, 10, 10), (5, 0, 15, 10), labels=["roof", "tree"])
    layers = np.zeros((20, 40, 2), bool)
    layers[:10, :10, 0], layers[:10, 10:15, 1] = True, True
    guess = Prediction("a", semantic=layers, semantic_classes=("roof", "tree"))
    assert ious(score("miou", [truth], [guess], ["roof", "tree"])) == {"roof": 1, "tree": 0.5}
    assert ious(score("miou", [blocks((0, 0, 10, 10))], [blocks((0, 0, 10, 5))])) == {
        "background": 700 / 750,
        "cell": 0.5,
    }


def test_miou_counts_nothing_for_pictures_with_only_boxes():
    boxed = Sample("b", width=2, height=1, instances=Instances.of(boxes=[[0, 0, 1, 1]], labels="car"))
    scores = score("miou", [mapped([[0, 1]]), boxed], [mapped([[0, 1]])] * 2, ["car"], ["road", "car"])
    assert scores["miou"] == 1


def test_miou_names_a_mask_of_another_size():
    with pytest.raises(UserError, match="3 x 1 pixels, and the truth is 2 x 1"):
        score("miou", [mapped([[0, 1]])], [mapped([[0, 1, 1]])], semantic_classes="ab")


@pytest.mark.parametrize(
    ("true", "found", "expected"),
    [
        ([(0, 0, 10, 10)], [(0, 0, 10, 10)], 1),
        ([(0, 0, 10, 10)], [(0, 0, 10, 7)], 0.4),  # 0.7 is not above 0.7
        ([(0, 0, 10, 10)], [(0, 0, 10, 5)], 0),
        ([(0, 0, 10, 10), (20, 0, 30, 10)], [(0, 0, 10, 10), (0, 12, 5, 18)], 1 / 3),
        ([(0, 0, 10, 10)], [(0, 0, 10, 10), (0, 0, 10, 9)], 1 / 2),  # a double is a false alarm
        ([(0, 0, 10, 10), (10, 0, 20, 10)], [(0, 0, 20, 10)], 0),
        ([], [], 1),
        ([], [(0, 0, 3, 3)], 0),
        ([(0, 0, 3, 3)], [], 0),
    ],
)
def test_bowl(true, found, expected):
    assert score("bowl", [blocks(*true)], [blocks(*found)])["bowl"] == pytest.approx(expected)


def test_bowl_averages_images_excuses_crowds_and_minds_classes():
    a, b = (0, 0, 10, 10), (20, 0, 30, 10)
    truths = [blocks(a, b, ignore=[False, True]), blocks(a, b, labels=["cell", "dust"])]
    found = [blocks(a, (21, 1, 25, 5)), blocks(a, b)]
    assert score("bowl", truths, found, ["cell", "dust"])["bowl"] == pytest.approx((1 + 1 / 3) / 2)


def test_bowl_takes_the_regions_of_semantic_maps():
    scores = score("bowl", [mapped([[1, 0, 1, 1]])], [mapped([[1, 0, 0, 0]])], [], ["background", "cell"])
    assert scores["bowl"] == 0.5


def test_the_bowl_solution_survives_and_scores_one(real_data, cli):
    file = real_data / "dsb2018" / "stage1_solution.csv"
    for row in csv.DictReader(file.read_text().splitlines()):
        patch = rle.decode(row["EncodedPixels"], int(row["Width"]), int(row["Height"]))
        assert rle.encode(patch, int(row["Height"])) == row["EncodedPixels"]
    assert len(formats.read(file, "masks")) == 65
    assert cli("score", "--truth", file, "--pred", file, "--metric", "bowl", "--json").json[0]["bowl"] == 1

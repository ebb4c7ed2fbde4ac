import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from ppsuite import metrics
from ppsuite.metrics.coco import Coco
from ppsuite.records import Dataset, Instances, Sample

A, B, C, FAR = [0, 0, 10, 10], [20, 0, 30, 10], [40, 0, 50, 10], [90, 90, 99, 99]


def picture(boxes, labels="x", **fields):
    return Sample("a", instances=Instances.of(boxes=boxes, labels=labels, **fields))


def scored(metric, truth, *predictions):
    return metrics.score([metric], Dataset(truth if isinstance(truth, list) else [truth]), predictions)


def random_case(seed):
    """Pictures with crowds, tied scores, duplicates, no objects and no predictions, and a class that is never true."""
    rng, truth, predictions = np.random.default_rng(seed), [], []
    for count in rng.integers(0, 9, 12):
        corners = rng.uniform(0, 50, (count, 2))
        boxes, labels = np.hstack([corners, corners + rng.uniform(20, 50, (count, 2))]), rng.integers(3, size=count)
        truth.append(picture(boxes, map(str, labels), ignore=rng.random(count) < 0.15))
        copies = rng.integers(count, size=rng.integers(3 * count)) if count else np.zeros(0, int)
        guesses = np.where(rng.random(len(copies)) < 0.8, labels[copies], rng.integers(4, size=len(copies)))
        moved = boxes[copies] + rng.normal(0, 3, (len(copies), 4))
        predictions.append(picture(moved, map(str, guesses), scores=rng.random(len(copies)).round(1)))
    return truth, predictions


def as_coco(samples):
    coco, rows = COCO(), []
    for number, found in enumerate(sample.instances for sample in samples):
        for i, (x0, y0, x1, y1) in enumerate(found.boxes):
            row = {"id": len(rows) + 1, "image_id": number, "category_id": int(found.labels[i]), "area": 9}
            row |= {"bbox": [x0, y0, x1 - x0, y1 - y0], "iscrowd": int(found.ignore[i])}
            rows.append(row if found.scores is None else {**row, "score": found.scores[i]})
    images, categories = ([{"id": i} for i in range(count)] for count in (len(samples), 4))
    coco.dataset = {"images": images, "categories": categories, "annotations": rows}
    coco.createIndex()
    return coco


@pytest.mark.parametrize("seed", range(6))
def test_coco_agrees_with_pycocotools(seed):
    truth, predictions = random_case(seed)
    reference = COCOeval(as_coco(truth), as_coco(predictions), "bbox")
    reference.evaluate()
    reference.accumulate()
    reference.summarize()
    scores = scored("coco", truth, *predictions)
    assert [scores["map"], scores["map50"]] == pytest.approx(reference.stats[:2], abs=1e-9)
    assert sorted(scores["per_class"]) == ["0", "1", "2"]
    for name, row in scores["per_class"].items():
        assert row["map"] == pytest.approx(reference.eval["precision"][:, :, int(name), 0, -1].mean())
        matches = [found for found in reference.evalImgs if found and found["aRng"] == reference.params.areaRng[0]]
        verdicts = [
            hit > 0
            for found in matches
            if found["category_id"] == int(name)
            for score, hit, excused in zip(found["dtScores"], found["dtMatches"][0], found["dtIgnore"][0], strict=True)
            if score >= scores["best_threshold"] and not excused
        ]
        assert (row["precision"], row["recall"]) == pytest.approx((np.mean(verdicts), sum(verdicts) / row["objects"]))


def test_the_published_coco_score_is_reproduced(real_data, cli):
    folder = real_data / "scores" / "coco"
    arguments = "--truth", folder / "gts", "--pred", folder / "cocoapi_results.json", "--metric", "coco", "--json"
    (scores,) = cli("score", *arguments).json
    assert (scores["map"], scores["map50"]) == pytest.approx((0.5036, 0.6970), abs=5e-5)


@pytest.mark.parametrize(
    ("truth", "found", "wanted"),
    [
        (picture([A, B]), [A, B], 1),
        (picture([A, B]), [], 0),
        (picture([A, B]), [A], 6 / 11),
        (picture([A, B]), [A, A, B], (6 + 5 * 2 / 3) / 11),  # a second claim is false
        (picture([A, B, C]), [FAR, A, B], 7 * (2 / 3) / 11),
        (picture([A, B], ignore=[False, True]), [B, B, A], 1),  # a difficult object excuses any number
        (picture([A, [2, 0, 12, 10]]), [A, [0.5, 0, 10.5, 10]], 6 / 11),  # the nearest is taken: no second choice
        (picture([[0, 0, 9, 9]]), [[0, 0, 9, 4]], 1),  # 50 of 100 pixels, with both ends counted
    ],
)
def test_voc07_by_hand(truth, found, wanted):
    predicted = picture(found, scores=np.linspace(0.9, 0.5, len(found)))
    assert scored("voc07", truth, predicted)["map50"] == pytest.approx(wanted)


def test_precision_and_recall_are_taken_where_f_is_best():
    scores = scored("coco", picture([A, B, C]), picture([A, B, FAR, FAR, FAR], scores=[0.9, 0.605, 0.395, 0.2, 0.1]))
    assert (scores["best_threshold"], scores["precision"], scores["recall"]) == pytest.approx((0.5, 1, 2 / 3))


@pytest.mark.parametrize("metric", ["coco", "voc07"])
def test_a_picture_without_box_labels_is_not_one_without_objects(metric):
    found = picture([A], scores=[0.5]), picture([A], scores=[0.9])
    assert scored(metric, [picture([A]), Sample("b")], *found)["map50"] == pytest.approx(1)
    assert scored(metric, [picture([A]), picture([])], *found)["map50"] == pytest.approx(0.5)
    assert scored(metric, picture([A]), Sample("a"))["map50"] == 0
    assert scored(metric, Sample("b"), found[0])["map50"] is None


def test_the_confusion_matrix_by_hand():
    metric = Coco(Dataset([], ["cat", "dog"]))
    truth = picture([A, B, C, [60, 0, 70, 10]], ["cat", "cat", "dog", "dog"], ignore=[0, 0, 0, 1])
    boxes, labels = [A, [1, 0, 10, 10], B, C, [60, 0, 70, 10]], ["dog", "cat", "dog", "dog", "dog"]
    metric.update(truth, picture(boxes, labels, scores=[0.9, 0.8, 0.9, 0.1, 0.9]))
    assert metric.confusion(0.5).tolist() == [[1, 1, 0], [0, 0, 1], [0, 1, 0]]


def test_charts_take_any_class_name(tmp_path):
    names = [r"$\frac$", "_猫"]
    metrics.score(["voc07"], Dataset([picture([A, B], names)]), [picture([A, FAR], names)], tmp_path)
    assert {file.stem for file in tmp_path.iterdir()} == {"precision-recall", "thresholds", "confusion-boxes"}
    assert all(np.asarray(Image.open(file)).std() > 10 for file in tmp_path.iterdir())

import pytest

from ppsuite import metrics
from ppsuite.records import Dataset, Instances, Sample


def strip(spans):
    """Boxes ten pixels high, each from left to right; a third item marks "don't care"."""
    boxes = [[span[0], 0, span[1], 10] for span in spans]
    return Sample("a", instances=Instances.of(boxes=boxes, ignore=[len(span) > 2 for span in spans]))


@pytest.mark.parametrize(
    ("metric", "truth", "predicted", "precision", "recall"),
    [
        ("icdar15", [(0, 10)], [(0, 10), (0, 9)], 1 / 2, 1),
        ("icdar15", [(0, 10)], [(0, 5)], 0, 0),  # exactly a half is not enough here
        ("ctw1500", [(0, 10)], [(0, 5)], 1, 1),  # but is here
        ("icdar15", [(0, 10), (1, 11)], [(0, 10), (1, 11)], 1, 1),
        ("ctw1500", [(0, 10), (1, 11)], [(0, 10), (1, 11)], 1 / 2, 1 / 2),  # the first detection covers both
        ("icdar15", [(0, 10), (20, 60, "#")], [(0, 10), (30, 35)], 1, 1),
        ("icdar15", [(0, 10), (20, 60, "#")], [(0, 10), (55, 65)], 1 / 2, 1),  # only half inside
        ("icdar15", [(0, 10)], [(0, 10), (3, 3)], 1 / 2, 1),  # no area: a false alarm
        ("icdar15", [(0, 10)], [], 0, 0),
        ("icdar15", [], [], 0, 0),
        ("deteval", [(0, 100)], [(0, 75)], 1, 1),
        ("deteval", [(0, 100)], [(0, 65)], 0, 0),
        ("deteval", [(0, 100)], [(0, 200)], 0, 0),
        ("deteval", [(0, 100)], [(0, 40), (50, 100)], 0.8, 0.8),  # a split
        ("deteval", [(0, 100)], [(0, 20), (70, 100)], 0, 0),
        ("deteval", [(0, 40), (50, 100)], [(0, 100)], 0.8, 0.8),  # a merge
        ("deteval", [(0, 10), (90, 100)], [(0, 100)], 0, 0),
        ("deteval", [(0, 100), (200, 300, "#")], [(0, 100), (210, 220)], 1, 1),
    ],
)
def test_detection_protocols(metric, truth, predicted, precision, recall):
    scores = metrics.score([metric], Dataset([strip(truth)]), [strip(predicted)])
    assert (scores["precision"], scores["recall"]) == pytest.approx((precision, recall))


@pytest.mark.parametrize(
    ("true", "read", "accuracy", "exact", "cer"),
    [
        ("Hello!", "hello", 1, 0, 2 / 6),
        ("ΟΔΟΣ", "οδος", 1, 0, 1),
        ("café", "cafe\u0301", 1, 1, 0),
        ("café", "cafe", 0, 0, 1 / 4),
        ("कि", "का", 0, 0, 1 / 2),
        ("出口", "入口", 0, 0, 1 / 2),
        ("?!", "", 0, 0, 1),
        ("a", "bbbb", 0, 0, 1),
    ],
)
def test_words(true, read, accuracy, exact, cer):
    scores = metrics.score(["words"], Dataset([Sample("a", text=true)]), [Sample("a", text=read)])
    assert scores == pytest.approx({"accuracy": accuracy, "exact": exact, "cer": cer})


def test_ocr_pools_bags_of_words():
    def page(*texts):
        boxes, ignore = [[0, 0, 1, 1]] * len(texts), [text == "###" for text in texts]
        return Sample("a", instances=Instances.of(boxes=boxes, texts=texts, ignore=ignore))

    truth = Dataset([page("OPEN", "Daily", "open", "###", "&"), page("No.5")])
    scores = metrics.score(["ocr"], truth, [page("open daily!", "x"), Sample("b", text="NO5\nopen")])
    assert scores == pytest.approx({"precision": 3 / 5, "recall": 3 / 4, "f": 2 / 3})

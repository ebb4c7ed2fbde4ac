import json

import numpy as np
import pytest

from ppsuite import formats
from ppsuite.curation.doubts import find_doubts
from ppsuite.records import Instances, Sample

BOX, WIDE, FAR = [0, 0, 10, 10], [0, 0, 25, 10], [50, 50, 60, 60]


def sample(*rows, **fields):
    labels, boxes, *scores = zip(*rows, strict=True) if rows else ((), ())
    return Sample(
        "", instances=Instances.of(labels=labels, boxes=boxes, scores=scores[0] if scores else None, **fields)
    )


@pytest.mark.parametrize(
    ("true", "found", "kinds"),
    [
        (sample(("a", BOX)), sample(("a", BOX, 0.9)), []),
        (sample(("a", BOX)), sample(("a", BOX, 0.9), ("a", BOX, 0.8), ("b", BOX, 0.3)), []),
        (sample(), sample(), []),
        (sample(), sample(("a", FAR, 0.9), ("b", FAR, 0.8)), ["missing"]),
        (sample(("a", [40, 40, 99, 99]), ignore=[True]), sample(("a", FAR, 0.9)), []),
        (sample(("b", BOX)), sample(("a", BOX, 0.9)), ["wrong-class"]),
        (sample(("a", WIDE)), sample(("a", BOX, 0.9)), ["loose"]),
        (sample(("a", [0, 0, 18, 10])), sample(("a", BOX, 0.9)), ["loose"]),
        (sample(("a", BOX)), sample(), ["unseen"]),
        (sample(("a", BOX), texts=["OPEM"]), sample(("a", BOX, 0.9), texts=["OPEN"]), ["wrong-text"]),
        (Sample("", text="OPEM"), Sample("", text="OPEN"), ["wrong-text"]),
        (Sample("", text="open"), Sample("", text="OPEN"), []),
        (Sample("", semantic=np.array([[1, 1]])), Sample("", semantic=np.array([[1, 0]])), ["wrong-mask"]),
        (Sample("", semantic=np.array([[1, 255]])), Sample("", semantic=np.array([[1, 0]])), []),
    ],
)
def test_kinds_of_doubt(true, found, kinds):
    doubts = find_doubts([true, *[sample(("a", BOX))] * 5], [found, *[sample(("a", BOX, 0.9))] * 5])
    assert [doubt.kind for doubt in doubts[0]] == kinds


def test_a_score_counts_by_how_often_the_labels_bear_it_out():
    """The model is shy of `a` and always right, and bold with `b` and mostly wrong."""
    truth = [sample(), sample(("b", FAR)), *[sample(("a", BOX))] * 40, *[sample(("a", BOX), ("b", FAR))] * 20]
    predicted = [sample(("a", BOX, 0.4), ("b", FAR, 0.6))] * len(truth)
    doubts = find_doubts(truth, predicted)
    assert doubts[1][0].score > doubts[2][0].score and "unlabelled a" in doubts[1][0].message


@pytest.fixture
def reviewed(cli, contest, dump, tmp_path):
    """The rows of a review in which picture 1 lost a box, and picture 5 has a wrong class."""
    document = json.loads(contest.read_text())
    keys = ("image_id", "category_id", "bbox")
    pred = dump("pred.json", [{key: a[key] for key in keys} | {"score": 0.9} for a in document["annotations"]])
    document["annotations"] = [a for a in document["annotations"] if a["note"] != "1/1"]
    next(a for a in document["annotations"] if a["note"] == "5/0")["category_id"] = 2
    dump("contest/train.json", document)
    return cli("data", "review", contest, "--pred", pred, "--out", tmp_path / "review", "--json").json


def edit(path, change):
    document = json.loads(path.read_text())
    change(document["shapes"])
    path.write_text(json.dumps(document))


def test_the_damaged_pictures_come_first(reviewed, tmp_path):
    doubted = {row["image"]: [doubt["kind"] for doubt in row["doubts"]] for row in reviewed[:2]}
    assert doubted == {"train/0001.jpg": ["missing"], "train/0005.jpg": ["wrong-class"]}
    assert len(reviewed) == 12 and reviewed[2]["score"] == 0
    assert [s.pixels().shape for s in formats.read(tmp_path / "review/labelme").samples] == [(48, 64, 3)] * 2
    page = (tmp_path / "review/index.html").read_text(encoding="utf-8")
    assert "labelled &lt;b&gt;x&lt;/b&gt;" in page and "<b>x</b>" not in page


def test_corrections_are_merged_and_all_else_is_kept(cli, reviewed, contest, tmp_path):
    shape = {"label": "dog", "shape_type": "rectangle", "points": [[38, 26.5], [22, 6]]}
    edit(tmp_path / "review/labelme/0001.json", lambda shapes: shapes.append(shapes[0] | shape))
    edit(tmp_path / "review/labelme/0005.json", lambda shapes: (shapes[0].update(label="cat"), shapes.pop()))
    out = contest.with_name("fixed.json")
    (done,) = cli("data", "review", contest, "--merge", tmp_path / "review", "--out", out, "--json").json
    assert [done[key] for key in ("changed_images", "added", "removed", "redrawn")] == [2, 1, 1, 1]
    before, after = (json.loads(path.read_text()) for path in (contest, out))
    assert after["images"] == before["images"]
    assert [a["note"] for a in before["annotations"] if a not in after["annotations"]] == ["5/0", "5/2"]
    new = [
        [a.get(k) for k in ("id", "category_id", "bbox", "note")]
        for a in after["annotations"]
        if a not in before["annotations"]
    ]
    assert new == [[501, 1, [22, 6, 16, 20.5], None], [491, 0, [2, 10, 16, 20.5], "5/0"]]
    again = cli("data", "review", out, "--merge", tmp_path / "review", "--out", tmp_path / "twice.json")
    assert again.status == 2 and "labels that were reviewed" in again.err


def test_a_mistyped_class_is_refused(cli, reviewed, contest, tmp_path):
    edit(tmp_path / "review/labelme/0005.json", lambda shapes: shapes[0].update(label="cta"))
    done = cli("data", "review", contest, "--merge", tmp_path / "review/labelme", "--out", tmp_path / "fixed")
    assert done.status == 2 and "0005.json: 'cta' is not a class" in done.err


def test_text_in_parts_comes_back_unchanged(cli, bars, tmp_path):
    line = {"image": "train3.png", "instances": [{"label": "text", "score": 0.9, "box": [100, 80, 120, 95]}]}
    (tmp_path / "pred.jsonl").write_text(json.dumps(line))
    assert cli("data", "review", bars, "--pred", tmp_path / "pred.jsonl", "--out", tmp_path / "review").status == 0
    (done,) = cli("data", "review", bars, "--merge", tmp_path / "review", "--out", tmp_path / "fixed", "--json").json
    assert (done["files"], done["changed_images"]) == (1, 0)
    for part in ("train", "test"):
        before, after = (formats.read(path, part=part).samples for path in (bars, tmp_path / "fixed"))
        assert [s.instances.boxes.tolist() for s in before] == [s.instances.boxes.tolist() for s in after]


def test_what_labelme_would_change_by_itself_is_no_correction(cli, contest, dump, tmp_path):
    document = json.loads(contest.read_text())
    document["annotations"][0]["segmentation"] = [[3, 6, 15, 6, 15, 20]]  # tighter than its box
    pred = dump("pred.json", [{"image_id": 10, "category_id": 1, "bbox": [40, 9, 9, 9], "score": 0.9}])
    cli("data", "review", dump("contest/train.json", document), "--pred", pred, "--out", tmp_path / "review")
    cli("data", "review", contest, "--merge", tmp_path / "review", "--out", tmp_path / "fixed.json")
    assert json.loads((tmp_path / "fixed.json").read_text()) == document

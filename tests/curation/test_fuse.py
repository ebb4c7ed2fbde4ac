import json

import numpy as np
import pytest

from ppsuite.curation.fusing import fuse_instances
from ppsuite.records import Instances


def result(image, label, bbox, score, **more):
    return {"image_id": image, "category_id": label, "bbox": list(bbox), "score": score, **more}


def test_coco_results_need_no_sizes(cli, dump, tmp_path):
    a = dump("a.json", [result(7, 0, [0, 0, 10, 10], 0.9), result(3, 5, [0, 0, 10, 10], 0.8)])
    b = dump("b.json", [result(7, 0, [2, 0, 10, 10], 0.3), result(7, 0, [2, 0, 0, 10], 0.3), result(9, 5, [1] * 4, 1)])
    (done,) = cli("fuse", a, b, dump("c.json", []), "--weights", "1,1,2", "--out", tmp_path / "f.json", "--json").json
    assert json.loads((tmp_path / "f.json").read_text()) == [
        result(7, 0, [0.5, 0, 10, 10], 0.3),
        result(3, 5, [0, 0, 10, 10], 0.2),
        result(9, 5, [1] * 4, 0.25),
    ]
    assert (done["boxes_in"], done["no_area"], done["boxes_out"]) == (5, 1, 3)


def test_ids_and_a_submission_meet_through_the_list_of_images(cli, contest, submission, dump, tmp_path):
    ids, out = dump("a.json", [result(0, 0, [3, 2, 29, 38], 0.9)]), tmp_path / "fused.csv"
    for files in ([ids, submission], [ids, ids]):
        refused = cli("fuse", *files, "--out", out)
        assert refused.status == 2 and "--images" in refused.err
    assert cli("fuse", ids, submission, "--out", out, "--images", contest.parent / "test.json").status == 0
    assert out.read_text().splitlines() == [
        "PredictionString,image_id",
        "0 0.9 2 2 31 40 1 0.145 1 2 30 40,test/0000.jpg",
        ",test/0001.jpg",
        "2 0.15 50 10 99 30,test/0002.jpg",
    ]
    stranger = dump("b.json", [result(8, 0, [3, 2, 29, 38], 0.9)])
    assert "not among" in cli("fuse", ids, stranger, "--out", out, "--images", contest.parent / "test.json").err


def test_rows_are_joined_by_whole_names(cli, tmp_path):
    for name, folder in (("a", "x"), ("b", "y")):
        rows = f"0 1 0 0 9 9,{folder}/1.jpg\n0 1 0 0 9 9,x\\2.JPG"
        (tmp_path / f"{name}.csv").write_text(f"PredictionString,image_id\n{rows}")
    assert cli("fuse", tmp_path / "a.csv", tmp_path / "b.csv", "--out", tmp_path / "f.csv").status == 0
    rows = (tmp_path / "f.csv").read_text().splitlines()[1:]
    assert rows == ["0 0.5 0 0 9 9,x/1.jpg", "0 1 0 0 9 9,x/2.JPG", "0 0.5 0 0 9 9,y/1.jpg"]


@pytest.mark.parametrize(
    ("count", "ids", "named", "refused"),
    [
        (1, (1, 2, 3), False, True),
        (12, (0, 2, 1), False, True),
        (1, (0, 2, 1), True, True),
        (12, (0, 1, 2), True, False),
        (12, (0, 1, 1), False, False),
    ],
)
def test_class_ids_that_disagree_are_refused(cli, dump, tmp_path, count, ids, named, refused):
    def file(name, numbers):
        names = [{"category_name": label} if named else {} for label in "abc"]
        rows = (result(n, numbers[i], [20 * i, 0, 9, 9], 0.9, **names[i]) for n in range(count) for i in range(3))
        return dump(name, list(rows))

    done = cli("fuse", file("a.json", (0, 1, 2)), file("b.json", ids), "--out", tmp_path / "f.json")
    assert (done.status, "Class ids disagree" in done.err) == ((2, True) if refused else (0, False))


@pytest.fixture
def trial(dump):
    """Pairs of objects at an IoU of 0.6, which the customary thresholds merge; two fair models and one of noise."""
    rng = np.random.default_rng(0)
    images = [{"id": n, "file_name": f"{n}.jpg", "width": 500, "height": 500} for n in range(16)]
    true = [(n, [x, 50, 100, 100]) for n in range(16) for x in (20, 45)]
    annotations = [{"id": i, "image_id": n, "category_id": 1, "bbox": box} for i, (n, box) in enumerate(true)]
    truth = dump("truth.json", {"images": images, "annotations": annotations, "categories": [{"id": 1, "name": "a"}]})
    return truth, [
        dump(f"m{m}.json", [result(n, 1, box + rng.normal(0, noise, 4), rng.uniform(0.5, 1)) for n, box in true])
        for m, noise in enumerate((3, 3, 25))
    ]


def test_tuning_gains_and_its_flags_give_the_same_file(cli, trial, tmp_path):
    truth, models = trial
    (done,) = cli("fuse", *models, "--tune", truth, "--out", tmp_path / "tuned.json", "--json").json
    assert (done["searched"], done["held_out"]) == (8, 8)
    assert done["tuned"] > max(done["alone"]) > done["untuned"]
    cli("fuse", *models, *done["flags"].split(), "--images", truth, "--out", tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == (tmp_path / "tuned.json").read_text()


def test_the_search_does_not_see_the_pictures_that_measure_the_gain(cli, trial, tmp_path):
    truth, models = trial
    command = [
        "fuse",
        *models,
        "--tune",
        truth,
        "--method",
        "wbf",
        "--skip",
        0.1,
        "--out",
        tmp_path / "f.json",
        "--json",
    ]
    (before,) = cli(*command).json
    document, held_out = json.loads(truth.read_text()), np.random.default_rng(0).permutation(16)[8:]
    for annotation in document["annotations"]:
        annotation["bbox"][1] += 200 * int(annotation["image_id"] in held_out)
    truth.write_text(json.dumps(document))
    (after,) = cli(*command).json
    assert after["flags"] == before["flags"] and "wbf" in after["flags"] and "--skip 0.1" in after["flags"]
    assert after["tuned"] == 0 < before["tuned"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--weights", "1,2,3"], "3 values for 2 models"),
        (["--weights", "a,b"], "takes numbers"),
        (["--method", "softnms"], "Did you mean 'soft-nms'"),
        (["--metric", "coco"], "Give --tune"),
    ],
)
def test_refusals(cli, submission, tmp_path, flags, message):
    done = cli("fuse", submission, submission, "--out", tmp_path / "f.csv", *flags)
    assert done.status == 2 and message in done.err


def test_an_input_is_never_overwritten(cli, submission):
    assert "one of the inputs" in cli("fuse", submission, "--out", submission).err


def test_the_best_member_keeps_its_text():
    groups = [Instances.of(boxes=[[0, 0, 9, 9]], scores=[s], texts=[t]) for s, t in ((0.3, "0PEN"), (0.9, "OPEN"))]
    fused = fuse_instances([*groups, None])
    assert fused.texts.tolist() == ["OPEN"] and fused.scores == pytest.approx([0.4])

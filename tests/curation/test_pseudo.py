import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ppsuite import formats
from ppsuite.formats.provenance import is_model_labelled


def marked(path, part=None):
    dataset = formats.require_sound(formats.read(path, part=part))
    return len(dataset), [sample.pixels().shape[1] for sample in dataset.samples if is_model_labelled(sample)]


def test_the_reference_script(contest, submission, tmp_path):
    script, out = Path(__file__).parents[2] / "tools" / "make_pseudo.py", tmp_path / "new" / "more.json"
    flags = ["--train", contest, "--pseudo", submission, "--output", out, "--threshold", "0.3"]
    subprocess.run([sys.executable, script, *flags], check=True)
    before, after = json.loads(contest.read_text()), json.loads(out.read_text())
    assert after["images"] == [
        *before["images"],
        {"id": 44, "file_name": "test/0000.jpg", "width": 80, "height": 60, "model_labelled": True},
        {"id": 45, "file_name": "test/0002.jpg", "width": 82, "height": 60, "model_labelled": True},
    ]
    assert after["annotations"][:-2] == before["annotations"] and after["categories"] == before["categories"]
    added = [[a[key] for key in ("id", "image_id", "category_id", "bbox", "area")] for a in after["annotations"][-2:]]
    assert added == [[501, 44, 0, [1, 2, 29, 38], 1102], [502, 45, 2, [50, 10, 32, 20], 640]]
    assert marked(out) == (14, [80, 82])


@pytest.mark.parametrize("format", ["coco", "voc", "yolo", "labelme", "cvat", "via", "jsonl", "paddleocr", "masks"])
def test_the_mark_survives_every_format_and_keeps_pictures_out_of_validation(
    cli, contest, submission, tmp_path, format
):
    done = cli("data", "pseudo", contest, "--pred", submission, "--out", tmp_path / "more", "--to", format, "--json")
    assert done.json[0]["added_images"] == 2
    assert marked(tmp_path / "more") == (14, [80, 82])
    for row in cli("data", "folds", tmp_path / "more", "--out", tmp_path / "folds", "--k", 2, "--json").json:
        assert marked(row["train"]) == (8, [80, 82]) and marked(row["val"]) == (6, [])


def test_ids_need_the_list_of_images(cli, contest, dump, tmp_path):
    results = dump("results.json", [{"image_id": 1, "category_id": 1, "bbox": [1, 1, 9, 9], "score": 0.5, "id": 500}])
    command = ["data", "pseudo", contest, "--pred", results, "--out", tmp_path / "more.json"]
    assert "Give --images" in cli(*command).err
    assert cli(*command, "--images", contest.parent / "test.json").status == 0
    last = formats.read(tmp_path / "more.json").samples[-1]
    assert (last.name, last.width, last.instances.labels[0]) == ("test/0001.jpg", 81, "dog")
    assert last.instances.extras[0]["id"] == 501


def test_namesakes_in_another_folder_stay_apart(cli, contest, submission, tmp_path):
    shutil.move(contest.parent / "test", tmp_path / "elsewhere")
    command = ["data", "pseudo", contest, "--pred", submission, "--out", contest.parent / "more.json"]
    assert "test/0000.jpg was not found" in cli(*command).err
    assert cli(*command, "--images", tmp_path / "elsewhere").status == 0
    assert marked(contest.parent / "more.json") == (14, [80, 82])


def test_peoples_labels_stay_and_an_earlier_round_is_replaced(cli, contest, submission, tmp_path):
    assert cli("data", "pseudo", contest, "--pred", submission, "--out", contest.with_name("one.json")).status == 0
    submission.write_text("PredictionString,image_id\n1 1 0 0 9 9,test/0000.jpg\n1 1 0 0 9 9,train/0000.jpg")
    out = contest.with_name("two.json")
    (done,) = cli("data", "pseudo", contest.with_name("one.json"), "--pred", submission, "--out", out, "--json").json
    assert (done["images"], done["replaced"], done["labelled_already"]) == (14, 1, 1)
    labels = {sample.name: sample.instances.labels.tolist() for sample in formats.read(out).samples}
    assert (labels["train/0000.jpg"], labels["test/0000.jpg"]) == (["cat"], ["dog"])


def test_a_validation_picture_is_not_added_and_the_part_is_kept(cli, picture, tmp_path):
    for seed, name in enumerate(["set/train/a.png", "set/val/b.png", "new/c.png", "new/d.png"]):
        picture(tmp_path / name, seed=seed)
    for part, name in (("train", "a"), ("val", "b")):
        (tmp_path / f"set/{part}.txt").write_text(f"{part}/{name}.png\tword\n")
    rows = [("set/val/b.png", 0.9), ("new/c.png", 0.9), ("new/d.png", 0.5)]
    lines = (json.dumps({"image": name, "text": "read", "score": score}) for name, score in rows)
    (pred := tmp_path / "read.jsonl").write_text("\n".join(lines))
    done = cli("data", "pseudo", tmp_path / "set", "--pred", pred, "--threshold", 0.8, "--out", tmp_path / "more")
    assert done.status == 0, done.err
    assert marked(tmp_path / "more", "train") == (2, [64]) and marked(tmp_path / "more", "val") == (1, [])


@pytest.mark.parametrize(
    ("row", "flags", "message"),
    [
        ("3 1 0 0 9 9", [], "no class number 3"),
        ("cow 1 0 0 9 9", [], "'cow' is not among"),
        ("0 1 0 0 9 9", ["--threshold", 30], "from 0 to 1"),
    ],
)
def test_refusals(cli, contest, submission, tmp_path, row, flags, message):
    submission.write_text(f"PredictionString,image_id\n{row},test/0000.jpg")
    done = cli("data", "pseudo", contest, "--pred", submission, "--out", tmp_path / "more.json", *flags)
    assert done.status == 2 and message in done.err and not (tmp_path / "more.json").exists()


def test_the_training_labels_are_never_overwritten(cli, contest, submission):
    assert "already exists" in cli("data", "pseudo", contest, "--pred", submission, "--out", contest).err

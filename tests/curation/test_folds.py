import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from ppsuite import formats
from ppsuite.curation.contents import class_counts
from ppsuite.curation.folds import assign_folds
from ppsuite.records import Dataset, Instances, Sample


def labelled(rows, extras=lambda n: {}):
    found = (Instances.of(labels=list(row), boxes=np.ones((len(row), 4))) for row in rows)
    return Dataset([Sample(f"{n}.jpg", instances=own, extras=extras(n)) for n, own in enumerate(found)])


def test_coco_folds_partition_the_file_as_it_was(cli, contest, tmp_path):
    rows = cli("data", "folds", contest, "--out", tmp_path / "far" / "away", "--k", 4, "--json").json
    whole = json.loads(contest.read_text())
    seen = []
    for row in rows:
        train, val = (json.loads(Path(row[part]).read_text()) for part in ("train", "val"))
        for key in ("images", "annotations"):
            assert sorted(train[key] + val[key], key=whole[key].index) == whole[key]
        assert {a["image_id"] for a in val["annotations"]} == {image["id"] for image in val["images"]}
        assert (val["info"], val["categories"]) == (whole["info"], whole["categories"])
        assert row["val_counts"] == {"cat": 3, "dog": 2, "<b>x</b>": 1}
        assert all(s.path.samefile(contest.parent / s.name) for s in formats.read(row["val"]).samples)
        seen += val["images"]
    assert sorted(seen, key=whole["images"].index) == whole["images"]


@pytest.mark.parametrize("format", ["voc", "yolo", "labelme", "cvat", "via", "jsonl", "masks", "paddleocr", "icdar15"])
def test_folds_keep_the_format_and_find_their_pictures(cli, contest, tmp_path, format):
    assert cli("data", "convert", contest, "--to", format, "--out", tmp_path / "set").status == 0
    rows = cli("data", "folds", tmp_path / "set", "--out", tmp_path / "out", "--k", 2, "--json").json
    for row in rows:
        train, val = (formats.require_sound(formats.read(row[part])) for part in ("train", "val"))
        assert train.format == val.format == formats.discover(tmp_path / "set").format
        assert len({s.path.read_bytes() for s in train.samples + val.samples}) == 12 and len(val) == 6


def test_the_reference_script_needs_only_labels(contest, tmp_path):
    shutil.rmtree(contest.parent / "train")
    (tmp_path / "folds").mkdir()
    script = Path(__file__).parents[2] / "tools" / "skf.py"
    subprocess.run([sys.executable, script, "--path", contest, "--n_split", "3"], cwd=tmp_path, check=True)
    wanted = {f"cv_{part}_{n}.json" for part in ("train", "val") for n in (1, 2, 3)}
    assert {path.name for path in (tmp_path / "folds2").iterdir()} == wanted


@pytest.mark.parametrize("seed", range(5))
def test_a_perfect_split_is_nearly_found(seed):
    rng = np.random.default_rng(seed)
    rows = [rng.choice(list("abcdefgh"), rng.integers(0, 6), p=np.arange(1, 9) / 36) for _ in range(40)] * 5
    folds = assign_folds(labelled(rows), 5, seed)
    assert np.bincount(folds.fold_of).tolist() == [40] * 5
    assert np.ptp(folds.counts, axis=0).max() <= 2


def test_the_seed_decides():
    dataset = labelled(["a", "ab", "b", ""] * 10)
    one, again, other = (assign_folds(dataset, 3, seed).fold_of.tolist() for seed in (1, 1, 2))
    assert one == again != other and sorted(np.bincount(one)) == [13, 13, 14]


@pytest.mark.parametrize(("groups", "key"), [("day", lambda n: n % 7), (r"(\d)\.jpg", lambda n: n % 10)])
def test_groups_stay_together(groups, key):
    folds = assign_folds(labelled(["a", "ab", "b"] * 20, lambda n: {"day": n % 7}), 3, 0, groups)
    assert len({(key(n), fold) for n, fold in enumerate(folds.fold_of)}) == len(set(map(key, range(60))))
    assert np.ptp(np.bincount(folds.fold_of, minlength=3)) <= 9


def test_copies_stay_together(contest):
    shutil.copyfile(contest.parent / "train/0002.jpg", contest.parent / "train/0005.jpg")
    dataset = formats.read(contest)
    assert all(len(set(assign_folds(dataset, 4, seed).fold_of[[2, 5]])) == 1 for seed in range(3))


def test_model_labelled_pictures_never_validate_nor_leak():
    dataset = labelled(["a"] * 9, lambda n: {"model_labelled": n >= 6, "day": 0 if n == 8 else n})
    folds = assign_folds(dataset, 3, 0, "day")
    for fold in range(3):
        val, train = set(folds.val(fold)), set(folds.train(fold))
        assert len(val) == 2 and max(val) < 6 and {6, 7} <= train and (8 in train) != (0 in val)


def test_only_the_train_part_is_split(cli, bars, tmp_path):
    rows = cli("data", "folds", bars, "--out", tmp_path / "out", "--json").json
    assert [(row["train_images"], row["val_images"]) for row in rows] == [(16, 4)] * 5


def test_words_are_balanced_by_their_characters():
    dataset = Dataset([Sample(str(n), text=text) for n, text in enumerate(["é", "é", "aa", "aa", "a", "a"])])
    assert assign_folds(dataset, 2).counts.tolist() == [[1, 3], [1, 3]]


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["--k", 1], "--k is from 2"), (["--k", 13], "there are 12"), (["--groups", "dya"], "neither a field")],
)
def test_refusals(cli, contest, tmp_path, flags, message):
    done = cli("data", "folds", contest, "--out", tmp_path / "out", *flags)
    assert done.status == 2 and message in done.err and not (tmp_path / "out").exists()


def test_taco_is_balanced_at_least_as_well_as_by_iterative_stratification(real_data):
    stratifiers = pytest.importorskip("iterstrat.ml_stratifiers")
    dataset = formats.read(real_data / "formats/taco/annotations.json")
    counts = class_counts(dataset)[1].toarray()
    counts = counts[:, counts.any(axis=0)]
    peer = stratifiers.MultilabelStratifiedKFold(5, shuffle=True, random_state=0).split(counts, counts > 0)
    sides = list(map(assign_folds(dataset).val, range(5))), [val for _, val in peer]
    for amounts in (counts, counts > 0, np.ones((len(counts), 1))):
        ours, theirs = (np.abs([5 * amounts[v].sum(axis=0) / amounts.sum(axis=0) - 1 for v in s]).mean() for s in sides)
        assert ours <= theirs + 1e-9


def test_pooled_parts_get_ids_of_their_own(cli, contest, dump, tmp_path):
    dump("contest/val.json", json.loads(contest.read_text().replace("train/", "more/")))
    rows = cli("data", "folds", contest.parent, "--split", "train,val", "--out", tmp_path / "out", "--json").json
    parts = [json.loads(Path(rows[0][part]).read_text()) for part in ("train", "val")]
    for key, count in (("images", 24), ("annotations", 48)):
        assert all(len({entry["id"] for entry in part[key]}) == len(part[key]) for part in parts)
        assert sum(len(part[key]) for part in parts) == count

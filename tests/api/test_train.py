import json
import shutil

import pytest

import ppsuite
from ppsuite.api.recipes import load_recipe, override, recipe_files
from ppsuite.errors import RunError
from ppsuite.tasks.textdet.step import Job
from ppsuite.training.checkpoint import read_checkpoint


def test_a_run_learns_and_leaves_its_files(detector, bars, cli):
    (scores,) = cli("eval", detector, "--data", bars, "--json").json
    assert (scores["split"], scores["images"]) == ("test", 6)
    assert scores["f"] > 0.9
    files = {file.relative_to(detector).as_posix() for file in detector.path.rglob("*")}
    assert {"pictures/batch-crops.jpg", "pictures/validation.jpg", "model/model.onnx", "model/inference.json"} <= files
    assert any(name.startswith("curves/vdlrecords") for name in files)
    assert [entry["step"] for entry in detector.summary["history"]] == [50, 100]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pan_lit"], "Did you mean 'pan_lite'"),
        (["pan_lite", "train.epoch=5"], "Did you mean 'train.epochs'"),
        (["pan_lite", "batch_size=5"], "Did you mean 'train.batch_size'"),
        (["pan_lite", "train.epochs=many"], "train.epochs='many'"),
        (["pan_lite", "augment.crop=100"], "multiple of 32"),
        (["pan_lite", "--minutes", "0"], "train.minutes"),
        (["pan_lite"], "--data PATH"),
        (["pan_r18_ctw"], "data/ctw1500"),
        (["--resume", "."], "not a run folder"),
        ([], "Name a recipe"),
    ],
)
def test_mistakes_are_refused_before_any_work(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    outcome = cli("train", *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err and len(outcome.err.splitlines()) == 1
    assert not any(tmp_path.iterdir())


def test_a_mistake_in_a_recipe_file_is_named_by_line(cli, tmp_path):
    (tmp_path / "mine.py").write_text(cli("recipes", "pan_lite").out.replace("batch_size=", "batchsize="))
    outcome = cli("train", tmp_path / "mine.py")
    assert outcome.status == 2 and "mine.py:" in outcome.err and "Did you mean 'batch_size'" in outcome.err


def test_the_length_given_last_counts():
    timed = override(load_recipe("pan_lite"), {"train.minutes": "3", "augment.scale": "[0.5, 2]"})
    assert (timed.train.minutes, timed.augment.scale) == (3, (0.5, 2))
    assert override(timed, {"train.epochs": 5}).train.minutes is None


def test_recipes_are_listed(cli):
    assert [row["name"] for row in cli("recipes", "--json").json if row["summary"]] == list(recipe_files())


def test_a_run_is_never_overwritten(detector, bars, cli):
    outcome = cli("train", "pan_lite", "--data", bars, "--out", detector)
    assert (outcome.status, "--resume" in outcome.err) == (2, True)


def test_a_loss_that_is_not_finite_stops_and_keeps_the_checkpoint(bars, tiny, tmp_path, cli, monkeypatch):
    healthy, calls = Job.losses, iter(range(99))

    def poisoned(*arguments):
        terms = healthy(*arguments)
        return {**terms, "kernel": terms["kernel"] * float("nan")} if next(calls) == 3 else terms

    monkeypatch.setattr(Job, "losses", poisoned)
    outcome = cli("train", "pan_lite", *tiny, "train.checkpoint_seconds=0", "--data", bars, "--out", tmp_path / "run")
    assert (outcome.status, "step 4: the kernel loss is not finite" in outcome.err) == (1, True)
    assert read_checkpoint(tmp_path / "run" / "checkpoint.safetensors")[0].step == 3


def test_fine_tuning_never_reads_test_and_survives_a_failed_export(detector, bars, tiny, tmp_path, cli, monkeypatch):
    def refuse(*_):
        raise RunError("No converter.")

    data, run = shutil.copytree(bars, tmp_path / "data"), tmp_path / "run"
    for file in (data / "test_images").iterdir():
        file.write_bytes(b"not a picture")
    monkeypatch.setattr("ppsuite.training.session.write_graphs", refuse)
    outcome = cli("train", "pan_r18_tt", *tiny, "train.steps=1", "--init", detector, "--data", data, "--out", run)
    assert (outcome.status, "weights are safe" in outcome.err) == (1, True)
    assert json.loads((run / "recipe.json").read_text())["network"]["backbone"] == "lite"
    assert ppsuite.evaluate(run, bars, metric="icdar15")["f"] > 0.8


def test_a_finished_run_goes_on_when_given_more_steps(detector, tmp_path):
    longer = shutil.copytree(detector.path, tmp_path / "longer")
    summary = ppsuite.train(None, {"train.steps": 104, "calibrate": False}, resume=longer).summary
    assert [entry["step"] for entry in summary["history"]] == [50, 100, 104]

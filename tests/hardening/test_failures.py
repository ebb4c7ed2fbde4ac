"""Full disks, kills, shared folders, no network and damaged folders. `tests/training` has those that need ranks."""

import errno
import json
import multiprocessing
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from ppsuite import files
from ppsuite.errors import UserError, WriteError
from ppsuite.runtime.spec import ModelSpec
from ppsuite.tasks import make_decoder
from ppsuite.tasks.textdet.step import Job
from ppsuite.training.checkpoint import read_checkpoint
from ppsuite.training.run import Run
from ppsuite.weights import read_arrays, write_arrays


def state_of(folder):
    return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in [folder, *folder.rglob("*")]}


def killed_in(function, *arguments):
    """Run the command, with SIGKILL where it first calls this function."""
    program = (
        f"import os, sys, {function.rpartition('.')[0]}; from ppsuite.cli import run; "
        f"{function} = lambda *_: os.kill(os.getpid(), 9); run(sys.argv[1:])"
    )
    assert subprocess.run([sys.executable, "-c", program, *map(str, arguments)]).returncode == -signal.SIGKILL


@pytest.fixture
def train(bars, tiny, cli, tmp_path, monkeypatch):
    """Trains a few steps into `tmp_path`/run, with no export."""
    monkeypatch.setattr("ppsuite.training.session.write_graphs", lambda *_: 0.0)
    quick = ["train.steps=4", "calibrate=false", "data.val_fraction=0", "train.validations=1"]
    return lambda *more, data=bars: cli(
        "train", "pan_lite", *tiny, *quick, *more, "--data", data, "--out", tmp_path / "run"
    )


@pytest.fixture
def at_step(monkeypatch):
    """Has an action done during one step of training."""

    def arrange(step, action):
        losses, calls = Job.losses, iter(range(1, 9999))
        monkeypatch.setattr(Job, "losses", lambda *given: (next(calls) == step and action(), losses(*given))[1])

    return arrange


def test_a_run_that_fills_the_disk_or_is_killed_in_a_save_resumes(train, at_step, full_disk, tmp_path, cli):
    run, limit = Run(tmp_path / "run"), full_disk(1_000_000)
    at_step(3, limit.__enter__)
    try:
        outcome = train("train.checkpoint_seconds=0")
    finally:
        limit.__exit__(None, None, None)
    assert outcome.status == 1 and f"Cannot write {run.checkpoint}" in outcome.err
    assert "Free some space" in outcome.err and outcome.err.endswith(f"--resume {run}\n")
    assert read_checkpoint(run.checkpoint)[0].step == 2 and not list(run.path.rglob(".partial*"))

    killed_in("os.fsync", "train", "--resume", run)
    assert read_checkpoint(run.checkpoint)[0].step == 2 and list(run.path.rglob(".partial*"))

    assert cli("train", "--resume", run, "--json").json[0]["steps"] == 4
    assert not list(run.path.rglob(".partial*"))


def test_pictures_that_vanish_cost_no_steps(train, at_step, bars, tmp_path):
    data = shutil.copytree(bars, tmp_path / "data")
    at_step(1, lambda: shutil.rmtree(data / "train_images"))
    outcome = train("train.steps=50", data=data)
    assert outcome.status == 2 and "No such file" in outcome.err and "checkpoint is kept" in outcome.err
    assert read_checkpoint(tmp_path / "run/checkpoint.safetensors")[0].step >= 1


def test_a_loader_that_dies_costs_no_steps(train, at_step, tmp_path):
    others = set(multiprocessing.active_children())
    at_step(1, lambda: (set(multiprocessing.active_children()) - others).pop().kill())
    outcome = train("train.steps=50", "train.workers=1")
    assert outcome.status == 1 and "Lower train.workers" in outcome.err and "--resume" in outcome.err
    assert read_checkpoint(tmp_path / "run/checkpoint.safetensors")[0].step >= 1


def test_loaders_end_with_a_trainer_that_is_killed(tmp_path):
    """They share its stderr, so reading that to the end waits for them."""
    program = (
        "import os; from ppsuite.training.batches import Sampler, prefetch; "
        "turns = prefetch(Sampler({}, 1, 0), 0, float, 1); next(turns); os.kill(os.getpid(), 9)"
    )
    trainer = subprocess.Popen([sys.executable, "-c", program], stderr=subprocess.PIPE, start_new_session=True)
    try:
        trainer.communicate(timeout=120)
    except subprocess.TimeoutExpired:
        os.killpg(trainer.pid, signal.SIGKILL)
        raise
    assert trainer.returncode == -signal.SIGKILL


def test_nothing_is_written_in_the_data_folder(train, bars, lay, tmp_path, cli):
    """So it may be read-only. With fifty masks, what is learnt from them is cached."""
    lay("mask colours", names=[f"p{number}" for number in range(50)])
    before = state_of(bars), state_of(masks := tmp_path / "data")
    assert train("train.steps=1").status == 0
    assert cli("data", "check", masks).status == 0
    assert cli("data", "convert", masks, "--to", "coco", "--out", tmp_path / "coco").status == 0
    assert cli("data", "folds", bars, "--k", 2, "--out", tmp_path / "folds").status == 0
    assert (state_of(bars), state_of(masks)) == before


def test_no_network_for_a_backbone(train, tmp_path, monkeypatch):
    import huggingface_hub

    download = huggingface_hub.hf_hub_download
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        here = {"endpoint": f"http://127.0.0.1:{closed.getsockname()[1]}", "cache_dir": tmp_path / "hub"}
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("time.sleep", lambda _: None)  # between the hub's attempts
        monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *given: download(*given, **here))
        outcome = train("pretrained=someone/backbone")
    assert outcome.status == 2 and "pretrained=null to start from scratch" in outcome.err
    assert not (tmp_path / "run").exists()


def test_an_export_that_is_killed_leaves_no_model_and_can_be_repeated(detector, tmp_path, cli):
    before = state_of(detector.path)
    killed_in("os.fsync", "export", detector, "--out", out := tmp_path / "model")
    assert not out.exists() and any(tmp_path.iterdir())
    assert cli("export", detector, "--out", out).status == 0
    assert list(tmp_path.iterdir()) == [out] and state_of(detector.path) == before


def test_an_export_to_a_full_disk_leaves_nothing(detector, tmp_path, cli, full_disk):
    with full_disk(1_000_000):
        outcome = cli("export", detector, "--out", tmp_path / "model")
    assert outcome.status == 1 and f"Cannot write {tmp_path / 'model'}: File too large" in outcome.err
    assert not any(tmp_path.iterdir())


def test_two_commands_cannot_write_one_folder(lay, tmp_path, cli):
    _, labels = lay("coco")
    with files.whole_folder(out := tmp_path / "out") as first:
        (first / "a").touch()
        second = cli("data", "convert", labels, "--to", "yolo", "--out", out)
    assert second.status == 2 and "Another command is writing" in second.err
    assert list(out.iterdir()) == [out / "a"]


def test_files_that_appear_in_the_meantime_are_not_replaced(tmp_path):
    with pytest.raises(UserError, match="not empty"), files.whole_folder(tmp_path / "out"):
        files.write_text(tmp_path / "out/notes.txt", "mine")
    assert (tmp_path / "out/notes.txt").read_text() == "mine"


@pytest.mark.parametrize("mounted", [False, True])
def test_an_empty_folder_is_filled_in_place(tmp_path, monkeypatch, mounted):
    """It may be the working folder, or a volume on another disk."""
    (out := tmp_path / "out").mkdir()
    monkeypatch.chdir(out)

    def rename(source, target):
        if mounted and (out in source.parents) != (out in target.parents):
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        os.replace(source, target)  # noqa: PTH105

    monkeypatch.setattr(Path, "rename", rename)
    with files.whole_folder(Path()) as folder:
        files.write_text(folder / "labels/a.txt", "text")
        (folder / "link").symlink_to(out / "labels/a.txt")
    assert sorted(map(str, Path().iterdir())) == ["labels", "link"] and list(tmp_path.iterdir()) == [out]
    assert Path("link").is_symlink() and Path("link").read_text() == "text"


def test_a_place_that_cannot_be_written_is_named(detector, bars, tmp_path, cli, monkeypatch):
    (file := tmp_path / "file").touch()
    for command in (("predict", detector, bars), ("data", "convert", bars, "--to", "coco"), ("export", detector)):
        outcome = cli(*command, "--out", file / "out")
        assert outcome.status == 1 and f"Cannot write {file / 'out'}: " in outcome.err and not outcome.out
    monkeypatch.setenv("PPSUITE_CACHE", str(file))
    with pytest.raises(WriteError, match="Set PPSUITE_CACHE"):
        files.cache_folder("graphs")


def cut(file):
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])


def newer(file):
    write_arrays(file, read_arrays(file)[0], {"position": json.dumps({"format_version": 2, "step": [1, 2]})})


def with_fields(**fields):
    return lambda file: file.write_text(json.dumps(json.loads(file.read_bytes()) | fields))


@pytest.mark.parametrize(
    ("name", "damage", "command", "said"),
    [
        ("checkpoint.safetensors", cut, "resume", "best weights with --init"),
        ("checkpoint.safetensors", newer, "resume", "newer ppsuite"),
        ("recipe.json", lambda file: file.write_text("[]"), "resume", "cannot read its recipe.json"),
        ("init.json", lambda file: file.write_text("{"), "resume", "init.json is damaged"),
        ("model/weights.safetensors", cut, "export", "weights.safetensors is damaged"),
        ("model/weights.safetensors", Path.unlink, "export", "Copy the whole model folder again"),
        ("model/inference.json", cut, "paddle", "Make it again with: ppsuite export"),
        ("model/inference.pdiparams", cut, "paddle", "Make it again with: ppsuite export"),
        ("model/model.json", with_fields(outputs=[]), "onnx", "not those that the model's description gives"),
        ("model/model.json", with_fields(scaling={"channels": 5}), "onnx", "not those that the model's description"),
    ],
    ids=range(10),
)
def test_a_damaged_run_says_what_to_do_and_is_left_alone(detector, bars, tmp_path, cli, name, damage, command, said):
    run = shutil.copytree(detector.path, tmp_path / "run")
    damage(run / name)
    before = state_of(run / "model")
    commands = {"resume": ("train", "--resume", run), "export": ("export", run, "--out", tmp_path / "out")}
    outcome = cli(*commands.get(command, ("predict", run, bars / "test_images", "--engine", command)))
    assert outcome.status == 2 and said in outcome.err
    assert state_of(run / "model") == before


@pytest.mark.parametrize(
    ("task", "outputs", "said"),
    [
        ("detect", {"boxes": (4, 4), "scores": (4, 99)}, "has 99 classes"),
        ("segment", {"instances": (99, 8, 8)}, "has 99 maps"),
    ],
)
def test_a_description_with_other_classes_than_its_graph_is_refused(task, outputs, said):
    spec = ModelSpec(
        task=task,
        network={},
        size={"side": "none"},
        scaling={},
        outputs=tuple(outputs),
        decoder={},
        classes=("a", "b"),
        semantic_classes=("background", "a", "b"),
    )
    with pytest.raises(UserError, match=said):
        make_decoder(spec).decode(
            {name: np.ones(shape, np.float32) for name, shape in outputs.items()}, spec.size.frame(8, 8)
        )

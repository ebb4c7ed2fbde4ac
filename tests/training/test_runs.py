"""Whole runs, in processes of their own."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from ppsuite.training.checkpoint import read_checkpoint
from ppsuite.training.run import Run

STEPS = 30
RANK_SCRIPT = Path(__file__).with_name("two_ranks.py")


def isolated():
    """Paddle's rendezvous listens on every interface, so where it is allowed, ranks get a network of only `lo`."""
    prefix = ["unshare", "-n", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
    allowed = shutil.which("unshare") and subprocess.run([*prefix, "true"], capture_output=True).returncode == 0
    return prefix if allowed else []


def start(*arguments):
    command = [*isolated(), sys.executable, "-m", "ppsuite", "train", *map(str, arguments), "--json"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, start_new_session=True)


def finish(process):
    out, err = process.communicate(timeout=600)
    assert process.returncode == 0, err
    return json.loads(out)


def wait_for_step(process, run, step):
    while not (run.checkpoint.exists() and read_checkpoint(run.checkpoint)[0].step >= step):
        assert process.poll() is None, process.communicate()[1]
        time.sleep(0.02)


@pytest.fixture
def recipe(bars, tiny):
    often = ["train.checkpoint_seconds=0", "train.validations=2", "calibrate=false"]
    return ["pan_lite", *tiny, *often, "--data", bars]


@pytest.mark.parametrize(
    "how", [["--nprocs", 1, "train.accumulate=2", "train.workers=1"], ["--nprocs", 2]], ids=["one", "two"]
)
def test_a_killed_run_resumes_to_the_same_weights(recipe, tmp_path, how):
    whole, broken = Run(tmp_path / "whole"), Run(tmp_path / "broken")
    unbroken = start(*recipe, *how, f"train.steps={STEPS}", "--out", whole)
    process = start(*recipe, *how, f"train.steps={STEPS}", "--out", broken)
    wait_for_step(process, broken, 7)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    assert read_checkpoint(broken.checkpoint)[0].step < STEPS

    assert finish(start("--resume", broken))["steps"] == finish(unbroken)["steps"] == STEPS
    wanted, got = read_checkpoint(whole.checkpoint)[1], read_checkpoint(broken.checkpoint)[1]
    assert wanted.keys() == got.keys()
    assert [key for key in wanted if not np.array_equal(wanted[key], got[key])] == []
    assert (whole.model / "weights.safetensors").read_bytes() == (broken.model / "weights.safetensors").read_bytes()


@pytest.mark.parametrize(("ranks", "how"), [(1, signal.SIGINT), (2, signal.SIGTERM)])
def test_a_signal_saves_and_stops(recipe, tmp_path, cli, ranks, how):
    run = Run(tmp_path / "run")
    process = start(*recipe, "--nprocs", ranks, "--minutes", 60, "--out", run)
    wait_for_step(process, run, 2)
    second = cli("train", "--resume", run)
    process.send_signal(how)
    summary = finish(process)
    assert not summary["finished"] and summary["steps"] == read_checkpoint(run.checkpoint)[0].step
    assert (run.model / "weights.safetensors").exists()
    assert (second.status, "Another run" in second.err) == (2, True)


def test_a_rank_that_dies_ends_the_run_with_advice(recipe, tmp_path):
    run = Run(tmp_path / "run")
    process = start(*recipe, "--nprocs", 2, "--minutes", 60, "--out", run)
    wait_for_step(process, run, 2)
    os.kill(int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()[1]), signal.SIGKILL)
    _, err = process.communicate(timeout=120)
    assert (process.returncode, "--resume" in err.splitlines()[-1]) == (1, True)
    assert read_checkpoint(run.checkpoint)[0].step >= 2


def test_two_launchers_apply_the_mean_of_their_gradients(tmp_path):
    """Two nodes of one rank each, under Paddle's own launcher. `two_ranks.py` says what each computes."""
    launcher = f"{sys.executable} -m paddle.distributed.launch --master 127.0.0.1:28471 --host 127.0.0.1 --nnodes 2"
    nodes = [f"{launcher} --rank {n} --nproc_per_node 1 --log_dir log{n} {RANK_SCRIPT} &" for n in (0, 1)]
    done = subprocess.run(
        [*isolated(), "bash", "-c", " ".join([*nodes, "wait"])],
        cwd=tmp_path,
        env={**os.environ, "GLOO_SOCKET_IFNAME": "lo"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert (tmp_path / "rank1.json").exists(), done.stdout[-3000:] + done.stderr[-3000:]
    for rank in (0, 1):
        # The gradients are the inputs, [1, 10] and [3, 50]; one plain step of 0.5 from zero takes off half their mean.
        assert json.loads((tmp_path / f"rank{rank}.json").read_text()) == {"weight": [-1, -15], "signal": [3]}

"""Starting the ranks of a run on this machine."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ppsuite.errors import RunError, UserError
from ppsuite.training.stopping import PARENT_VARIABLE, on_stop_signals

_GRACE_SECONDS = 10  # for the other ranks to end, once one has failed


def under_launcher() -> bool:
    """Whether this process is already one of several ranks."""
    return int(os.environ.get("PADDLE_TRAINERS_NUM", 1)) > 1


def is_first_rank() -> bool:
    """Whether this process is rank 0, or the only one."""
    return int(os.environ.get("PADDLE_TRAINER_ID", 0)) == 0


def launch(module: str, plan: dict[str, Any], count: int) -> Any:
    """Run `python -m module` as `count` ranks, each of which calls `serve`. Gives rank 0's result."""
    endpoints = [f"127.0.0.1:{port}" for port in _free_ports(count)]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "plan.json").write_text(json.dumps(plan))
        ranks = [
            # A rank's stdout carries only the chatter of libraries, which must stay out of `--json`.
            subprocess.Popen(
                [sys.executable, "-m", module, scratch], env=_environment(rank, endpoints), stdout=subprocess.DEVNULL
            )
            for rank in range(count)
        ]
        with on_stop_signals(lambda: _terminate(ranks)):
            died = _wait(ranks)
        outcomes = [json.loads(file.read_bytes()) for file in sorted(folder.glob("rank-*.json"))]
    for outcome in outcomes:
        if "error" in outcome:
            raise (UserError if outcome["users"] else RunError)(outcome["error"])
    if died is not None:
        raise RunError(
            f"Rank {died} ended with status {ranks[died].returncode}; the system ends a rank with -9 when memory runs "
            "out. Any checkpoint is kept: continue with --resume and the run folder."
        )
    return outcomes[0]["result"]


def serve(work: Callable[[dict[str, Any]], Any]) -> int:
    """A rank's side of `launch`: do the work and leave its result or error. Gives the exit status."""
    folder, outcome = Path(sys.argv[1]), {}
    try:
        outcome["result"] = work(json.loads((folder / "plan.json").read_bytes()))
    except (UserError, RunError, OSError) as error:
        outcome = {"error": str(error), "users": isinstance(error, UserError)}
    if folder.is_dir():
        (folder / f"rank-{int(os.environ['PADDLE_TRAINER_ID']):04}.json").write_text(json.dumps(outcome))
    return int("error" in outcome)


def _free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def _environment(rank: int, endpoints: list[str]) -> dict[str, str]:
    loopback = {"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else {}
    return {
        **loopback,
        **os.environ,
        PARENT_VARIABLE: str(os.getpid()),
        "PADDLE_TRAINER_ID": str(rank),
        "PADDLE_TRAINERS_NUM": str(len(endpoints)),
        "PADDLE_MASTER": endpoints[0],
        "PADDLE_CURRENT_ENDPOINT": endpoints[rank],
        "PADDLE_TRAINER_ENDPOINTS": ",".join(endpoints),
        "FLAGS_selected_gpus": str(rank),
    }


def _terminate(ranks: Sequence[subprocess.Popen[bytes]]) -> None:
    for rank in ranks:
        rank.terminate()


def _wait(ranks: Sequence[subprocess.Popen[bytes]]) -> int | None:
    """Wait for all ranks. Gives the first that failed, if any did."""
    died, deadline = None, float("inf")
    while True:
        statuses = [rank.poll() for rank in ranks]
        if died is None and any(statuses):
            died = next(number for number, status in enumerate(statuses) if status)
            deadline = time.monotonic() + _GRACE_SECONDS
        if None not in statuses:
            return died
        if time.monotonic() > deadline:
            for rank in ranks:
                rank.kill()
        time.sleep(0.1)

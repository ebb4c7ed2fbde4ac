import json
import os
import signal
import socket
import subprocess
import sys
import time

import cv2
import httpx
import numpy as np
import pytest

from ppsuite import UserError
from ppsuite.server.running import name_models


@pytest.fixture
def service():
    """`ppsuite serve nuclei` with a key, and its port."""
    command = [sys.executable, "-m", "ppsuite", "serve", "nuclei", "--port", "0", "--threads", "1"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env={**os.environ, "PPSUITE_API_KEY": "k"}
    ) as run:
        try:
            line = run.stderr.readline()
            assert line.startswith("Serving ocr, nuclei at http://127.0.0.1:"), line
            yield run, int(line.rpartition(":")[2])
        finally:
            run.kill()


def test_answers_are_the_commands_and_sigterm_finishes_them(service, cli, tmp_path, monkeypatch):
    (process, port), page, cells = service, np.full((120, 420, 3), 255, np.uint8), np.zeros((96, 128), np.uint8)
    cv2.putText(page, "OPEN DAILY", (30, 75), cv2.FONT_HERSHEY_DUPLEX, 1.6, (0, 0, 0), 3, cv2.LINE_AA)
    for centre in ((30, 30), (90, 60)):
        cv2.circle(cells, centre, 10, 180, -1)
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("ocr.png", page)
    cv2.imwrite("nuclei.png", cv2.GaussianBlur(cells, (0, 0), 1.2) + 8)
    for name, command in (("nuclei", ["predict", "nuclei"]), ("ocr", ["ocr"])):
        (wanted,) = cli(*command, f"{name}.png", "--threads", 1, "--json").json
        assert wanted["instances"]
        address, content = f"http://127.0.0.1:{port}/v1/models/{name}/predict", (tmp_path / f"{name}.png").read_bytes()
        upload = {"files": {"file": (f"{name}.png", content)}, "trust_env": False, "timeout": 60}
        assert httpx.post(address, **upload).status_code == 401
        assert httpx.post(address, headers={"X-API-Key": "k"}, **upload).json() == wanted

    with socket.create_connection(("127.0.0.1", port), 60) as connection, connection.makefile("rb") as reply:
        headers = f"Host: here\r\nX-API-Key: k\r\nExpect: 100-continue\r\nContent-Length: {len(content)}"
        connection.sendall(f"POST /v1/models/ocr/predict HTTP/1.1\r\n{headers}\r\n\r\n".encode())
        assert b" 100 " in reply.readline()
        process.send_signal(signal.SIGTERM)
        with pytest.raises(ConnectionError):
            for _ in range(3000):
                socket.create_connection(("127.0.0.1", port)).close()
                time.sleep(0.01)
        connection.sendall(content)
        assert json.loads(reply.read().rpartition(b"\r\n\r\n")[2]) == {**wanted, "image": ""}
    assert (process.wait(60), process.stderr.read()) == (0, "")


def test_models_are_named_by_their_folders():
    arguments = ["ocr", "runs/cells/", "runs/boxes/model", "org/hub.v2", "a b,c", "mine=runs/ocr", "runs/k=5"]
    assert list(name_models(arguments)) == ["ocr", "cells", "boxes", "hub.v2", "a-b-c", "mine", "k-5"]
    assert name_models(arguments)["mine"] == "runs/ocr"
    for clash in (["a/cells", "b/cells"], ["runs/ocr"]):
        with pytest.raises(UserError, match="Write one as NAME="):
            name_models(clash)


def test_bad_options_stop_it_before_it_serves(cli, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        serve = ["serve", "--port", taken.getsockname()[1]]
        for arguments, cause in [
            ([], "Give another --host or --port"),
            (["missing"], "no model at missing"),
            (["--queue", "-1"], "--queue must be 0 or more"),
            (["--api-key", "two words"], "API key"),
        ]:
            outcome = cli(*serve, *arguments)
            assert (outcome.status, cause in outcome.err) == (2, True), outcome.err
        monkeypatch.setenv("PPSUITE_API_KEY", "")
        assert "API key" in cli(*serve).err

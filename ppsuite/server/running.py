"""Naming the models, and running the application until a signal stops it."""

import ctypes
import ipaddress
import logging
import platform
import re
import signal
import socket
from collections.abc import Iterable
from pathlib import Path

import uvicorn
from fastapi import FastAPI

from ppsuite.errors import UserError
from ppsuite.runtime.folder import RUN_MODEL

log = logging.getLogger(__name__)

_MOST_CONNECTIONS = 1000  # under the usual limit on open files; beyond it, uvicorn answers 503
_M_ARENA_MAX = -8
_NAME = r"\w[\w.-]*"


def name_models(arguments: Iterable[str]) -> dict[str, str]:
    """What to load for each name: `ocr`, and each MODEL by its folder's name, or NAME=MODEL."""
    named = {"ocr": "ocr"}
    for argument in arguments:
        name, equals, model = argument.partition("=")
        if not (equals and re.fullmatch(_NAME, name)) or Path(argument).exists():
            name, model = "-".join(map(_name_of, argument.split(","))), argument
        if named.setdefault(name, model) != model:
            raise UserError(f"{named[name]} and {model} would both be served as '{name}'. Write one as NAME={model}.")
    return named


def _name_of(model: str) -> str:
    path = Path(model).expanduser()
    path = path.resolve() if path.name in ("", "..", RUN_MODEL) else path
    return "-".join(re.findall(_NAME, path.parent.name if path.name == RUN_MODEL else path.name)) or RUN_MODEL


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        cause = (getattr(error, "strerror", None) or str(error)).partition(" (while")[0].rstrip(".")
        raise UserError(f"Cannot listen on {host} port {port}: {cause}. Give another --host or --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a body waits 40 ms behind its headers
    return listener


def run(app: FastAPI, listener: socket.socket, names: Iterable[str], has_key: bool) -> None:
    """Serve until SIGTERM or Ctrl+C, then finish the requests in hand and return."""
    if platform.libc_ver()[0] == "glibc":  # or each thread's heap grows, in its turn, to hold the largest picture
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", limit_concurrency=_MOST_CONNECTIONS, ws="none"))
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, server.handle_exit)  # uvicorn raises the signal again when it is done
    host, port = listener.getsockname()[:2]
    if not (has_key or ipaddress.ip_address(host).is_loopback):
        log.warning("Warning: anyone who can reach %s can use this service. Set PPSUITE_API_KEY to guard it.", host)
    log.info("Serving %s at http://%s:%d", ", ".join(names), f"[{host}]" if ":" in host else host, port)
    server.run([listener])

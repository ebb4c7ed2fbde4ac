"""Keeping what was learnt from mask files, so that thousands are not decoded again on every run."""

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from ppsuite.errors import UserError
from ppsuite.files import cache_folder, write_text
from ppsuite.formats.reading import File

_FEWEST = 50  # files that are worth a cache


def digests(files: Sequence[File], digest: Callable[[File], Any], version: str) -> list[Any]:
    """What `digest` gives for each file, or the UserError that it raises.

    Results must be JSON values. They are kept in the user's cache while the file's size and time stay the same.
    """

    def attempt(file: File) -> Any:
        try:
            return digest(file)
        except UserError as error:
            return error

    if len(files) < _FEWEST:
        return [attempt(file) for file in files]
    name = (
        hashlib.sha256(os.fsencode(f"{version} {os.path.normpath(Path(str(files[0])).absolute())}")).hexdigest()[:32]
        + ".json"
    )
    known: dict[str, Any] = {}
    with suppress(OSError, ValueError):
        known = json.loads((cache_folder("masks") / name).read_bytes())
    keys = [_key(file) for file in files]
    if fresh := {key: file for key, file in zip(keys, files, strict=True) if key not in known}:
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
            known.update(zip(fresh, pool.map(attempt, fresh.values()), strict=True))
        with suppress(OSError):  # without a cache, reading is only slower
            sound = {key: known[key] for key in keys if not isinstance(known[key], UserError)}
            write_text(cache_folder("masks") / name, json.dumps(sound))
    return [known[key] for key in keys]


def _key(file: File) -> str:
    # A Path for each of many files would cost more than the calls.
    place, status = os.path.abspath(str(file)), os.stat(file.location)  # noqa: PTH100, PTH116
    return f"{place} {status.st_size} {status.st_mtime_ns}"

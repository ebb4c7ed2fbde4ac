"""Writing files and folders whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ppsuite.errors import UserError


def _beside(path: Path, tag: str) -> Path:
    return path.with_name(f".{tag}-{os.getpid()}-{path.name}")


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a temporary path with the same extension, which becomes `path` if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = _beside(path, "partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text, whole or not at all."""
    with whole_file(path) as partial:
        partial.write_bytes(text.encode())


def require_empty(folder: Path) -> None:
    """Refuse an output folder that already holds something."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} already exists and is not empty. Name another folder, or remove it first.")


@contextmanager
def whole_folder(folder: Path, replace: bool = False) -> Iterator[Path]:
    """Yield a temporary folder, which becomes `folder` if the block ends well."""
    if not replace:
        require_empty(folder)
    folder = folder.resolve()
    partial, old = _beside(folder, "partial"), _beside(folder, "old")
    partial.mkdir(parents=True)
    try:
        yield partial
        if folder.exists():
            folder.rename(old)
        partial.rename(folder)
        shutil.rmtree(old, ignore_errors=True)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def link(source: Path, target: Path) -> None:
    """Make a file appear at `target` too. Windows may allow only a hard link, and another drive only a copy."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        target.symlink_to(source.resolve())
    except OSError:
        try:
            target.hardlink_to(source)
        except OSError:
            shutil.copyfile(source, target)


def cache_folder(name: str) -> Path:
    """A folder in the user's cache, for things that can be made again. `PPSUITE_CACHE` moves it."""
    from platformdirs import user_cache_dir

    folder = Path(os.environ.get("PPSUITE_CACHE") or user_cache_dir("ppsuite")) / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder

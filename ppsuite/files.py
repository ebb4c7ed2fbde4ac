"""Writing files and folders whole or not at all."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ppsuite.errors import UserError, WriteError

PARTIAL = ".partial-"  #: starts the name of whatever is still being written
#: For encoding text. A file name that is not UTF-8 gets escapes, which a JSON reader turns back into that name.
ESCAPED = "backslashreplace"

_ADVICE = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EFBIG), "Free some space, or write to another disk."),
    **dict.fromkeys((errno.EROFS, errno.EACCES, errno.EPERM), "Name a place that you may write to."),
    **dict.fromkeys((errno.ENOTDIR, errno.EISDIR, errno.EEXIST, errno.ENAMETOOLONG), "Name another place."),
}


@contextmanager
def writing(path: Path, advice: str = "") -> Iterator[None]:
    """The system's refusal of a write in the block becomes a `WriteError` that names `path`."""
    try:
        yield
    except OSError as error:
        source = str(error.filename)
        unreadable = error.errno == errno.EACCES and PARTIAL not in source and os.path.isfile(source)  # noqa: PTH113
        if error.errno is None or error.errno not in _ADVICE or unreadable:
            raise
        told = WriteError(f"Cannot write {path}: {os.strerror(error.errno)}. {advice or _ADVICE[error.errno]}")
        told.errno = error.errno  # so that an outer block can name the path that the user gave
        raise told from error


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a temporary path with the same extension, which becomes `path` if the block ends well."""
    partial = path.with_name(f"{PARTIAL}{os.urandom(6).hex()}{path.suffix}")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text, whole or not at all."""
    with whole_file(path) as partial:
        partial.write_bytes(text.encode(errors=ESCAPED))


def require_empty(folder: Path) -> None:
    """Refuse an output folder that already holds something."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} already exists and is not empty. Name another folder, or remove it first.")


@contextmanager
def locked(file: Path, refusal: str) -> Iterator[None]:
    """Hold a lock that ends with this process, however it ends. Raises `refusal` if another holds it."""
    from filelock import FileLock, Timeout

    lock = FileLock(file)
    try:
        with writing(file.parent):
            file.parent.mkdir(parents=True, exist_ok=True)
            lock.acquire(blocking=False)
    except Timeout:
        raise UserError(refusal) from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def whole_folder(folder: Path) -> Iterator[Path]:
    """Yield a temporary folder, which becomes `folder` if the block ends well. Nothing that exists is replaced."""
    require_empty(folder)
    target = folder.resolve()
    partial, lock = (target.with_name(f"{PARTIAL}{target.name}{end}") for end in (".new", ".lock"))
    with writing(folder), locked(lock, f"Another command is writing {folder}. Wait for it, or name another folder."):
        try:
            shutil.rmtree(partial, ignore_errors=True)  # left by a command that was killed
            partial.mkdir()
            yield partial
            require_empty(folder)
            if target.exists():  # it may be a mount point or a shell's working folder, so it must stay itself
                _move_into(target, partial)
            else:
                partial.rename(target)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
            with suppress(OSError):  # Windows removes it on release
                lock.unlink()


def _move_into(folder: Path, source: Path) -> None:
    """The entries first reach the folder's own disk, so that none shows unless all fit."""
    arrived = folder / source.name
    try:
        try:
            source.rename(arrived)
        except OSError:  # another disk. `shutil.copytree` would hide the cause of a failure in a list.
            _copy_tree(source, arrived)
        for entry in list(arrived.iterdir()):
            entry.rename(folder / entry.name)
    finally:
        shutil.rmtree(arrived, ignore_errors=True)


def _copy_tree(source: Path, target: Path) -> None:
    if source.is_symlink() or source.is_file():
        shutil.copyfile(source, target, follow_symlinks=False)
    else:
        target.mkdir()
        for entry in source.iterdir():
            _copy_tree(entry, target / entry.name)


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
    with writing(folder, "Set PPSUITE_CACHE to a folder with room that you may write to."):
        folder.mkdir(parents=True, exist_ok=True)
    return folder

"""Ctrl-C and SIGTERM as a request to save and stop."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

PARENT_VARIABLE = "PPSUITE_PARENT"  # set for the ranks that `--nprocs` starts


@contextmanager
def on_stop_signals(action: Callable[[], None]) -> Iterator[None]:
    """Within the block, either signal calls `action` instead of ending the process."""
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, lambda *_: action()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)


def is_orphan() -> bool:
    """Whether the command that started this rank has been killed."""
    return os.environ.get(PARENT_VARIABLE, str(os.getppid())) != str(os.getppid())

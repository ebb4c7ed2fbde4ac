"""A progress bar for long commands."""

import sys
from collections.abc import Iterable
from typing import TypeVar

_T = TypeVar("_T")


def track(items: Iterable[_T], total: int, description: str = "") -> Iterable[_T]:
    """The items, under a bar on stderr if that is a terminal."""
    if not sys.stderr.isatty():
        return items
    from rich import console, progress

    return progress.track(items, description, total, console=console.Console(stderr=True), transient=True)

"""Errors that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """The user's input is at fault. The message names the file, the line and the fix; commands exit with 2."""


class ImageError(UserError):
    """One picture cannot be used. In a batch it costs only that picture."""


class RunError(Exception):
    """Work on good input could not finish. The message says what was kept and what to do; commands exit with 1."""


class WriteError(RunError, OSError):
    """The system refused a write, as on a full disk. What the path held before is unchanged."""


def unknown(what: str, name: str, known: Iterable[str]) -> UserError:
    """The error for a mistyped name, with the nearest known one.

    >>> unknown("metric", "icdr15", ["icdar15", "coco"])
    UserError("Unknown metric 'icdr15'. Did you mean 'icdar15'?")
    """
    choices = list(known)
    near = get_close_matches(name.lower(), choices, n=1)
    hint = f"Did you mean '{near[0]}'?" if near else f"Choose from: {', '.join(choices)}."
    return UserError(f"Unknown {what} '{name}'. {hint}")

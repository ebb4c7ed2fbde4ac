"""Between texts and the sequences of classes that a recogniser learns."""

import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from ppsuite.errors import UserError

_RIGHT_TO_LEFT = ("R", "AL")
_LEFT_TO_RIGHT = ("L", "EN", "AN")


def mirrored(text: str) -> str:
    """From the order in which a line is typed to the order in which it stands from the left, or back.

    A line with any right-to-left letter is reversed, except within its numbers and left-to-right words.
    """
    if text.isascii():
        return text
    kinds = [unicodedata.bidirectional(char) for char in text]
    breaks = [place for place, kind in enumerate(kinds) if kind in _RIGHT_TO_LEFT]
    if not breaks:
        return text
    chars = list(text)
    for before, after in pairwise([-1, *breaks, len(text)]):
        if run := [place for place in range(before + 1, after) if kinds[place] in _LEFT_TO_RIGHT]:
            chars[run[0] : run[-1] + 1] = reversed(chars[run[0] : run[-1] + 1])
    return "".join(reversed(chars))


def ctc_steps(label: Sequence[object]) -> int:
    """The fewest steps in which CTC can spell a label: a doubled letter needs a blank between."""
    return len(label) + sum(one == other for one, other in pairwise(label))


def read_characters(name: str) -> list[str]:
    """The characters in a text file, on one line or many, in their order. The space is always among them."""
    from ppsuite.formats.reading import File

    path = Path(name).expanduser()
    if not path.is_file():
        raise UserError(f"characters={name} is not a file. Give a text file that holds every character to learn.")
    lines = (unicodedata.normalize("NFC", line) for _, line in File(path.name, str(path)).lines())
    characters = list(dict.fromkeys(char for line in lines for char in line if not char.isspace()))
    if not characters:
        raise UserError(f"{path} holds no characters. List those that the model is to read.")
    return [*characters, " "]

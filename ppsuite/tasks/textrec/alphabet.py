"""Character sets, and the room that a label needs."""

import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from ppsuite.errors import UserError


def ctc_steps(label: Sequence[object]) -> int:
    """The fewest steps in which CTC can spell a label: a doubled letter needs a blank between."""
    return len(label) + sum(one == other for one, other in pairwise(label))


def read_characters(name: str) -> list[str]:
    """The characters in a text file, on one line or many, in their order. The space is always among them."""
    from ppsuite.formats.reading import File

    path = Path(name)
    if not path.is_file():
        raise UserError(f"characters={name} is not a file. Give a text file that holds every character to learn.")
    lines = (unicodedata.normalize("NFC", line) for _, line in File(path.name, str(path)).lines())
    characters = list(dict.fromkeys(char for line in lines for char in line if not char.isspace()))
    if not characters:
        raise UserError(f"{path} holds no characters. List those that the model is to read.")
    return [*characters, " "]

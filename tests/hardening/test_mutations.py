"""Seeded damage to every reader's files. PPSUITE_FUZZ sets the number of trials for each."""

import os
import random
import re

import pytest

from ppsuite import formats
from ppsuite.curation.check import check_data
from ppsuite.curation.convert import convert
from ppsuite.errors import UserError

TOKENS = [rb"-?\d+(\.\d+)?", rb'"[^"\n]*"', rb"[A-Za-z_]+", rb"\[[^\[\]]*\]", rb"\{[^{}]*\}", rb"[^\n]*\n", rb"(?s)."]
JUNK = [
    *(
        b"",
        b" ",
        b"\n",
        b"\t",
        b",",
        b'"',
        b"<",
        b"\0",
        b"\xff",
        b"null",
        b"true",
        b"[]",
        b"{}",
        b"[[]]",
        b'"x"',
        b'""',
    ),
    *(b"0", b"-1", b"0.5", b"9999999", b"9" * 20, b"9" * 5000, b"1e999", b"1e300", b"NaN", "²".encode(), b"[1,2]"),
    *(b'"\\ud800"', b'"\\u0000"', b'"../../x.png"', b"/", b"..", b"x" * 300, b"!!int", b"!!set", b"&a", b'{"a":[]}'),
]
WRITERS = [format.name for format in formats.base.every() if format.write]


def mutated(data, rng):
    for _ in range(rng.choice([1, 1, 1, 3])):
        spans = [match.span() for match in re.finditer(rng.choice(TOKENS), data)] or [(0, 0)]
        (start, end), other = rng.choice(spans), slice(*rng.choice(spans))
        junk = rng.choice([rng.choice(JUNK)] * 6 + [data[other], data[start:end] * 2])
        data = data[:start] + junk + (data[end:] if rng.random() > 0.03 else b"")
    return data


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_damaged_file_gives_labels_or_a_message(case, lay, tmp_path):
    kind, file = lay(case, names=("a", "b"))
    sound, rng, root = file.read_bytes(), random.Random(case), tmp_path / "data"
    assert formats.read(root, kind).problems == []
    for trial in range(int(os.environ.get("PPSUITE_FUZZ", 15))):
        file.write_bytes(damaged := mutated(sound, rng))
        path, to = rng.choice([root, root, file]), rng.choice(WRITERS)
        try:
            formats.require_sound(formats.read(path, kind))
            check_data(path) if trial % 3 == 0 else convert(path, tmp_path / str(trial), to)
        except UserError:
            pass
        except Exception as error:
            raise AssertionError(f"{path.name} to {to}: {damaged[:2000]!r}") from error

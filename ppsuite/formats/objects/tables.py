"""Writing csv files in which users' text stays text when a spreadsheet opens them."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ppsuite.files import ESCAPED, whole_file

_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]], encoding: str = "utf-8") -> None:
    """Text that would start a formula gets an apostrophe before it, which `plain_cell` takes off again."""
    with whole_file(path) as partial, partial.open("w", encoding=encoding, errors=ESCAPED, newline="") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(map(_safe, header))
        writer.writerows(map(_safe, row) for row in rows)


def _safe(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def plain_cell(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell

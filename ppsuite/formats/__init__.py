"""Label and result files, in and out. One module a format; `base.FORMATS` lists them.

>>> truth = require_sound(read("total_text", "text"))
>>> write(truth, "paddle/label.txt", "paddleocr", images=True)
"""

from pathlib import Path

from ppsuite.formats import jsonl
from ppsuite.formats.base import FORMATS, Points
from ppsuite.formats.discovery import Source, discover
from ppsuite.formats.matching import align
from ppsuite.formats.problems import require_sound
from ppsuite.formats.writing import write
from ppsuite.records import Dataset, Kind

__all__ = ["FORMATS", "Source", "align", "discover", "jsonl", "read", "require_sound", "write"]


def read(
    path: str | Path,
    kind: Kind | None = None,
    part: str | None = None,
    format: str | None = None,
    points: Points = "xy",
) -> Dataset:
    """The named part; without a name, test if there is one, else val, else the only part."""
    return discover(path, kind, format, points).read(part)

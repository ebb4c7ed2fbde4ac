"""Rows of "x,y,...,text", in which nothing marks where the coordinates end and a text such as "1,000" begins."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import nan

import numpy as np

from ppsuite.formats.text.regions import Region

#: "007" is a text, never a coordinate.
_NUMBER = r"[-+]?(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_FIRST = re.compile(rf'\s*"?{_NUMBER}"?(?: *([,;\t|])| )', re.ASCII)
_CELL = re.compile(rf'\s*(?:{_NUMBER}|"{_NUMBER}")\s*', re.ASCII)
_SCORE = re.compile(r'\s*"?(0,\d+$|0|1|0?\.\d+|1\.0+(?:[eE]\+?0+)?|\d(?:\.\d+)?[eE]-\d+)"?\s*(?:[,;\t ](.*))?')
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_SCRIPT = re.compile(r"(?:Arabic|Latin|Chinese|Japanese|Korean|Bangla|Hindi|Symbols|Mixed|None),")


@dataclass
class Row:
    where: str
    cells: list[str]
    separator: str
    numbers: list[float]  #: the cells before the first that is not a number

    @property
    def has_words(self) -> bool:
        return any(cell.strip() for cell in self.cells[len(self.numbers) :])


def split(line: str, where: str = "") -> Row | None:
    """None unless the line starts with a number and a separator."""
    if not (first := _FIRST.match(line)):
        return None
    cells = line.split(first[1])
    count = next((i for i, cell in enumerate(cells) if not _CELL.fullmatch(cell)), len(cells))
    return Row(where, cells, first[1] or " ", [float(cell.strip().strip('"')) for cell in cells[:count]])


def are_offsets(rows: Sequence[Row]) -> bool:
    """Whether these are CTW1500's first labels: a box, then 14 points measured from its corner."""
    full = np.array([row.numbers for row in rows if len(row.numbers) == 32]).reshape(-1, 16, 2)
    size, offsets = full[:, 1] - full[:, 0], full[:, 2:]
    slack = size / 4 + 2
    spanned = (np.abs(offsets.min(axis=1)) <= slack) & (np.abs(offsets.max(axis=1) - size) <= slack)
    return 2 * int(spanned.all(axis=1).sum()) >= len(rows) > 0


def usual_count(rows: Sequence[Row]) -> int:
    """4, 8 or 28 if most rows have that many coordinates and none has more; else 0."""
    counts = [_coordinates(row, worded=True) for row in rows]
    # A row of nothing but pairs may end in a text such as "12,500".
    least = [min(count, len(row.cells) - 1) // 2 * 2 for count, row in zip(counts, rows, strict=True)]
    return next((n for n in (4, 8, 28) if 2 * counts.count(n) >= len(rows) > 0 and max(least) <= n), 0)


def _coordinates(row: Row, worded: bool) -> int:
    """How many of the numbers are coordinates. A last pair far from the rest is a text, such as "12,500"."""
    count = len(row.numbers) // 2 * 2
    if not worded or (count not in (10, 30) and (count < 10 or count < len(row.cells))):
        return count
    xs, ys = row.numbers[0:count:2], row.numbers[1:count:2]
    reach = max(max(xs[:-1]) - min(xs[:-1]), max(ys[:-1]) - min(ys[:-1]))
    near = all(min(values[:-1]) - reach <= values[-1] <= max(values[:-1]) + reach for values in (xs, ys))
    return count if near else count - 2


def regions(rows: Sequence[Row], fixed: int = 0) -> list[Region | None]:
    """All the rows of one data set, which are judged together. None stands for a row that is cut short or garbled.

    `fixed` is the number of coordinates that the format prescribes.
    """
    if len(rows) > 1 and all(len(row.cells) > len(row.numbers) and not row.cells[-1].strip() for row in rows):
        rows = [replace(row, cells=row.cells[:-1]) for row in rows]  # a separator ends every row
    if are_offsets(rows):
        return [_from_offsets(row) for row in rows]
    worded = 2 * sum(row.has_words or len(row.numbers) % 2 for row in rows) >= len(rows)
    fixed = fixed or (usual_count(rows) if worded else 0)
    found = [_region(row, fixed, worded) for row in rows]
    _settle_tails([region for region in found if region])
    return found


def _from_offsets(row: Row) -> Region | None:
    if len(row.numbers) < 32:
        return None
    points = np.array(row.numbers[:32]).reshape(16, 2)
    return Region(row.where, points[2:] + points[0], row.separator.join(row.cells[32:]).strip() or None)


def _region(row: Row, fixed: int, worded: bool) -> Region | None:
    count = _coordinates(row, worded and (bool(fixed) or len(row.numbers) // 2 * 2 == len(row.cells)))
    if fixed and worded and count == fixed + 2 == len(row.cells):
        count = fixed
    if count < max(fixed, 2) or (not worded and len(row.numbers) % 2):
        return None
    tail = row.cells[count:]
    numbers = sum(bool(_CELL.fullmatch(cell)) for cell in tail)
    if not fixed and numbers and (numbers > 2 or tail[-1].strip()[:1].isalpha()) and not _SCORE.fullmatch(tail[0]):
        return None  # a coordinate is missing or garbled
    if len(tail) > 1 and not "".join(tail).strip():
        tail = [""]
    text = row.separator.join(tail).strip() if tail and (worded or row.has_words) else None
    points = np.array(row.numbers[:count]).reshape(-1, 2)
    if fixed == count == 4:  # ICDAR 2013 has boxes
        (left, top), (right, bottom) = points
        points = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
    return Region(row.where, points, text)


def _settle_tails(found: list[Region]) -> None:
    """What follows the points of every row alike is no text: a confidence, a script's name, "####" or quotes."""
    tails = [region.text or "" for region in found]
    scores = [_SCORE.fullmatch(tail) for tail in tails]
    fractions = sum(len(score[1]) > 1 for score in scores if score)
    if fractions and (all(scores) or fractions > 0.75 * len(scores)):
        for region, score in zip(found, scores, strict=True):  # one that is garbled is reported with its line later
            region.score, region.text = (float(score[1].replace(",", ".")), score[2]) if score else (nan, region.text)
        return
    marked = 2 * sum(tail.startswith("####") for tail in tails) >= len(tails)
    scripted = all(map(_SCRIPT.match, tails))
    quoted = len(tails) > 1 and all(len(tail) > 1 and tail[0] == tail[-1] == '"' for tail in tails)
    for region, tail in zip(found, tails, strict=True):
        if marked and region.text:
            region.text = tail.removeprefix("####")
        elif scripted:
            region.text = tail.partition(",")[2]
        elif quoted or (_QUOTED.fullmatch(tail) and re.search(r'[,;\t]|."".', tail)):  # a spreadsheet quotes these
            region.text = unquoted(tail)


def guarded(text: str | None) -> str:
    """The text for the end of a row of any length: in quotes if it could be taken for more coordinates."""
    return '"{}"'.format(text.replace('"', '""')) if text and "," in text and split(text) else text or ""


def unquoted(text: str) -> str:
    """The inside of a quoted text, with ICDAR's escapes or a spreadsheet's undone."""
    return re.sub(r'\\(["\\])|"(")', lambda match: match[1] or match[2], text[1:-1])

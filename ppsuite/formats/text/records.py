"""The benchmarks' labels that are not plain rows: Total-Text's records and matrices, and CTW1500's XML."""

import io
import re
from typing import Any

import numpy as np

from ppsuite.errors import UserError
from ppsuite.formats.reading import File
from ppsuite.formats.text.regions import DONT_CARE, Region, bad_row
from ppsuite.records import Problem

MAX_MATRIX_BYTES = 16 << 20

_START = re.compile(r"\s*x:\s*\[\[")
_RECORD = re.compile(
    r"\s*x:\s*\[\[([^\]]*)\]\]\s*,\s*y:\s*\[\[([^\]]*)\]\]\s*,\s*ornt:\s*\[([^\]]*)\]\s*,\s*transcriptions:\s*\[(.*)\][\s,]*"
)
_ESCAPE = re.compile(r"\\(x[0-9a-f]{2}|u[0-9a-f]{4}|['\"\\])")


def is_total_text(head: str) -> bool:
    return bool(_START.match(head))


def _total_text_region(where: str, xs: Any, ys: Any, text: str, orientation: str) -> Region:
    ignore = text in ("#", DONT_CARE) or orientation == "#"
    points = np.column_stack([np.ravel(xs), np.ravel(ys)]).astype(np.float64)
    return Region(where, points, DONT_CARE if ignore else text)


def _python_string(literal: str) -> str:
    inside = literal.strip().removeprefix("u")[1:-1]
    return _ESCAPE.sub(lambda match: chr(int(match[1][1:], 16)) if match[1][1:] else match[1], inside)


def total_text(file: File, lines: list[tuple[int, str]], problems: list[Problem]) -> list[Region]:
    """Records such as `x: [[1 5 5]], y: [[2 2 9]], ornt: [u'h'], transcriptions: [u'A']`, which may wrap."""
    joined: list[tuple[int, list[str]]] = []
    for number, line in lines:
        if is_total_text(line):
            joined.append((number, []))
        joined[-1][1].append(line)
    regions = []
    for number, pieces in joined:
        where, match = f"{file}:{number}", _RECORD.fullmatch(" ".join(pieces))
        try:
            xs, ys, orientation, text = match.groups() if match else ()
            xs, ys = (np.array(values.replace(",", " ").split(), np.float64) for values in (xs, ys))
            regions.append(_total_text_region(where, xs, ys, _python_string(text), _python_string(orientation)))
        except ValueError:
            expected = "x: [[...]], y: [[...]], ornt: [...], transcriptions: [...] with as many x as y"
            problems.append(bad_row(where, expected, pieces[0]))
    return regions


def total_text_matrix(file: File, problems: list[Problem]) -> list[Region]:
    """Labels in `polygt`, or results in `accuInf`, from a MATLAB file."""
    from scipy.io import loadmat

    data = file.data(MAX_MATRIX_BYTES)
    try:
        variables = loadmat(io.BytesIO(data), variable_names=("polygt", "gt", "accuInf"))
    except Exception as error:  # a damaged file raises nearly any kind
        raise UserError(f"{file}: this is not a MATLAB 5 file ({error}).") from error
    name = next((name for name in ("polygt", "gt", "accuInf") if name in variables), None)
    if name is None:
        raise UserError(f"{file}: it has no variable polygt (labels) or accuInf (results).")
    regions = []
    for number, row in enumerate(variables[name].ravel() if name == "accuInf" else variables[name], 1):
        where = f"{file}:{number}"
        try:
            if name == "accuInf":
                regions.append(Region(where, np.asarray(row, np.float64).reshape(-1, 2)))
            elif len(row):
                text, orientation = ("".join(map(str, np.ravel(cell))) for cell in row[4:6])
                regions.append(_total_text_region(where, row[1], row[3], text, orientation))
        except (ValueError, TypeError, IndexError):
            problems.append(bad_row(where, "cells of 'x:', the xs, 'y:', as many ys, the text and the orientation"))
    return regions


def is_ctw1500(file: File) -> bool:
    head = file.head().lower()
    return "<annotations" in head and ("<segs" in head or bool(re.search(r"<image\s+file\s*=", head)))


def ctw1500(file: File, problems: list[Problem]) -> list[Region]:
    """The 2020 training labels: a `box` for each line, with its `label` and the 14 points of `segs`."""
    regions = []
    for number, box in enumerate(file.xml().iter("box"), 1):
        where, outline = f"{file} (box {number})", box.findtext("segs") or ""
        try:
            points = np.array(outline.replace(",", " ").split(), np.float64).reshape(-1, 2)
            regions.append(Region(where, points, (box.findtext("label") or "").strip()))
        except ValueError:
            problems.append(bad_row(where, "x,y pairs in <segs>", outline))
    return regions

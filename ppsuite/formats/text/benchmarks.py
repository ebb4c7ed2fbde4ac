"""ICDAR 2015, Total-Text and CTW1500: their label files, and results in the same rows."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ppsuite.errors import UserError
from ppsuite.formats.base import Content, Format, Part, Points, Request
from ppsuite.formats.listing import Listing
from ppsuite.formats.reading import File
from ppsuite.formats.text import folders, records, rows
from ppsuite.formats.text.regions import Region, bad_row, clockwise, quadrilateral, regions_of, whole_numbers
from ppsuite.records import Dataset, Problem

_SNIFFED_FILES = 8
_HEADER = re.compile(r'\s*"?x_?[01]?"?\W+"?y', re.IGNORECASE)
_NOT_LABELS = re.compile(r"(readme|licen[cs]e|classes|notes?|(train|val|test)(_list)?)\.txt", re.IGNORECASE)


def _dialect(files: list[File]) -> str | None:
    """The name of the format that a folder's first files with anything in them are in; "results" for bare points."""
    heads = []
    for file in files:
        if (head := file.head()).strip():
            heads.append(head.rpartition("\n")[0] if len(head) > 4000 and "\n" in head else head)
        if len(heads) == _SNIFFED_FILES:
            break
    if any(records.is_total_text(head) for head in heads):
        return "totaltext"
    lines = [line for head in heads for line in head.splitlines() if line.strip()]
    prefixed = files[0].base.lower().startswith(("gt_", "res_"))
    least = 4 if prefixed else 6
    # YOLO's rows are a class and fractions; other tools' box rows have up to six numbers between spaces.
    found = [row for row in map(rows.split, lines) if row and len(row.numbers) >= least]
    found = [r for r in found if max(r.numbers[1:]) > 2 and (prefixed or r.separator == "," or len(r.numbers) >= 8)]
    if not lines:
        return "empty"
    if len(found) * 3 < len(lines):
        return None
    if rows.are_offsets(found):
        return "ctw1500"
    if files[0].base.lower().startswith("res_") or not any(row.has_words or len(row.numbers) % 2 for row in found):
        return "icdar15" if files[0].base.lower().startswith("gt_") else "results"
    if prefixed and all(len(row.numbers) < 10 for row in found):
        return "icdar15"
    return {8: "icdar15", 28: "ctw1500"}.get(rows.usual_count(found), "totaltext")


def _text_folders(listing: Listing) -> Iterator[tuple[str | None, list[File]]]:
    for files in listing.folders(".txt").values():
        if files := [file for file in files if not _NOT_LABELS.fullmatch(file.base)]:
            yield _dialect(files), files


def _parse(points: Points, fixed: int, files: Sequence[File], problems: list[Problem]) -> list[list[Region]]:
    found: list[list[Region]] = [[] for _ in files]
    owners, pending = [], []
    for file, regions in zip(files, found, strict=True):
        try:
            lines = file.lines()
        except UserError as error:
            problems.append(folders.unreadable(file, error))
            continue
        if lines and records.is_total_text(lines[0][1]):
            regions += records.total_text(file, lines, problems)
            continue
        for number, line in lines:
            if row := rows.split(line, f"{file}:{number}"):
                owners.append(regions)
                pending.append(row)
            elif line.strip(",;\t ") and not _HEADER.match(line):
                problems.append(bad_row(f"{file}:{number}", "x,y pairs and then any text", line))
    for regions, row, region in zip(owners, pending, rows.regions(pending, fixed), strict=True):
        if region is None:
            expected = 'x,y pairs as in the other rows, then the text (quoted if it is like "7,a")'
            problems.append(bad_row(row.where, expected, row.separator.join(row.cells)))
        else:
            region.points = region.points[:, ::-1] if points == "yx" else region.points
            regions.append(region)
    return found


def _find(name: str, listing: Listing, request: Request) -> Iterator[Part]:
    sorts = list(_text_folders(listing))
    ours = [files for dialect, files in sorts if dialect == name or (request.named and dialect)]
    if request.named and not ours:
        ours = [files for _, files in sorts]
    parse = partial(_parse, request.points, 0)
    if name == "icdar15":
        # Nothing but its name tells a folder of empty or garbled files.
        ours += [f for dialect, f in sorts if dialect in (None, "empty") and f not in ours and _all_start(f, "gt_")]
        yield from folders.parts(listing, ours, partial(_parse_icdar, request.points))
    elif name == "totaltext":
        yield from folders.parts(listing, ours, parse)
        matrices = [
            [f for f in files if not f.base.startswith("rect_gt")] for files in listing.folders(".mat").values()
        ]
        matrices = [f for f in matrices if f and (_all_start(f, "poly_gt", "gt_", "img") or request.named)]
        yield from folders.parts(listing, matrices, folders.each(records.total_text_matrix))
    else:
        yield from folders.parts(listing, ours, parse)
        pages = [files for files in listing.folders(".xml").values() if any(map(records.is_ctw1500, files[:3]))]
        yield from folders.parts(listing, pages, folders.each(records.ctw1500))


def _all_start(files: list[File], *prefixes: str) -> bool:
    return all(file.base.lower().startswith(prefixes) for file in files)


def _parse_icdar(points: Points, files: Sequence[File], problems: list[Problem]) -> list[list[Region]]:
    """Four corners, or ICDAR 2013's boxes; but other sets begin alike and go on with longer polygons."""
    first = [row for file in files[:_SNIFFED_FILES] for row in map(rows.split, file.head().splitlines()) if row]
    named = files[0].base.lower().startswith("gt_")
    return _parse(points, (4 if rows.usual_count(first) == 4 else 8) if named else 0, files, problems)


def _find_results(listing: Listing, request: Request) -> Iterator[Part]:
    """Bare points are labels only where there are no others. Empty files are a detector that found nothing."""
    sorts = list(_text_folders(listing))
    alone = len(sorts) == 1 and not listing.images and request.kind == "text"
    ours = [f for dialect, f in sorts if dialect == "results" or (dialect == "empty" and alone) or request.named]
    yield from folders.parts(listing, ours, partial(_parse, request.points, 0), weak=True)


def _find_yx_results(listing: Listing, request: Request) -> Iterator[Part]:
    if request.named:
        yield from _find_results(listing, Request(request.kind, "yx", named=True))


def _write_icdar(dataset: Dataset, path: Path, images: bool) -> list[str]:
    lines = (
        (f"{whole_numbers(quadrilateral(r.points))},{r.text or ''}" for r in regions_of(s)) for s in dataset.samples
    )
    return folders.write_files(dataset, path, images, "gt_{}.txt", lines) + reshaped(dataset, 4)


def _write_icdar_results(dataset: Dataset, path: Path, images: bool) -> list[str]:
    def row(region: Region) -> str:
        corners = whole_numbers(clockwise(quadrilateral(region.points)))  # the official script refuses the other way
        return f"{corners},{region.text}" if region.text else corners

    lines = (map(row, regions_of(sample)) for sample in dataset.samples)
    return folders.write_files(dataset, path, False, "res_{}.txt", lines) + reshaped(dataset, 4)


def _write_total_text(dataset: Dataset, path: Path, images: bool) -> list[str]:
    lines = ((f"{whole_numbers(r.points)},{rows.guarded(r.text)}" for r in regions_of(s)) for s in dataset.samples)
    return folders.write_files(dataset, path, images, "poly_gt_{}.txt", lines)


def _write_ctw(dataset: Dataset, path: Path, images: bool) -> list[str]:
    lines = (
        (f"{whole_numbers(_fourteen(r.points))},####{r.text or ''}" for r in regions_of(s)) for s in dataset.samples
    )
    return folders.write_files(dataset, path, images, "{}.txt", lines) + reshaped(dataset, 14, exact_below=True)


def _write_yx_results(dataset: Dataset, path: Path, images: bool) -> list[str]:
    lines = ((whole_numbers(region.points[:, ::-1]) for region in regions_of(s)) for s in dataset.samples)
    note = "Points are written y,x, as the benchmark's script reads them. Score these files with --points yx."
    return [*folders.write_files(dataset, path, False, "{}.txt", lines), note]


def reshaped(dataset: Dataset, count: int, exact_below: bool = False) -> list[str]:
    """The sentence on outlines that changed in being given `count` points."""
    sizes = [len(outline) for s in dataset.samples if s.instances for outline in s.instances.outlines()]
    changed = sum(size > count or (size < count and not exact_below) for size in sizes)
    return [f"The format holds {count} points to an outline: {changed} outlines were simplified."] if changed else []


def _fourteen(points: NDArray[np.float64]) -> NDArray[np.float64]:
    """Seven points along the top and seven back along the bottom, with every corner kept that can be."""
    while len(points) > 14:
        before, after = np.roll(points, 1, axis=0) - points, np.roll(points, -1, axis=0) - points
        points = np.delete(points, np.abs(before[:, 0] * after[:, 1] - before[:, 1] * after[:, 0]).argmin(), axis=0)
    sides = []
    for side in np.array_split(points if len(points) > 3 else np.resize(points, (4, 2)), 2):
        lengths = np.linalg.norm(np.diff(side, axis=0), axis=1)
        pieces = np.ones(len(lengths), int)
        while pieces.sum() < 6:
            pieces[(lengths / pieces).argmax()] += 1
        edges = zip(side, side[1:], pieces, strict=False)
        sides += [*(np.linspace(start, end, count, endpoint=False) for start, end, count in edges), side[-1:]]
    return np.concatenate(sides)


_LABELS: tuple[Content, ...] = ("boxes", "polygons", "ignore", "texts")
ICDAR15 = Format(
    "icdar15",
    ("text",),
    "images, and gt_NAME.txt for each with rows of x1,y1,...,x4,y4,text",
    partial(_find, "icdar15"),
    _write_icdar,
    _LABELS,
    as_stored=True,
)
TOTAL_TEXT = Format(
    "totaltext",
    ("text",),
    "images, and NAME.txt or poly_gt_NAME.txt with rows of x,y,...,text or `x: [[...]], y: ...`, or poly_gt_NAME.mat",
    partial(_find, "totaltext"),
    _write_total_text,
    _LABELS,
    as_stored=True,
)
CTW1500 = Format(
    "ctw1500",
    ("text",),
    "images, and NAME.txt with rows of 32 numbers or of 28 and ####text, or NAME.xml",
    partial(_find, "ctw1500"),
    _write_ctw,
    _LABELS,
    as_stored=True,
)
ICDAR15_RESULTS = Format(
    "icdar15-submission",
    ("text",),
    "res_NAME.txt or NAME.txt for each image, with rows of x,y,... and perhaps a confidence",
    _find_results,
    _write_icdar_results,
    ("boxes", "polygons", "texts"),
    ".zip",
    as_stored=True,
)
CTW1500_RESULTS, TOTAL_TEXT_RESULTS = (
    Format(
        name,
        ("text",),
        "NAME.txt for each image, with rows of y,x,... (name the format, or give --points yx)",
        _find_yx_results,
        _write_yx_results,
        ("boxes", "polygons"),
        as_stored=True,
    )
    for name in ("ctw1500-submission", "totaltext-submission")
)

"""One page about a data set: its classes, sizes, shapes, positions and problems, and a gallery."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ppsuite.curation.check import Checked, check_data
from ppsuite.curation.contents import pixel_counts
from ppsuite.curation.pages import render
from ppsuite.curation.pages.figures import figure, shapes_of
from ppsuite.drawing import colour_of
from ppsuite.errors import UserError
from ppsuite.files import write_text
from ppsuite.formats.base import UNSIZED
from ppsuite.formats.objects.exporting import classes_of
from ppsuite.formats.semantic import is_background
from ppsuite.geometry.boxes import box_area
from ppsuite.records import Dataset, Sample

_GALLERY = 48
_MOST_ROWS = 300  # of one table or one kind of problem
_BINS = 24


def write_report(path: str | Path, out: str | Path, split: str | None = None, format: str | None = None) -> Checked:
    """Check the data set and write its page. Problems, even errors, go in the page and stop nothing."""
    if (out := Path(out).expanduser()).suffix.lower() not in (".html", ".htm") or out.is_dir():
        raise UserError(f"The report is one HTML file. Give --out a name such as report.html, not {out}.")
    checked = check_data(path, split, format)
    parts = list(checked.parts.values())
    samples = [sample for dataset in parts for sample in dataset.samples]
    colours, problems = _colours(classes_of(*parts)), defaultdict(list)
    tints = _colours(max((dataset.semantic_classes for dataset in parts), key=len, default=[]))
    for problem in checked.problems:
        problems[problem.severity, problem.code].append(problem)
    page = render(
        "report.html",
        path=path,
        summary=checked.summary(),
        problems=problems.values(),
        objects=_tally(map(_objects, parts), colours),
        pixels=_tally(map(_pixels, parts), {name: "" if is_background(name) else own for name, own in tints.items()}),
        characters=_tally((Counter("".join(_texts(dataset.samples)).replace(" ", "␣")) for dataset in parts), {}),
        histograms=list(filter(None, _histograms(samples))),
        centres=_centres(samples),
        gallery=_gallery(checked.parts),
        colours=colours,
        most_rows=_MOST_ROWS,
    )
    write_text(out, page)
    return checked


def _colours(classes: Sequence[str]) -> dict[str, str]:
    return {name: f"#{bytes(colour_of(number)).hex()}" for number, name in enumerate(classes)}


def _objects(dataset: Dataset) -> Counter[str]:
    return Counter(
        label for sample in dataset.samples if sample.instances for label in sample.instances.labels.tolist()
    )


def _pixels(dataset: Dataset) -> Counter[str]:
    counts = Counter[str]()
    for sample in dataset.samples:
        with suppress(UserError):  # among the problems already
            counts.update(pixel_counts(sample, dataset.semantic_classes))
    return counts


def _texts(samples: Iterable[Sample]) -> Iterator[str]:
    for sample in samples:
        if (found := sample.instances) is not None and found.texts is not None:
            yield from filter(None, found.texts[~found.ignore])
        elif sample.text:
            yield sample.text


def _tally(by_part: Iterable[Counter[str]], colours: Mapping[str, str]) -> list[dict[str, Any]]:
    """A row for each name that has a colour or a count, the commonest first."""
    parts = list(by_part)
    totals = sum(parts, Counter[str]())
    total = max(totals.total(), 1)
    return [
        {
            "name": name,
            "colour": colours.get(name),
            "amounts": [own[name] for own in parts],
            "share": totals[name] / total,
        }
        for name in sorted({**colours, **totals}, key=lambda name: -totals[name])
    ]


def _histograms(samples: Sequence[Sample]) -> Iterator[dict[str, Any] | None]:
    groups = [s.instances.boxes for s in samples if s.instances and UNSIZED not in s.extras]
    boxes = np.concatenate([np.zeros((0, 4)), *groups])
    boxes = boxes[(boxes[:, 2:] > boxes[:, :2]).all(axis=1)]
    yield _histogram("Objects in a picture", [len(s.instances) for s in samples if s.instances is not None])
    yield _histogram("Size of objects: √area, in pixels", np.sqrt(box_area(boxes)), log=True)
    yield _histogram("Shape of objects: width / height", np.divide(*(boxes[:, 2:] - boxes[:, :2]).T), log=True)
    yield _histogram("Characters in a text", [len(text) for text in _texts(samples)])
    yield _histogram("Width of pictures", [sample.width for sample in samples if sample.width])
    yield _histogram("Height of pictures", [sample.height for sample in samples if sample.height])


def _histogram(title: str, given: ArrayLike, log: bool = False) -> dict[str, Any] | None:
    """Whole numbers in bins of whole widths, or positive numbers on a logarithmic axis."""
    if not len(values := np.asarray(given, float)):
        return None
    low, high = values.min(), values.max()
    if log:
        edges = np.geomspace(low / 1.01, high * 1.01, _BINS + 1)
        ranges = [f"{_short(a)} to {_short(b)}" for a, b in pairwise(edges)]
        marks = np.sqrt(edges[1:] * edges[:-1])
    else:
        step = np.ceil((high - low + 1) / _BINS)
        marks = np.arange(max(low - 3 * (high - low < 4), 0), high + 1 + 3 * (high - low < 4), step)
        edges = np.append(marks, marks[-1] + step)
        ranges = [f"{mark:.0f}" + f" to {mark + step - 1:.0f}" * int(step > 1) for mark in marks]
    ticks = [((i + 0.5) / len(marks), _short(marks[i])) for i in range(0, len(marks), len(marks) // 8 + 1)]
    note = f"least {_short(low)}, median {_short(np.median(values))}, most {_short(high)}"
    counts = np.histogram(values, edges)[0].tolist()
    return {"title": title, "counts": counts, "ranges": ranges, "ticks": ticks, "note": note}


def _short(value: float) -> str:
    return f"{value:.0f}" if value >= 10 else f"{value:.2g}"


def _centres(samples: Sequence[Sample]) -> list[list[float]]:
    """Rows of shades from 0 to 1."""
    sized = ((s.instances, (1, 1) if UNSIZED in s.extras else (s.width, s.height)) for s in samples)
    places = [(found.boxes[:, :2] + found.boxes[:, 2:]) / 2 / size for found, size in sized if found and all(size)]
    if not places:
        return []
    x, y = np.concatenate(places).T
    counts = np.histogram2d(y, x, _BINS, [(0, 1), (0, 1)])[0]
    return np.sqrt(counts / max(counts.max(), 1)).round(2).tolist()


def _gallery(parts: dict[str, Dataset]) -> list[dict[str, Any]]:
    homes = {sample: name for name, dataset in parts.items() for sample in dataset.samples}
    samples, shown_in = list(homes), defaultdict(list)
    for sample in samples:
        for label in set(sample.instances.labels.tolist()) if sample.instances else ():
            shown_in[label].append(sample)
    rarest = [own[0] for _, own in sorted(shown_in.items(), key=lambda item: (len(item[1]), item[0]))]
    crowded = sorted(samples, key=lambda sample: -len(sample.instances or ()))[:2]
    spread = [samples[place] for place in np.random.default_rng(0).permutation(len(samples))[:_GALLERY]]
    return [
        {
            "name": sample.name,
            "part": homes[sample],
            "text": sample.text,
            "figure": figure(sample, parts[homes[sample]].semantic_classes, 480),
            "shapes": shapes_of(sample.instances),
        }
        for sample in list(dict.fromkeys([*rarest[: _GALLERY * 2 // 3], *crowded, *spread]))[:_GALLERY]
    ]

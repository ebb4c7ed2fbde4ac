"""Recognising the format and the parts of whatever a user points at."""

import logging
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ppsuite.errors import UserError, unknown
from ppsuite.formats import base
from ppsuite.formats.base import Format, Part, Points, Request
from ppsuite.formats.listing import Listing, fold, without_image_suffix
from ppsuite.formats.provenance import read_marks
from ppsuite.records import Dataset, Instances, Kind, Sample

log = logging.getLogger(__name__)
Candidate = tuple[Format, Part]

_ORDER = {"train": 0, "val": 1, "test": 2}
_WANTED = {"text": "text outlines", "words": "labelled words", "masks": "masks", "boxes": "boxes", None: "labels"}
#: Tools round corners and count from 0 or 1, so that two exports of one box differ by this many pixels.
_SAME_BOX = 1.51


@dataclass(frozen=True)
class Source:
    """Labels that were found but not yet read."""

    path: Path
    candidates: dict[str, list[Candidate]]

    @property
    def parts(self) -> tuple[str, ...]:
        """Such as ("train", "test"); ("",) for data with no parts."""
        return tuple(self.candidates)

    @property
    def format(self) -> str:
        return self.candidates[self.parts[0]][0][0].name

    @property
    def held_out(self) -> str:
        """The part to score on: test, else val, else the only one."""
        return next((part for part in ("test", "val") if part in self.parts), self.parts[0])

    def read(self, part: str | None = None) -> Dataset:
        """One part, by default `held_out`. No other part's labels are read."""
        name = self.held_out if part is None else part.lower()
        if name not in self.candidates:
            if self.parts == ("",):
                raise UserError(f"{self.path} has no parts, so none is named '{part}'. Leave out --split.")
            raise UserError(f"{self.path} has no part named '{part}'. It has: {', '.join(self.parts)}.")
        (format, first), *rivals = self.candidates[name]
        dataset = first.read()
        for other, rival in rivals:
            if not _agree(dataset, rival.read()):
                choice = f"choose with --from {format.name} or --from {other.name}, or " if other is not format else ""
                raise UserError(
                    f"{self.path} holds two sets of labels that disagree: {first.where} ({format.name}) and "
                    f"{rival.where} ({other.name}). To say which, {choice}give the path of one"
                    + ("." if choice else " (--from cannot tell them apart).")
                )
        dataset.part, dataset.format = name, dataset.format or format.name
        read_marks(dataset, Path(first.where), self.path)
        return dataset


def discover(path: str | Path, kind: Kind | None = None, format: str | None = None, points: Points = "xy") -> Source:
    """Find the labels in a folder, a zip or a file. `kind` chooses among several sorts; `format` settles it.

    >>> discover("total_text", "text").parts
    ('train', 'test')
    """
    if points not in ("xy", "yx"):
        raise unknown("order of points", points, ("xy", "yx"))
    path = Path(path).expanduser()
    formats = [base.get(format)] if format else base.every()
    request = Request(kind, points, named=bool(format))
    listing = Listing(path)
    found = _candidates(listing, formats, request)
    if listing.with_suffix(".zip") and path.is_dir() and not (found and listing.images):
        found = _candidates(Listing(path, open_zips=True), formats, request)
    if not found:
        raise _nothing_fits(listing, formats, request)
    return Source(path, _by_part(found, listing.single))


def _candidates(listing: Listing, formats: list[Format], request: Request) -> list[Candidate]:
    preferences: list[set[Kind]] = [{"text", "masks", "boxes"}, {"words"}]
    if request.kind:
        preferences = [{request.kind}, {"text"}] if request.kind == "words" else [{request.kind}]
    weak: list[Candidate] = []
    for kinds in preferences:
        fitting = [format for format in formats if request.named or kinds.intersection(format.kinds)]
        found = [(format, part) for format in fitting if format.find for part in format.find(listing, request)]
        if strong := [(format, part) for format, part in found if not part.weak]:
            return strong
        weak = weak or found
        if weak and listing.single and not request.kind:
            break  # a result file has pictures' names in it, as a list of words does
    return weak


def _by_part(found: list[Candidate], single: bool) -> dict[str, list[Candidate]]:
    parts = defaultdict(list)
    for format, part in found:
        parts[part.name].append((format, part))
    if single and len(parts) == 1:
        return {"": found}
    if "" in parts and len(parts) > 1:
        unnamed = parts.pop("")
        if "train" not in parts or len(parts) == 1:
            parts["train"] += unnamed
        else:
            places = ", ".join(part.where for _, part in unnamed[:3])
            log.warning("Left out, as it is in none of the parts (%s): %s", ", ".join(parts), places)
    return {name: parts[name] for name in sorted(parts, key=lambda name: (_ORDER.get(name, len(_ORDER)), name))}


def _agree(one: Dataset, other: Dataset) -> bool:
    """The same objects on the same images. Formats differ in whether they list an image with nothing on it."""

    def labelled(dataset: Dataset) -> list[tuple[str, Sample]]:
        kept = (s for s in dataset.samples if s.instances or s.text is not None or s.has_semantic)
        keyed = ((without_image_suffix(fold(sample.name)).rpartition("/")[2], sample) for sample in kept)
        return sorted(keyed, key=lambda pair: pair[0])

    ours, theirs = labelled(one), labelled(other)
    return len(ours) == len(theirs) and all(
        key == other_key
        and a.text == b.text
        and a.has_semantic == b.has_semantic
        and _same_objects(a.instances or Instances.of(), b.instances or Instances.of())
        and np.array_equal(a.semantic_map(), b.semantic_map())  # type: ignore[arg-type]
        for (key, a), (other_key, b) in zip(ours, theirs, strict=True)
    )


def _same_objects(a: Instances, b: Instances) -> bool:
    if len(a) != len(b) or (a.texts is not None and b.texts is not None and sorted(a.texts) != sorted(b.texts)):
        return False
    if (a.labels == b.labels).all() and (np.abs(a.boxes - b.boxes) <= _SAME_BOX).all():
        return True  # in the same order, as most exports are, so that not every pair need be compared
    return all(
        (np.abs(b.boxes[b.labels == label] - box) <= _SAME_BOX).all(axis=1).any()
        for label, box in zip(a.labels, a.boxes, strict=True)
    )


def _nothing_fits(listing: Listing, formats: list[Format], request: Request) -> UserError:
    counts = Counter(file.suffix or "other" for file in listing.files).most_common(4)
    seen = "It holds " + (
        ", ".join(f"{count} {suffix}" for suffix, count in counts) + " files" if counts else "no files"
    )
    if listing.single:
        start = listing.files[0].head(200).strip().partition("\n")[0][:60]
        seen = f"Its line 1 starts {start!r}" if start else "It is empty"
    if others := _candidates(listing, base.every(), Request(points=request.points)):
        format, part = others[0]
        seen = f"It holds {format.name} labels ({part.where}), which serve for {' and '.join(format.kinds)}"
    kinds = {request.kind, "text"} if request.kind == "words" else {request.kind}
    fitting = [f for f in formats if f.find and (request.named or not request.kind or kinds.intersection(f.kinds))]
    if not fitting:
        return UserError(f"The format {formats[0].name} is only written. Leave out --from.")
    layouts = "".join(f"\n  {format.name}: {format.layout}" for format in fitting)
    return UserError(f"Found no {_WANTED[request.kind]} in {listing.path}. {seen}. These layouts are read:{layouts}")

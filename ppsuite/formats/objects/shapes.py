"""From the rows of a label file to `Instances`, with each fault repaired or refused, and recorded."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ppsuite.errors import ImageError, UserError
from ppsuite.formats.base import UNSIZED
from ppsuite.formats.orientation import turning
from ppsuite.formats.reading import File, composed
from ppsuite.geometry.masks import Patch
from ppsuite.geometry.outlines import cut_to_picture
from ppsuite.images import image_size
from ppsuite.records import Dataset, Instances, Kind, Problem, Sample

#: The class of objects in files that name none.
OBJECT = "object"
#: labelme's label for a region that belongs to no class.
VOID = "__ignore__"
MAX_COORDINATE = 1e7

Where = Callable[[int], str]
_Row = TypeVar("_Row")


@dataclass
class Shape:
    """One object as a file gives it. Without a `box`, it is the bounds of the polygon or mask."""

    label: str
    box: ArrayLike | None = None
    polygon: NDArray[np.float64] | None = None
    mask: Patch | None = None
    score: float | None = None
    ignore: bool = False
    text: str | None = None
    extras: dict[str, Any] = field(default_factory=dict)
    place: int = 0  #: of its row in the file

    def bounds(self) -> ArrayLike:
        if self.box is not None:
            return self.box
        if self.polygon is not None:
            return (*self.polygon.min(axis=0), *self.polygon.max(axis=0))
        return self.mask.box if self.mask else (0, 0, 0, 0)


class Places:
    """Gives "file:line" for the nth match of a pattern, in formats whose parser keeps no line numbers."""

    def __init__(self, file: File, pattern: str) -> None:
        self.file, self.pattern = file, pattern

    @cached_property
    def _lines(self) -> list[int]:
        text, lines, line, start = self.file.text(), [], 1, 0
        for match in re.finditer(self.pattern, text):
            line += text.count("\n", start, start := match.start())
            lines.append(line)
        return lines

    def __call__(self, place: int) -> str:
        return f"{self.file}:{self._lines[place]}" if place < len(self._lines) else str(self.file)


def numbers(values: Any) -> NDArray[np.float64]:
    """Coordinates as an array. Raises ValueError, in words for users, unless all are sane numbers."""
    with suppress(ValueError, TypeError, OverflowError):
        if (np.abs(array := np.array(values, np.float64)) <= MAX_COORDINATE).all():
            return array
    raise ValueError(f"expected numbers of a size that fits a picture, not {str(values)[:80]}")


def class_name(value: Any) -> str:
    """A class's name in one spelling: trimmed, with composed accents."""
    return composed(str(value).strip())


def is_true(value: Any) -> bool:
    """A flag as files write it."""
    return str(value).strip().lower() in ("1", "1.0", "true", "yes")


@contextmanager
def recording(problems: list[Problem], where: Callable[[], str], code: str = "bad-row") -> Iterator[None]:
    """Whatever malformed input raises in the block becomes an error among `problems`."""
    try:
        yield
    except UserError as error:
        place, _, message = str(error).partition(": ")
        place, message = (place, message) if place.startswith(where()) else (where(), str(error))
        problems.append(Problem(place, code, message, "error"))
    except KeyError as error:
        problems.append(Problem(where(), code, f"the field {error} is missing. Add it or remove the entry.", "error"))
    except ValueError as error:
        problems.append(Problem(where(), code, f"{error}.", "error"))
    except (TypeError, AttributeError, IndexError, OverflowError) as error:
        problems.append(Problem(where(), code, f"a field has the wrong form ({error}). Correct it.", "error"))


def parse(
    rows: Iterable[tuple[int, _Row]], shape_of: Callable[[_Row], Shape], where: Where, problems: list[Problem]
) -> list[Shape]:
    """The shapes of numbered rows. A row that cannot be read is recorded as an error."""
    shapes = []
    for place, row in rows:
        with recording(problems, partial(where, place)):
            shape = shape_of(row)
            shape.place = place
            shapes.append(shape)
    return shapes


def instances_of(shapes: list[Shape]) -> Instances:
    """The shapes as aligned arrays, with only the fields that some have."""

    def column(name: str, blank: Any = None) -> list[Any] | None:
        values = [getattr(shape, name) for shape in shapes]
        return [blank if v is None else v for v in values] if any(v is not None for v in values) else None

    return Instances.of(
        labels=[class_name(shape.label) for shape in shapes],
        boxes=np.array([shape.bounds() for shape in shapes]),
        polygons=column("polygon"),
        masks=column("mask"),
        scores=column("score", 1.0),
        texts=None if (texts := column("text")) is None else map(composed, texts),
        ignore=[shape.ignore for shape in shapes],
        extras=[shape.extras for shape in shapes] if any(shape.extras for shape in shapes) else None,
    )


def assign(sample: Sample, shapes: list[Shape], where: Where, problems: list[Problem]) -> Sample:
    """Give the sample these shapes, repaired."""
    sample.instances = instances_of(shapes)
    return repair(sample, lambda i: where(shapes[i].place), problems)


def limits_of(sizes: ArrayLike) -> NDArray[np.float64]:
    """The largest x0, y0, x1 and y1 for each width and height; infinite where the size is unknown."""
    limits = np.tile(np.asarray(sizes, np.float64), 2)
    return np.where(limits > 0, limits, np.inf)


def faulty(boxes: NDArray[np.float64], limits: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Which boxes are empty, reversed or not wholly inside their picture."""
    return np.logical_or((boxes[:, 2:] <= boxes[:, :2]).any(axis=1), ((boxes < 0) | (boxes > limits)).any(axis=1))


def repair(sample: Sample, where: Where, problems: list[Problem]) -> Sample:
    """Clip true objects to the picture and skip those with nothing left. Scored ones stay as the model gave them."""
    found = sample.instances
    assert found is not None
    if found.scores is not None:
        return sample
    limits = limits_of((1, 1) if UNSIZED in sample.extras else (sample.width, sample.height))
    rounding = 2e-6 * max(sample.width, sample.height, 1) + (0 if UNSIZED in sample.extras else 0.011)
    keep = np.ones(len(found), bool)
    for i in np.flatnonzero(faulty(found.boxes, limits)).tolist():
        given = found.boxes[i].copy()
        ordered = np.sort(given.reshape(2, 2), axis=0).ravel()
        found.boxes[i] = clipped = ordered.clip(0, limits)
        keep[i] = (clipped[2:] > clipped[:2]).all()
        picture = f"the {sample.width} x {sample.height} image" if sample.width else "the image"
        faults = []
        if (ordered[2:] == ordered[:2]).any():
            faults = [("box-empty", "has no area, and was skipped")]
        elif not keep[i]:
            faults = [("box-off-image", f"lies wholly outside {picture}, and was skipped")]
        else:
            if (ordered != given).any():
                faults.append(("box-reversed", "has its corners in the wrong order, and they were swapped"))
            if (overshoot := np.abs(ordered - clipped).max()) > rounding:
                faults.append(("box-outside", f"reaches {overshoot:.3g} past the edge of {picture}, and was clipped"))
            if found.polygons is not None and found.polygons[i] is not None:
                found.polygons[i] = cut_to_picture(found.polygons[i], *limits[:2])
        corners = ", ".join(f"{value:g}" for value in given)
        for code, fault in faults:
            problems.append(Problem(where(i), code, f"the {found.labels[i]} at ({corners}) in {sample.name} {fault}."))
    sample.instances = found if keep.all() else found[keep]
    return sample


def measure(sample: Sample) -> Sample:
    """Fill in a missing size from the picture's header. A recorded one tells whether an EXIF rotation applies."""
    if sample.width and sample.height:
        if sample.width != sample.height and (turn := turning(sample.path)):
            (_, _, swapped), stored = turn
            sample.as_stored = bool(swapped) and stored == (sample.width, sample.height)
        return sample
    with suppress(ImageError):  # `data check` names the picture
        if sample.path:
            sample.width, sample.height = image_size(sample.path)
        elif sample.load_image:
            sample.height, sample.width = sample.load_image().shape[:2]
    return sample


def side(value: Any) -> int:
    """A recorded width or height; 0 if there is none."""
    plain = isinstance(value, int) and value < MAX_COORDINATE
    return max(int(value if plain else numbers(value or 0)), 0)


def name_classes(dataset: Dataset, declared: Iterable[str] = ()) -> Dataset:
    """Set the classes: those declared, in their order, then the rest in the alphabet's."""
    seen = {label for sample in dataset.samples if sample.instances for label in sample.instances.labels}
    classes = list(dict.fromkeys(declared))
    dataset.extras["declared_classes"] = classes
    dataset.classes = classes + sorted(seen.difference(classes, [VOID]))
    spellings = {name.casefold(): name for name in reversed(dataset.classes)}
    for name in dataset.classes[len(classes) :]:
        if len(name) > 1 and (other := spellings[name.casefold()]) != name:
            first = next(sample for sample in dataset.samples if sample.instances and name in sample.instances.labels)
            message = f"'{name}' and '{other}' count as two classes. If they are one, spell them alike."
            dataset.problems.append(Problem(first.origin, "similar-classes", message))
    return dataset


def tell_apart(dataset: Dataset) -> Dataset:
    """Pictures that share a file name are named by their paths, from the folder that holds them all."""
    counts = Counter(sample.name.casefold() for sample in dataset.samples)
    if twins := [sample for sample in dataset.samples if counts[sample.name.casefold()] > 1]:
        folders = [(sample.path or Path(sample.origin)).absolute().parent for sample in twins]
        root = os.path.commonpath(folders)
        for sample, folder in zip(twins, folders, strict=True):
            sample.name = (folder.relative_to(root) / Path(sample.name).name).as_posix()
    return dataset


def warn_of_boxes(dataset: Dataset, kind: Kind | None) -> Dataset:
    """Say so where masks are wanted and the file has only boxes."""
    groups = [sample.instances for sample in dataset.samples if sample.instances]
    if kind == "masks" and groups and all(found.polygons is None and found.masks is None for found in groups):
        message = "the labels are boxes with no outlines, so each mask is a filled box."
        dataset.problems.append(Problem(dataset.samples[0].origin, "only-boxes", message))
    return dataset

"""Which class each value of a set of mask files stands for, settled once for the whole set."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ppsuite.errors import UserError
from ppsuite.formats.objects.caching import digests
from ppsuite.formats.objects.mask_files import COLOUR, PALETTE, colour_value, read_values, value_name
from ppsuite.formats.objects.shapes import OBJECT, measure
from ppsuite.formats.reading import File
from ppsuite.formats.semantic import BACKGROUND, is_background
from ppsuite.records import IGNORE_INDEX, Dataset, Problem, Sample

_MOST_VALUES = 4096  # counted in one file
_VOID_NAME = re.compile(r"_*(void|ignored?)_*", re.IGNORECASE)
_VOC_COLOURS = {colour_value(*colour): index for index, colour in enumerate(PALETTE.tolist())}


@dataclass(frozen=True)
class Survey:
    """What one mask file holds."""

    size: tuple[int, int]
    counts: dict[int, int]  #: pixels by value
    deep: bool  #: more than 8 bits


@dataclass(frozen=True)
class Legend:
    """The classes, and the index of each value. With `soft`, greys count as white from 128 up."""

    classes: list[str]
    indices: Mapping[int, int]
    soft: bool = False
    remark: str = ""  #: what was assumed, where users should know

    def describe(self, dataset: Dataset, where: str) -> None:
        dataset.semantic_classes = self.classes
        dataset.problems += [Problem(where, "mask-legend", self.remark)] * bool(self.remark)


@dataclass
class ClassList:
    """What a file beside the masks says of their classes."""

    names: list[str] = field(default_factory=list)
    colours: list[int] = field(default_factory=list)  #: as `read_values` gives them; none, or one for each name


def _survey(file: File) -> list[Any]:
    values = read_values(file)
    if values.dtype == np.uint8:
        tally = cv2.calcHist([values], [0], None, [256], [0, 256]).ravel().astype(np.int64)
        seen, counts = np.flatnonzero(tally), tally[tally > 0]
    else:
        seen, counts = np.unique(values, return_counts=True)
    kept = np.argsort(-counts)[:_MOST_VALUES]
    deep = values.dtype != np.uint8 and bool(seen[-1] < COLOUR)
    return [values.shape[::-1], seen[kept].tolist(), counts[kept].tolist(), deep]


class Surveys(dict[File, Survey | UserError]):
    """The mask files of one data set, each looked at once."""

    def of(self, files: Sequence[File]) -> list[Survey]:
        """The surveys of those that can be read."""
        fresh = [file for file in dict.fromkeys(files) if file not in self]
        for file, found in zip(fresh, digests(fresh, _survey, "survey 1"), strict=True):
            failed = isinstance(found, UserError)
            self[file] = found if failed else Survey(tuple(found[0]), dict(zip(*found[1:3], strict=True)), found[3])
        return [survey for file in files if isinstance(survey := self[file], Survey)]

    def legend(self, listed: ClassList, own: Sequence[File], shared: Sequence[File]) -> Legend:
        """The legend of the files `own`. `shared` are those of the training parts: they keep all parts in step."""
        first, counts = Counter[int](), Counter[int]()
        for tally, files in ((first, shared), (counts, [*shared, *own])):
            for survey in self.of(list(dict.fromkeys(files))):
                tally.update(survey.counts)
        values = sorted(counts, key=lambda value: (value != 0, value not in first, value))
        return _legend(listed, values, counts)

    def attach(self, sample: Sample, file: File, legend: Legend, problems: list[Problem]) -> None:
        """Make `file` the sample's semantic map, and record what is wrong with it."""
        survey = self.check(sample, file, problems)
        if survey and not legend.soft and (strange := sorted(set(survey.counts).difference(legend.indices))):
            problems.append(Problem(str(file), "mask-value", _outside(strange, legend), "error"))
        sample.load_semantic = MaskMap(file, legend, (sample.width, sample.height))

    def check(self, sample: Sample, file: File, problems: list[Problem]) -> Survey | None:
        """Settle the sample's size, and record a mask that is unreadable or of another size."""
        self.of([file])
        if isinstance(survey := self[file], UserError):
            problems.append(Problem(str(file), "mask-unreadable", str(survey), "error"))
            return None
        fit_size(sample, survey.size, file, problems)
        return survey


def fit_size(sample: Sample, size: tuple[int, int], file: File, problems: list[Problem]) -> bool:
    """Whether a mask of this size fits the sample's picture, as shown or as stored. Records it if not."""
    if not sample.width and (measure(sample).height, sample.width) == size != size[::-1]:
        sample.width, sample.height = size
        if not measure(sample).as_stored:
            sample.height, sample.width = size
    if not sample.width:
        sample.width, sample.height = size
    if size != (sample.width, sample.height):
        problems.append(Problem(str(file), "mask-size", _misfit(size, (sample.width, sample.height)), "error"))
    return size == (sample.width, sample.height)


def _misfit(size: tuple[int, ...], wanted: tuple[int, int]) -> str:
    sizes = f"the mask is {size[0]} x {size[1]} pixels and its image is {wanted[0]} x {wanted[1]}"
    return f"{sizes}. Save the mask at the image's size."


def _outside(values: Sequence[int], legend: Legend) -> str:
    shown = ", ".join(map(value_name, values[:5])) + ", ..." * (len(values) > 5)
    if max(values) >= COLOUR:
        return f"the mask holds the colour {shown}, which no class has. Give each a row 'name:r,g,b' in labelmap.txt."
    return (
        f"the mask holds the value {shown}, outside its {len(legend.classes)} classes "
        f"(0 to {len(legend.classes) - 1}, with {IGNORE_INDEX} for void). Correct the mask, or name every class."
    )


def _legend(listed: ClassList, values: list[int], counts: Mapping[int, int]) -> Legend:
    names, void = listed.names, {IGNORE_INDEX: IGNORE_INDEX}
    plain = [value for value in values if value not in (0, IGNORE_INDEX)]
    coloured = any(value >= COLOUR for value in values)
    if listed.colours and (coloured or set(values) <= set(listed.colours)):
        kept = [name for name in names if not _VOID_NAME.fullmatch(name)]
        places = [kept.index(name) if name in kept else IGNORE_INDEX for name in names]
        return Legend(
            kept, {colour_value(224, 224, 192): IGNORE_INDEX} | dict(zip(listed.colours, places, strict=True))
        )
    if len(names) <= 2:
        pair = names if len(names) == 2 else [BACKGROUND, *(names or [OBJECT])]
        if not plain or plain == [0xFFFF]:
            return Legend(pair, {0: 0, IGNORE_INDEX: 1, 0xFFFF: 1})
        if plain == [1] or (len(plain) == 1 and IGNORE_INDEX not in counts and (not names or plain[0] > 31)):
            return Legend(pair, {0: 0, plain[0]: 1} | void)
        extreme = sum(count for value, count in counts.items() if value < 16 or 240 <= value < 256)
        if not coloured and len(plain) > 16 and 200 < max(plain) < 255 and extreme > 0.8 * sum(counts.values()):
            remark = "the masks are black and white with blurred edges: greys from 128 up were taken as white."
            return Legend(pair, {}, soft=True, remark=remark)
    numbers = {value: value for value in values}
    if coloured and all(value in _VOC_COLOURS for value in values):
        voc = {value: _VOC_COLOURS[value] for value in values}
        if max(index for index in voc.values() if index != IGNORE_INDEX) < max(len(names), 32):
            numbers, coloured = voc, False
    top = max((number for number in numbers.values() if number != IGNORE_INDEX), default=0)
    if not names and (coloured or top >= max(64, 4 * len(values))):
        classes = [BACKGROUND if value == 0 else value_name(value) for value in values[:IGNORE_INDEX]]
        return Legend(classes, {value: index for index, value in enumerate(values[:IGNORE_INDEX])})
    if not coloured and len(names) == len(values) > 2 and np.diff(sorted(numbers.values())).min() > 15:
        remark = f"the masks' {len(names)} greys were taken as the named classes, from dark to light."
        return Legend(names, {value: index for index, value in enumerate(sorted(values))}, remark=remark)
    remark = ""
    if not names:
        names = [BACKGROUND, *map(str, range(1, min(top + 1, IGNORE_INDEX)))]
    elif top == len(names) and not any(map(is_background, names)) and max(counts, key=counts.__getitem__) == 0:
        names = [BACKGROUND, *names]
        remark = f"the masks hold one more class than is named: 0 was taken as background, and {names[1]} as 1."
    known = {value: n for value, n in numbers.items() if 0 <= n < len(names) or n == IGNORE_INDEX}
    if _VOID_NAME.fullmatch(names[-1]):
        names = names[:-1]
        known = {value: n if n < len(names) else IGNORE_INDEX for value, n in known.items()}
    return Legend(names, known, remark=remark)


def _sized(file: File, size: tuple[int, int]) -> NDArray[Any]:
    values = read_values(file)
    if all(size) and values.shape[::-1] != size:
        raise UserError(f"{file}: {_misfit(values.shape[::-1], size)}")
    return values


@dataclass(frozen=True)
class MaskMap:
    """Reads one mask file as a semantic map."""

    file: File
    legend: Legend
    size: tuple[int, int]

    def __call__(self) -> NDArray[np.uint8]:
        values = _sized(self.file, self.size)
        if self.legend.soft:
            return (values >= 128).view(np.uint8)
        if values.dtype == np.uint8:
            table = np.array([self.legend.indices.get(value, -1) for value in range(256)], np.int16)
            indices = cv2.LUT(values, table)
        else:
            keys, targets = np.array(sorted(self.legend.indices.items()) or [(0, -1)]).T
            places = np.searchsorted(keys, values).clip(max=len(keys) - 1)
            indices = np.where(keys[places] == values, targets[places], -1)
        if indices.min() < 0:
            raise UserError(f"{self.file}: {_outside(np.unique(values[indices < 0]).tolist(), self.legend)}")
        return indices.astype(np.uint8)


@dataclass(frozen=True)
class MaskLayers:
    """Reads one mask file for each class, or none where the class is absent, as overlapping maps."""

    files: tuple[File | None, ...]
    size: tuple[int, int]

    def __call__(self) -> NDArray[np.bool_]:
        layers = np.zeros((*self.size[::-1], len(self.files)), bool)
        for layer, file in enumerate(self.files):
            if file:
                values = _sized(file, self.size)
                layers[..., layer] = values >= (128 if values.max() > 127 else 1)
        return layers

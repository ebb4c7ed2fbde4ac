"""Folders of images and masks: class maps, one mask for each class, numbered objects, and two dates of a place."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from ppsuite.errors import UserError
from ppsuite.formats.base import Content, Format, Part, Request
from ppsuite.formats.listing import Listing, fold, part_of, sample_of, without_image_suffix
from ppsuite.formats.objects.class_lists import MASK_LISTS, find_class_list
from ppsuite.formats.objects.legend import ClassList, MaskLayers, Survey, Surveys
from ppsuite.formats.objects.mask_pairs import Dates, Pair, find_pairs, names_objects
from ppsuite.formats.objects.mask_writing import folder_name, write_class_maps, write_lists, write_object_maps
from ppsuite.formats.objects.object_maps import read_object_map
from ppsuite.formats.objects.shapes import measure, name_classes, tell_apart
from ppsuite.formats.objects.yolo_layout import listed_file
from ppsuite.formats.reading import File
from ppsuite.images import SUFFIXES
from ppsuite.records import IGNORE_INDEX, Dataset, Problem, Sample

_PATH = rf"\S.{{0,500}}?(?:{'|'.join(map(re.escape, sorted(SUFFIXES)))})"
_LIST_ROW = re.compile(rf"\s*({_PATH})[\s,;|]+({_PATH})(?:[\s,;|]+({_PATH}))?\s*", re.IGNORECASE)
_MOST_VALUES = 64  # in a file that nothing but its pixels marks as a mask


class _Masks:
    """All the pairs of a data set, which share their classes."""

    def __init__(self, listing: Listing, pairs: list[Pair], objects: bool | None) -> None:
        self.listing, self.pairs, self.objects, self.surveys = listing, pairs, objects, Surveys()
        self.problems: dict[str, list[Problem]] = defaultdict(list)

    def parts(self, weak: bool) -> Iterator[Part]:
        for part, pair in {pair.part: pair for pair in self.pairs}.items():
            yield Part(part, str(Path(str(pair.first_mask)).parent), partial(self.read, part), weak)

    def read(self, part: str) -> Dataset:
        dataset = Dataset([], problems=list(self.problems[part]))
        pairs = [pair for pair in self.pairs if pair.part == part]
        dataset.samples = [self._sample(pair) for pair in pairs]
        listed = find_class_list(self.listing, pairs[0].first_mask.folder, MASK_LISTS)
        if layers := sorted({layer for pair in self.pairs for layer in pair.masks} - {""}):
            self._layers(dataset, pairs, layers, listed.names)
        else:
            self._maps(dataset, pairs, listed)
        return tell_apart(dataset)

    def _sample(self, pair: Pair) -> Sample:
        image = pair.images[0] if pair.images else None
        sample = sample_of(image, name=image.base if image else pair.name, origin=str(pair.first_mask))
        if len(pair.images) > 1:
            measure(sample).load_image = Dates(pair.images)
        return sample

    def _layers(self, dataset: Dataset, pairs: list[Pair], layers: list[str], names: list[str]) -> None:
        known = {folder_name(name): name for name in names if folder_name(name) in layers}
        known |= {layer: layer for layer in layers if layer not in known}
        dataset.semantic_classes = list(known.values())
        self.surveys.of([files[0] for pair in pairs for files in pair.masks.values()])
        for sample, pair in zip(dataset.samples, pairs, strict=True):
            files = tuple(_only(pair.masks.get(layer, []), dataset.problems) for layer in known)
            for file in filter(None, files):
                self.surveys.check(sample, file, dataset.problems)
            if "" in pair.masks:
                message = "it lies outside the classes' folders. Move it into one, or away."
                dataset.problems.append(Problem(str(pair.masks[""][0]), "mask-unplaced", message, "error"))
            sample.load_semantic = MaskLayers(files, (sample.width, sample.height))

    def _maps(self, dataset: Dataset, pairs: list[Pair], listed: ClassList) -> None:
        def maps(pairs: Sequence[Pair]) -> list[File]:
            return [file for pair in pairs for file in pair.masks[""] if not (self.objects or names_objects(file))]

        shared, own = maps([pair for pair in self.pairs if pair.part != "test"]), maps(pairs)
        if self.objects is None and not listed.names and _number_objects(self.surveys.of(shared or own)):
            message = "the masks' values were taken to number objects. If they are classes, name them in classes.txt."
            dataset.problems.append(Problem(str(own[0]) if own else "", "mask-legend", message))
            shared, own = [], []
        legend, classed = self.surveys.legend(listed, own, shared), set(own)
        if own:
            legend.describe(dataset, str(own[0]))
        for sample, pair in zip(dataset.samples, pairs, strict=True):
            if file := _only([file for file in pair.masks[""] if file in classed], dataset.problems):
                self.surveys.attach(sample, file, legend, dataset.problems)
            if file := _only([file for file in pair.masks[""] if file not in classed], dataset.problems):
                read_object_map(sample, file, legend.classes, dataset.problems)
        name_classes(dataset)


def _only(files: list[File], problems: list[Problem]) -> File | None:
    if len(files) > 1:
        message = f"{files[0]} is a mask of the same image. Keep one set of masks in the folder."
        problems.append(Problem(str(files[1]), "two-masks", message, "error"))
    return files[0] if files else None


def _number_objects(surveys: list[Survey]) -> bool:
    """Objects are numbered 1, 2, 3... up to a count that varies, or in 16 bits. Classes leave gaps."""
    values = [set(survey.counts) - {0} for survey in surveys]
    counted = all(own == set(range(1, len(own) + 1)) for own in values)
    most = max(map(len, values), default=0)
    if any(survey.deep for survey in surveys):
        return most > 1 and (counted or max(map(max, filter(None, values))) > IGNORE_INDEX)
    return counted and most > 5 and len(set(map(len, values))) > 2


def _splits(listing: Listing) -> dict[str, str]:
    """The parts that files such as list/train.txt give to stems. Of two, the one that is held out wins."""
    lists = [file for file in listing.with_suffix(".txt") if part_of(file.stem) in ("train", "val", "test")]
    ordered = sorted(lists, key=lambda file: ("train", "val", "test").index(part_of(file.stem)))
    return {
        without_image_suffix(fold(row)).rpartition("/")[2]: part_of(file.stem)
        for file in ordered
        for _, row in file.lines()
    }


def _looks_like_masks(listing: Listing) -> bool:
    files = listing.images[:: len(listing.images) // 3 + 1]
    if not files or any(file.suffix in (".jpg", ".jpeg") or file.folder == "images" for file in files):
        return False
    surveys = Surveys().of(files)
    return bool(surveys) and all(len(survey.counts) <= _MOST_VALUES for survey in surveys)


def _find(objects: bool, listing: Listing, request: Request) -> Iterator[Part]:
    if objects and not request.named:
        return
    pairs, spare = find_pairs(listing, alone=request.named)
    if not pairs and request.kind in ("masks", None) and len(listing.files) - len(listing.images) < 3:
        pairs, spare = find_pairs(listing, alone=True) if _looks_like_masks(listing) else ([], [])
    if not pairs or (request.kind == "boxes" and not (objects or any(names_objects(p.first_mask) for p in pairs))):
        return
    masks = _Masks(listing, pairs, objects if request.named else None)
    if not any(pair.part for pair in pairs) and (splits := _splits(listing)).keys() & {p.stem for p in pairs}:
        for pair in pairs:
            pair.part = splits.get(pair.stem, "")
    names = {pair.part for pair in pairs}
    for image in spare:
        part = part_of(image.folder) if part_of(image.folder) in names else pairs[0].part
        masks.problems[part].append(Problem(str(image), "no-labels", "it has no mask, and was left out."))
    yield from masks.parts(weak=True)


def _find_lists(listing: Listing, request: Request) -> Iterator[Part]:
    """PaddleSeg's rows of an image and its mask; with two images, the dates of a place."""
    files = (
        listing.files
        if listing.single
        else [f for own in listing.folders(".txt", ".list").values() for f in listing.lists(own)]
    )
    files = [file for file in files if _LIST_ROW.fullmatch(file.head(1024).strip().partition("\n")[0])]
    masks = _Masks(listing, [], None)
    for file in files:
        part = part_of(file.name)
        if part == "trainval" and any(part_of(other.name) == "train" for other in files):
            continue
        for number, row in file.lines():
            try:
                masks.pairs.append(_listed(listing, file, row, part))
            except UserError as error:
                masks.problems[part].append(Problem(f"{file}:{number}", "bad-row", str(error), "error"))
        if not any(pair.part == part for pair in masks.pairs):
            raise UserError(str(masks.problems[part][0]))
    yield from masks.parts(weak=False)


def _listed(listing: Listing, file: File, row: str, part: str) -> Pair:
    if not (match := _LIST_ROW.fullmatch(row)):
        raise UserError(f"a row is an image's path and its mask's, not {row.strip()[:80]!r}.")
    *names, mask_name = filter(None, match.groups())
    *images, mask = (listed_file(listing, file, name) for name in (*names, mask_name))
    if mask is None:
        raise UserError(f"the mask {mask_name} was not found. Give its path from the list's folder.")
    found = tuple(filter(None, images))
    return Pair(names[0].replace("\\", "/"), found if len(found) == len(names) else (), {"": [mask]}, part)


_HOLDS: tuple[Content, ...] = ("boxes", "polygons", "masks", "semantic", "labels")
MASKS = Format(
    "masks",
    ("masks", "boxes"),
    "images/NAME.jpg (or A/ and B/ for two dates) with masks/NAME.png, or masks/CLASS/NAME.png for each class",
    partial(_find, False),
    write_class_maps,
    _HOLDS,
)
INSTANCE_MASKS = Format(
    "instance-masks",
    ("masks", "boxes"),
    "images/NAME.jpg with instances/NAME.png, in which each object has a number of its own",
    partial(_find, True),
    write_object_maps,
    _HOLDS,
)
PADDLESEG = Format(
    "paddleseg",
    ("masks",),
    "train.txt and val.txt with rows of an image's path and its mask's",
    _find_lists,
    lambda dataset, folder, images: write_lists({"": dataset}, folder, images),
    _HOLDS,
    write_parts=write_lists,
)

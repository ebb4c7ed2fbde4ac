"""Pascal VOC: boxes in XML, class and object masks in palette PNGs, and parts in ImageSets."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ppsuite.files import write_text
from ppsuite.formats.base import Format, Part, Request
from ppsuite.formats.listing import Listing, fold, part_of, without_image_suffix
from ppsuite.formats.objects import voc_xml
from ppsuite.formats.objects.class_lists import BOX_LISTS, MASK_LISTS, VOC_CLASSES, find_class_list, write_class_list
from ppsuite.formats.objects.exporting import attributes_of, classes_of, extras_of
from ppsuite.formats.objects.legend import ClassList, Surveys
from ppsuite.formats.objects.mask_files import write_indices
from ppsuite.formats.objects.object_maps import object_map, read_object_map
from ppsuite.formats.objects.shapes import VOID, name_classes, recording, tell_apart
from ppsuite.formats.reading import File
from ppsuite.formats.semantic import BACKGROUND, flattened, is_background, rasterize, with_background
from ppsuite.formats.writing import file_names, place_images
from ppsuite.records import Dataset, Kind, Problem, Sample

_MASKS = {"segmentationclass": "classes", "segmentationclasspng": "classes", "segmentationobject": "objects"}
_LIST = re.compile(r"(?:(.*?)/)??(?:imagesets(?:/(main|segmentation))?/)?(train|val|valid|test|trainval)\.txt")
_XML = re.compile(r"<annotation[\s>].*<(filename|size|object)[\s>/]", re.DOTALL)
_OFFICIAL_NAME = re.compile(r"20(0[7-9]|1[0-2])_\d{6}")


@dataclass
class _Item:
    """The files of one picture."""

    boxes: File | None = None
    classes: File | None = None
    objects: File | None = None

    @property
    def first(self) -> File:
        return next(filter(None, (self.boxes, self.classes, self.objects)))


def _items(listing: Listing, request: Request) -> dict[tuple[str, str], _Item]:
    """By the data set's folder and the picture's stem."""
    items: dict[tuple[str, str], _Item] = defaultdict(_Item)
    for folder, files in listing.folders(".xml").items():
        if request.named or any(_XML.search(file.head(2048)) for file in files[:5]):
            home = re.sub(r"(^|/)annotations$", "", folder.lower())
            for file in files:
                items[home, fold(file.stem)].boxes = file
    for folder, files in listing.folders(".png").items():
        home, _, name = folder.lower().rpartition("/")
        for file in files if name in _MASKS else ():
            setattr(items[home, fold(file.stem)], _MASKS[name], file)
    if request.kind == "masks":
        masked = {key: item for key, item in items.items() if item.classes or item.objects}
        return masked if masked or not request.named else items
    return items


def _lists(listing: Listing, homes: set[str], kind: Kind | None) -> dict[str, list[tuple[str, File]]]:
    """Each part's list files, with the data set's folder."""
    found = [(match, file) for file in listing.with_suffix(".txt") if (match := _LIST.fullmatch(file.name.lower()))]
    found = [(match, file) for match, file in found if (match[1] or "") in homes]
    if kind == "masks" and any(match[2] == "segmentation" for match, _ in found):
        found = [(match, file) for match, file in found if match[2] == "segmentation"]
    lists = defaultdict(list)
    for match, file in found:
        if file.head().strip():
            lists[part_of(match[3])].append((match[1] or "", file))
    if (both := lists.pop("trainval", None)) and "train" not in lists:
        lists["train"] = both
    return lists


def _find(listing: Listing, request: Request) -> Iterator[Part]:
    if not (items := _items(listing, request)):
        return
    parts: dict[str, list[_Item]] = defaultdict(list)
    problems: dict[str, list[Problem]] = defaultdict(list)
    placed: dict[tuple[str, str], str] = {}
    lists = _lists(listing, {home for home, _ in items}, request.kind)
    for part in ("test", "val", "train"):
        for home, file in lists.get(part, ()):
            for line, row in file.lines():
                name = posixpath.basename(fold(re.sub(r"\s+-?[01]\s*$", "", row)))
                key = home, without_image_suffix(name).removesuffix(".xml")
                if key not in items and request.kind != "masks":
                    message = f"{row.strip()} has no label file, and was left out."
                    problems[part].append(Problem(f"{file}:{line}", "no-labels", message))
                elif key in items and key not in placed:
                    placed[key] = part
                    parts[part].append(items[key])
                elif key in items and placed[key] != part and (placed[key], file.stem.lower()) != ("val", "trainval"):
                    message = f"{row.strip()} is listed for {placed[key]} too, and was left out of {part}."
                    problems[part].append(Problem(f"{file}:{line}", "in-two-parts", message))
    listed = {home for home, _ in placed}
    for key, item in items.items():
        if key[0] not in listed:
            parts[part_of(item.first.folder)].append(item)
        elif key not in placed:
            message = "no list in ImageSets has it, so it was left out."
            problems[[*parts][-1]].append(Problem(str(item.first), "not-listed", message))
    shared = [item.classes for part, own in parts.items() if part != "test" for item in own if item.classes]
    surveys = Surveys()
    only_maps = request.kind == "boxes" and not any(item.boxes or item.objects for item in items.values())
    for part, own in parts.items():
        where = str(Path(str(own[0].first)).parent)
        read = partial(_read, listing, own, shared, surveys, problems[part], request.kind)
        yield Part(part, where, read, weak=only_maps)


def _read(
    listing: Listing,
    items: list[_Item],
    shared: list[File],
    surveys: Surveys,
    problems: list[Problem],
    kind: Kind | None,
) -> Dataset:
    dataset, folder = Dataset([], problems=list(problems)), items[0].first.folder
    listed = find_class_list(listing, folder, MASK_LISTS)
    if not listed.names and all(_OFFICIAL_NAME.fullmatch(item.first.stem) for item in items):
        listed = ClassList([BACKGROUND, *VOC_CLASSES])
    maps = [item.classes for item in items if item.classes]
    legend = surveys.legend(listed, maps, shared if maps else [])
    if maps:
        legend.describe(dataset, str(maps[0]))
    for item in items:
        sample = listing.sample(item.first.stem, item.first) if not item.boxes else None
        if item.boxes:
            with recording(dataset.problems, item.boxes.__str__, "bad-file"):
                sample = voc_xml.read(listing, item.boxes, dataset.problems)
        if sample is None:
            continue
        if item.classes:
            surveys.attach(sample, item.classes, legend, dataset.problems)
        if item.objects and (
            kind == "masks" or not item.boxes or (kind is None and _same_count(sample, item, surveys))
        ):
            read_object_map(sample, item.objects, legend.classes, dataset.problems)
        elif kind == "masks" and item.classes:
            sample.instances = None
        dataset.samples.append(sample)
    tell_apart(dataset)
    if all(sample.instances is None for sample in dataset.samples):
        return dataset
    declared = find_class_list(listing, folder, BOX_LISTS).names
    return name_classes(dataset, (name for name in declared if not is_background(name)))


def _same_count(sample: Sample, item: _Item, surveys: Surveys) -> bool:
    """Whether the object map has an object for each box, as in VOC itself."""
    found = surveys.of([item.objects] if item.objects else [])
    return bool(found) and len(set(found[0].counts) - {0, 255}) == len(sample.instances or ())


def _write_parts(parts: dict[str, Dataset], folder: Path, images: bool) -> list[str]:
    samples = [sample for dataset in parts.values() for sample in dataset.samples]
    groups = [sample.instances for sample in samples if sample.instances]
    classes = [name for name in classes_of(*parts.values()) if name != VOID]
    mapped = any(sample.has_semantic for sample in samples)
    outlined = any(found.polygons is not None or found.masks is not None for found in groups)
    names = file_names(samples)
    notes = place_images(samples, names, folder / "JPEGImages") if images else []
    remaining, map_classes, crowded = iter(names), with_background(classes), 0
    for part, dataset in parts.items():
        lists = defaultdict(list)
        for sample, name in zip(dataset.samples, remaining, strict=False):
            stem = without_image_suffix(name)
            if sample.instances is not None or not sample.has_semantic:
                write_text(
                    folder / f"Annotations/{stem}.xml", voc_xml.text(sample, name, outlined or sample.has_semantic)
                )
                lists["Main"].append(stem)
            if sample.has_semantic:
                indices, map_classes = flattened(sample, dataset.semantic_classes)
            elif outlined and not mapped:
                indices = rasterize(sample, map_classes)
            else:
                continue
            write_indices(folder / f"SegmentationClass/{stem}.png", indices)
            lists["Segmentation"].append(stem)
            if outlined and sample.instances is not None:
                numbers = object_map(sample)
                crowded += numbers.dtype.itemsize > 1
                write_indices(folder / f"SegmentationObject/{stem}.png", numbers)
        for task, stems in lists.items() if part else ():
            write_class_list(folder / f"ImageSets/{task}/{part}.txt", stems)
    if groups or not mapped:
        write_class_list(folder / "classes.txt", classes)
    if mapped or outlined:
        write_class_list(folder / "class_names.txt", map_classes)
    keys = {key for found in groups for i in range(len(found)) for key in attributes_of(extras_of(found, i))}
    if lost := sorted(keys.difference(voc_xml.DEFAULTS)):
        notes.append(f"VOC has no place for these attributes, which were left out: {', '.join(lost)}.")
    notes += ["VOC holds outlines as pixels, and a later object covers an earlier one."] * outlined
    return notes + [f"{crowded} object masks have over 254 objects, and are 16-bit rather than palette."] * bool(
        crowded
    )


VOC = Format(
    "voc",
    ("boxes", "masks"),
    "Annotations/NAME.xml or SegmentationClass/NAME.png, with JPEGImages and lists in ImageSets",
    _find,
    lambda dataset, folder, images: _write_parts({"": dataset}, folder, images),
    ("boxes", "polygons", "masks", "semantic", "labels", "scores", "ignore", "attributes"),
    write_parts=_write_parts,
)

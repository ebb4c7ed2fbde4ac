"""YOLO text labels: with Ultralytics' YAML, with the yolov5ds YAML that adds semantic maps, or as bare folders."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

from ppsuite.errors import UserError
from ppsuite.files import write_text
from ppsuite.formats.base import UNSIZED, Format, Part, Request
from ppsuite.formats.listing import Listing, by_part, fold, grouped, part_of, sample_of, without_image_suffix
from ppsuite.formats.objects.class_lists import BOX_LISTS, VOC_CLASSES, find_class_list
from ppsuite.formats.objects.exporting import classes_of, one_outline
from ppsuite.formats.objects.legend import ClassList, Surveys
from ppsuite.formats.objects.mask_files import write_indices
from ppsuite.formats.objects.shapes import VOID, class_name, measure, name_classes, tell_apart, warn_of_boxes
from ppsuite.formats.objects.yolo_layout import Entry, Tree, is_image_list
from ppsuite.formats.objects.yolo_rows import looks_like_rows, read_rows, rows_of
from ppsuite.formats.reading import File
from ppsuite.formats.semantic import BACKGROUND, flattened, is_background, size_of
from ppsuite.formats.writing import file_names, place_images
from ppsuite.records import Dataset, Instances, Problem, Sample

_PARTS = ("train", "val", "test")
_SEG = "road_seg_"
_CLASS_KEY = re.compile(r"^\W?\s*[\"']?(names|nc|segnames|segnc)[\"']?\s*:", re.MULTILINE)


def _find(listing: Listing, request: Request) -> Iterator[Part]:
    files = listing.files if listing.single and request.named else listing.with_suffix(".yaml", ".yml")
    configs = [(file, file.yaml()) for file in files if _CLASS_KEY.search(file.head(1 << 16))]
    configs = [(file, document) for file, document in configs if isinstance(document, dict)]
    parts = [part for file, document in configs for part in _Config(listing, file, document, request).parts()]
    if listing.single and configs and not parts:
        raise UserError(f"{listing.path} names no images. Give it 'train' and 'val', each a folder or a list file.")
    yield from parts or _bare_parts(listing, request, configs)


def _names(config: File, document: dict[str, Any], key: str, count_key: str) -> list[str]:
    """Names as a list or by number. Without any, `count_key` says how many numbers there are."""
    names, count = document.get(key) or [], document.get(count_key)
    if isinstance(names, dict):
        numbered = {str(number): name for number, name in names.items()}
        if set(numbered) != set(map(str, range(len(names)))):
            raise UserError(f"{config}: the numbers of '{key}' must run from 0 with no gap.")
        names = [numbered[str(number)] for number in range(len(names))]
    if not isinstance(names, list) or not re.fullmatch(r"\d{1,5}", str(count or 0)):
        raise UserError(f"{config}: '{key}' must be a list of names, and '{count_key}' their number.")
    count = int(count or 0)
    if key == "segnames" and names and count == len(names) + 1:
        names = [BACKGROUND, *names]
    if names and count and count != len(names):
        raise UserError(f"{config}: '{count_key}' is {count}, but '{key}' has {len(names)} names. Make them agree.")
    if twice := [name for name, times in Counter(map(str, names)).items() if times > 1 and key == "segnames"]:
        raise UserError(f"{config}: '{key}' has '{twice[0]}' twice. Give each class a name of its own.")
    return [class_name(name) for name in names or range(count)]


class _Config:
    """A data YAML."""

    def __init__(self, listing: Listing, file: File, document: dict[str, Any], request: Request) -> None:
        self.listing, self.file, self.request, self.surveys = listing, file, request, Surveys()
        self.document = {
            str(key).lower().replace("validation", "val").replace("valid", "val"): v for key, v in document.items()
        }
        self.entries = cache(self._entries)
        for tree in ("", _SEG):  # a val that is train again is no part: the trainer then holds out a slice
            if self.document.get(f"{tree}val") == self.document.get(f"{tree}train"):
                self.document.pop(f"{tree}val", None)

    def _entries(self, key: str) -> list[Entry]:
        tree = Tree(self.listing, ".png" if key.startswith(_SEG) else ".txt")
        return tree.named_by(self.file, self.document, key) if self.document.get(key) else []

    def parts(self) -> list[Part]:
        maps = any(self.document.get(_SEG + part) for part in _PARTS)
        trees = [_SEG] if maps and self.request.kind == "masks" else ["", _SEG]
        names = [part for part in _PARTS if any(self.document.get(tree + part) for tree in trees)]
        if "test" in names and len(names) > 1:
            try:  # such a YAML often names test images that have no labels, or that were never fetched
                labelled = any(entry.label for tree in trees for entry in self.entries(f"{tree}test"))
            except UserError:
                labelled = False
            names = names if labelled else names[:-1]
        return [Part("" if names == ["train"] else n, str(self.file), partial(self.read, n, trees)) for n in names]

    def read(self, part: str, trees: list[str]) -> Dataset:
        classes = _names(self.file, self.document, "names", "nc")
        boxed = self.entries(part) if "" in trees else []
        if boxed and not any(entry.label for entry in boxed):
            raise UserError(f"{self.file}: no image of '{part}' has a .txt file in a folder 'labels' beside 'images'.")
        dataset = _read(boxed, classes, "kpt_shape" in self.document, self.request)
        if masked := _usable(self.entries(_SEG + part), dataset.problems):
            self._add_maps(dataset, masked, classes)
        return tell_apart(dataset)

    def _add_maps(self, dataset: Dataset, entries: list[Entry], classes: list[str]) -> None:
        names = _names(self.file, self.document, "segnames", "segnc")
        objects_only = self.document.get("segnames") and (names == classes or sorted(names) == list(VOC_CLASSES))
        if objects_only and not any(map(is_background, names)):
            names = [BACKGROUND, *names]
        shared = [entry.label for part in _PARTS[:2] for entry in self.entries(_SEG + part) if entry.label]
        legend = self.surveys.legend(ClassList(names), [entry.label for entry in entries if entry.label], shared)
        legend.describe(dataset, str(self.file))
        boxed = {fold(without_image_suffix(sample.name)): sample for sample in dataset.samples}
        for entry in entries:
            if entry.label is None:
                dataset.problems.append(Problem(str(entry.image), "no-labels", "it has no mask, and was left out."))
                continue
            sample = boxed.get(fold(without_image_suffix(entry.name)))
            if sample is None or sample.has_semantic or not _same_picture(sample, entry.image):
                sample = sample_of(entry.image, name=entry.name, origin=str(entry.label))
                dataset.samples.append(sample)
            self.surveys.attach(sample, entry.label, legend, dataset.problems)


def _same_picture(sample: Sample, image: File | None) -> bool:
    """Two trees from different sources can both have a 0001.jpg, so the name does not settle it."""
    if image is None:
        return sample.path is None and sample.load_image is None
    if sample.path:
        return sample.path == image.path or sample.path.read_bytes() == image.data()
    return sample.load_image is not None and sample.load_image().tobytes() == image.image().tobytes()


def _usable(entries: list[Entry], problems: list[Problem]) -> list[Entry]:
    """Among images, a label file with no image is a leftover. With no images at all, the labels stand alone."""
    if not any(entry.image for entry in entries):
        return entries
    spare = {entry for entry in entries if entry.image is None and entry.label and entry.name == entry.label.stem}
    message = "no image has this name, so the labels were left out."
    problems += [Problem(str(entry.label), "no-image", message) for entry in entries if entry in spare]
    return [entry for entry in entries if entry not in spare]


def _read(entries: list[Entry], classes: list[str], pose: bool, request: Request) -> Dataset:
    dataset = Dataset([])
    for entry in _usable(entries, dataset.problems):
        sample = measure(sample_of(entry.image, name=entry.name, origin=str(entry.label or entry.image or "")))
        if entry.label:
            read_rows(entry.label, sample, classes, pose, dataset.problems)
        else:
            sample.instances = Instances.of()
            message = "it has no label file, and counts as an image with no objects."
            dataset.problems.append(Problem(sample.origin or entry.name, "no-labels", message))
        dataset.samples.append(sample)
    if not classes and dataset.samples:
        dataset.extras["numbered_classes"] = "index"
        classes = [str(number) for number in range(max(map(int, name_classes(dataset).classes), default=-1) + 1)]
    return warn_of_boxes(name_classes(dataset, classes), request.kind)


def _bare_parts(listing: Listing, request: Request, configs: list[tuple[File, Any]]) -> Iterator[Part]:
    """Folders of label files with no YAML that places them: Darknet's and labelImg's layouts, and predictions."""
    labels, lists = [], []
    for files in listing.folders(".txt").values():
        others = [f for f in listing.lists(files) if f.base.lower() in BOX_LISTS or is_image_list(f)]
        others += [f for f in files if f.stem.lower().startswith(("readme", "license"))]
        own = [file for file in files if file not in others]
        heads = (head for file in own[:2000] if (head := file.head(1024).strip()))
        first = [head for _, head in zip(range(5), heads, strict=False)]
        if any(map(looks_like_rows, first)) or (request.named and not first) or (not first and _is_labels(files[0])):
            labels += own
        lists += [file for file in others if part_of(file.base) in _PARTS and is_image_list(file)]
    if not labels or (listing.single and not request.named and not first):
        return

    def names() -> list[str]:
        nearby = configs or [(f, f.yaml()) for n in ("../data.yaml", "../../data.yaml") if (f := listing.get(n))]
        listed = find_class_list(listing, labels[0].folder, BOX_LISTS).names
        return listed or next((_names(*pair, "names", "nc") for pair in nearby if isinstance(pair[1], dict)), [])

    def read(entries: Callable[[], list[Entry]]) -> Dataset:
        return tell_apart(_read(entries(), names(), False, request))

    sources = {part: partial(_beside, listing, files) for part, files in by_part(labels).items()}
    if len(sources) == 1 and len({part_of(file.base) for file in lists}) == len(lists) > 1:
        sources = {part_of(file.base): partial(Tree(listing, ".txt").in_list, file, "") for file in lists}
    for part, entries in sources.items():
        where = str(Path(str(by_part(labels).get(part, labels)[0])).parent)
        yield Part(part, where, partial(read, entries))


def _is_labels(file: File) -> bool:
    """Empty files are YOLO's where they lie in its folder."""
    return "labels" in file.folder.lower().split("/")


def _beside(listing: Listing, labels: list[File]) -> list[Entry]:
    """The label files with their images, then the other images of those images' folders."""
    images = [listing.find_image(file.stem, file) for file in labels]
    entries = [
        Entry(image.base if image else file.stem, image, file) for image, file in zip(images, labels, strict=True)
    ]
    used = set(filter(None, images))
    folders = grouped(used, lambda image: image.folder)
    return entries + [Entry(f.base, f, None) for f in listing.images if f.folder in folders and f not in used]


def _write_parts(parts: dict[str, Dataset], folder: Path, images: bool) -> list[str]:
    import yaml

    groups = [sample.instances for dataset in parts.values() for sample in dataset.samples if sample.instances]
    classes = [name for name in classes_of(*parts.values()) if name != VOID]
    outlined = any(_has_outline(found, i) for found in groups for i in range(len(found)))
    document: dict[str, Any] = {}
    voids = sum(int((found.labels == VOID).sum()) for found in groups)
    notes = [f"{voids} regions labelled {VOID} were left out."] * bool(voids)
    for part, dataset in parts.items():
        key, inside = part or "train", f"/{part}" if part else ""
        named = list(zip(dataset.samples, file_names(dataset.samples), strict=True))
        boxed = [pair for pair in named if pair[0].instances is not None or not pair[0].has_semantic]
        masked = [pair for pair in named if pair[0].has_semantic]
        for sample, name in boxed:
            size = (1, 1) if UNSIZED in sample.extras or not sample.instances else size_of(sample)
            found = sample.instances or Instances.of()
            text = rows_of(found[found.labels != VOID], size, classes, outlined)
            write_text(folder / f"labels{inside}/{without_image_suffix(name)}.txt", text)
        for sample, name in masked:
            indices, segnames = flattened(sample, dataset.semantic_classes)
            write_indices(folder / f"seg/labels{inside}/{without_image_suffix(name)}.png", indices)
            document |= {"segnc": len(segnames), "segnames": segnames}
        for prefix, place, pairs in (("", f"images{inside}", boxed), (_SEG, f"seg/images{inside}", masked)):
            if pairs:
                document[prefix + key] = place
                samples, names = zip(*pairs, strict=True)
                notes += place_images(samples, names, folder / place) if images else []
    if "train" in document:
        document.setdefault("val", document["train"])  # Ultralytics insists on one
    document |= {"nc": len(classes), "names": classes} if groups or not document.get("segnames") else {}
    write_text(folder / "data.yaml", yaml.safe_dump(document, allow_unicode=True, sort_keys=False))
    return notes


def _has_outline(found: Instances, i: int) -> bool:
    """Some tools give every box a polygon of its four corners."""
    outline = one_outline(found, i)
    corners = found.boxes[i].reshape(2, 2)
    return outline is not None and not (len(outline) == 4 and (outline[:, None] == corners).any(axis=1).all())


YOLO = Format(
    "yolo",
    ("boxes", "masks"),
    "a data YAML, or images/NAME.jpg with labels/NAME.txt of rows 'class x y width height' from 0 to 1",
    _find,
    lambda dataset, folder, images: _write_parts({"": dataset}, folder, images),
    ("boxes", "polygons", "masks", "semantic", "labels", "scores"),
    write_parts=_write_parts,
)

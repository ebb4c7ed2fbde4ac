"""CVAT's XML, for images and for video tracks."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from ppsuite.files import write_text
from ppsuite.formats.base import Format, Part, Request
from ppsuite.formats.listing import Listing, part_of
from ppsuite.formats.objects import figures
from ppsuite.formats.objects.exporting import attributes_of, drawn_rings, extras_of, known_size, objects_of, plain
from ppsuite.formats.objects.shapes import (
    Places,
    Shape,
    assign,
    class_name,
    is_true,
    measure,
    name_classes,
    numbers,
    parse,
    recording,
    side,
)
from ppsuite.formats.objects.voc_xml import add_children, xml_text
from ppsuite.formats.reading import File
from ppsuite.formats.writing import listed_images
from ppsuite.geometry.outlines import corners_of, turn
from ppsuite.records import Dataset, Instances, Problem, Sample

_HEAD = re.compile(r"<annotations\s*>.*<(version|meta|track\s|image\s[^>]*\bname\s*=)", re.DOTALL)
_KINDS = ("box", "polygon", "polyline", "points", "ellipse", "mask")
_BOX = ("xtl", "ytl", "xbr", "ybr")


def _find(listing: Listing, request: Request) -> Iterator[Part]:
    for file in listing.files if listing.single else listing.with_suffix(".xml"):
        if _HEAD.search(head := file.head()) or (listing.single and request.named):
            project = "<project>" in head
            subsets = {part_of(image.get("subset", "")) for image in file.xml().iter("image")} if project else set()
            for subset in sorted(subsets) if any(subsets) else [None]:
                name = part_of(file.name) if subset is None else subset
                yield Part(name, str(file), partial(_read, listing, file, subset))


def _frames(root: Element) -> list[Element]:
    """The shapes of video tracks, dealt to one image element for each frame."""
    frames = defaultdict(list)
    for track in root.findall("track"):
        for shape in track:
            if not is_true(shape.get("outside")):
                shape.set("label", track.get("label", ""))
                frames[f"frame_{shape.get('frame', ''):0>6}"].append(shape)
    size = {key: root.findtext(f".//original_size/{key}", "") for key in ("width", "height")}
    images = [Element("image", size, name=name) for name in sorted(frames)]
    for image in images:
        image.extend(frames[image.attrib["name"]])
    return images


def _read(listing: Listing, file: File, subset: str | None) -> Dataset:
    root, dataset = file.xml(), Dataset([])
    places = {element: place for place, element in enumerate(e for e in root.iter() if e.tag in _KINDS)}
    where, origins = Places(file, rf"<({'|'.join(_KINDS)})[\s>]"), Places(file, r"<image[\s>]")
    for number, image in enumerate(root.findall("image") + _frames(root)):
        if subset not in (None, part_of(image.get("subset", ""))):
            continue
        with recording(dataset.problems, partial(origins, number)):
            sample = listing.sample(image.attrib["name"], file, subset or "", origin=origins(number))
            sample.width, sample.height = side(image.get("width")), side(image.get("height"))
            rows = sorted((e for e in image if e.tag in _KINDS), key=lambda e: float(numbers(e.get("z_order") or 0)))
            shapes = parse(((places[e], e) for e in rows), partial(_shape, measure(sample)), where, dataset.problems)
            dataset.samples.append(assign(sample, figures.merge_groups(shapes, sample), where, dataset.problems))
            for element in (e for e in image if e.tag not in _KINDS):
                message = f"a <{element.tag}> of {sample.name} has no area, and was skipped."
                dataset.problems.append(Problem(sample.origin, "shape-skipped", message))
    return name_classes(
        dataset, (class_name(name.text) for name in root.findall("meta/*/labels/label/name") if name.text)
    )


def _shape(sample: Sample, element: Element) -> Shape:
    given, kind = element.attrib, element.tag
    label, radians = given["label"], float(np.radians(numbers(given.get("rotation") or 0)))
    if kind == "box":
        box = numbers([given[key] for key in _BOX])
        centre = (box[:2] + box[2:]) / 2
        shape = Shape(label, polygon=turn(corners_of(box) - centre, radians) + centre) if radians else Shape(label, box)
    elif kind == "ellipse":
        shape = figures.ellipse(label, *(given[key] for key in ("cx", "cy", "rx", "ry")), radians)
    elif kind == "mask":
        x, y, width, height = numbers([given[key] for key in ("left", "top", "width", "height")]).astype(int).tolist()
        figures.check_size(width, height)
        runs = np.array(given["rle"].replace(",", " ").split(), np.int64)
        if runs.sum() != width * height or not ((runs >= 0) & (runs <= width * height)).all():
            raise ValueError(f"the mask's run lengths do not add up to {width} x {height} pixels")
        bits = (np.arange(len(runs)) % 2 == 1).repeat(runs).reshape(height, width)
        shape = Shape(label, mask=figures.placed(bits, x, y, sample))
    else:
        values = re.sub("[;,]", " ", given["points"]).split()
        draw = figures.line if kind == "polyline" else figures.dots
        shape = figures.polygon(label, values) if kind == "polygon" else draw(label, values, sample)
    attributes: dict[str, Any] = {child.attrib["name"]: child.text or "" for child in element.findall("attribute")}
    shape.text, score = attributes.pop("text", None), attributes.pop("score", None)
    shape.score, shape.ignore = float(numbers(score)) if score else None, is_true(attributes.pop("ignore", ""))
    attributes = {key: {"true": True, "false": False}.get(value, value) for key, value in attributes.items()}
    attributes |= {"occluded": True} if is_true(given.get("occluded")) else {}
    shape.extras |= {"attributes": attributes} if attributes else {}
    shape.extras |= {"group_id": group} if (group := int(given.get("group_id") or 0)) else {}
    return shape


def _figures(found: Instances, i: int) -> list[tuple[str, dict[str, Any]]]:
    def outline(points: Any) -> dict[str, str]:
        return {"points": ";".join(f"{x},{y}" for x, y in plain(points))}

    figure = extras_of(found, i).get("_figure", {})
    if "ellipse" in figure:
        values = plain([*figure["ellipse"][:4], np.degrees(figure["ellipse"][4]) % 360])
        return [("ellipse", dict(zip(("cx", "cy", "rx", "ry", "rotation"), values, strict=True)))]
    if points := figure.get("line") or figure.get("points"):
        return [("polyline" if "line" in figure and len(points) > 1 else "points", outline(points))]
    if rings := drawn_rings(found, i):
        return [("polygon", outline(ring)) for ring in rings]
    if found.masks is not None and (mask := found.masks[i]) is not None and mask.area:
        edges = np.flatnonzero(np.diff(mask.bits.ravel(), prepend=False))
        runs, (height, width) = np.diff(edges, prepend=0, append=mask.bits.size).tolist(), mask.bits.shape
        return [("mask", {"rle": str(runs)[1:-1], "left": mask.x, "top": mask.y, "width": width, "height": height})]
    return [("box", dict(zip(_BOX, plain(found.boxes[i]), strict=True)))]


def _add_shapes(image: Element, found: Instances, used: dict[str, dict[str, None]]) -> None:
    for i, pieces, group in figures.with_groups(found, [_figures(found, i) for i in range(len(found))]):
        attributes = dict(attributes_of(extras_of(found, i)))
        common = {"label": found.labels[i], "occluded": int(is_true(attributes.pop("occluded", "")))}
        common |= {} if group is None else {"group_id": group or 1 << 20}  # to CVAT, 0 is no group
        attributes |= {} if found.texts is None else {"text": found.texts[i]}
        attributes |= {} if found.scores is None else {"score": plain(found.scores[i], 6)}
        attributes |= {"ignore": True} if found.ignore[i] else {}
        used[found.labels[i]] |= dict.fromkeys(attributes)
        for kind, geometry in pieces:
            element = SubElement(image, kind, {key: str(value) for key, value in (common | geometry).items()})
            for name, value in attributes.items():
                SubElement(element, "attribute", name=name).text = (
                    str(value).lower() if isinstance(value, bool) else str(value)
                )


def _write(dataset: Dataset, path: Path, images: bool) -> list[str]:
    dataset, notes = objects_of(dataset)
    path, names, more = listed_images(dataset, path, "annotations.xml", images)
    root = add_children(Element("annotations"), version="1.1")
    task = add_children(SubElement(SubElement(root, "meta"), "task"), size=len(dataset), mode="annotation")
    used: dict[str, dict[str, None]] = {name: {} for name in dataset.classes}
    for number, (sample, name) in enumerate(zip(dataset.samples, names, strict=True)):
        width, height = map(str, known_size(sample))
        image = SubElement(root, "image", id=str(number), name=name, width=width, height=height)
        _add_shapes(image, sample.instances or Instances.of(), used)
    labels = SubElement(task, "labels")
    for name, keys in used.items():
        declared = SubElement(add_children(SubElement(labels, "label"), name=name), "attributes")
        for key in keys:
            add_children(SubElement(declared, "attribute"), name=key, mutable=False, input_type="text", values="")
    write_text(path, '<?xml version="1.0" encoding="utf-8"?>\n' + xml_text(root))
    return notes + more


CVAT = Format(
    "cvat",
    ("boxes", "masks", "text"),
    "CVAT's annotations.xml, for images or video",
    _find,
    _write,
    ("boxes", "polygons", "masks", "semantic", "labels", "scores", "ignore", "texts", "attributes"),
    ".xml",
)

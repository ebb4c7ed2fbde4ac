"""One Pascal VOC annotation file. Corners are taken as they are written, as labelling tools do."""

import re
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ppsuite.formats.listing import Listing
from ppsuite.formats.objects.exporting import attributes_of, extras_of, known_size, plain
from ppsuite.formats.objects.shapes import Places, Shape, assign, is_true, measure, numbers, parse, side
from ppsuite.formats.reading import File
from ppsuite.records import Instances, Problem, Sample

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
DEFAULTS = {"pose": "Unspecified", "truncated": "0", "occluded": "0"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def read(listing: Listing, file: File, problems: list[Problem]) -> Sample:
    root = file.xml()
    if root.tag != "annotation":
        raise ValueError(f"a VOC file starts with <annotation>, not <{root.tag}>. Move it out of this folder")
    # Files get renamed in pairs while <filename> keeps the old name, so the file's own name comes first.
    sample = listing.sample(file.stem, file)
    if sample.path is None and sample.load_image is None and (written := (root.findtext("filename") or "").strip()):
        recorded = listing.sample(written, file)
        sample = recorded if recorded.path or written.startswith(f"{file.stem}.") else sample
    sample.width, sample.height = (side((root.findtext(f"size/{key}") or "").strip()) for key in ("width", "height"))
    where = Places(file, r"<object[\s>]")
    return assign(measure(sample), parse(enumerate(root.findall("object")), _shape, where, problems), where, problems)


def _shape(element: Element) -> Shape:
    fields = {child.tag: (child.text or "").strip() for child in element}
    corners = [(element.findtext(f"bndbox/{key}") or "").strip() for key in _CORNERS]
    if not (all(corners) and fields.get("name")):
        raise ValueError("an object needs a <name> and a <bndbox> with xmin, ymin, xmax and ymax")
    attributes: dict[str, Any] = {
        key: fields[key] if key == "pose" else is_true(fields[key])
        for key, default in DEFAULTS.items()
        if (fields.get(key) or default) != default
    }
    score = fields.get("score") or fields.get("confidence")
    return Shape(
        fields["name"],
        box=numbers([corner.replace(",", ".") for corner in corners]),
        score=float(numbers(score)) if score else None,
        ignore=is_true(fields.get("difficult")),
        extras={"attributes": attributes} if attributes else {},
    )


def add_children(parent: Element, **values: Any) -> Element:
    for tag, value in values.items():
        SubElement(parent, tag).text = str(value)
    return parent


def xml_text(root: Element) -> str:
    """Indented, and without the control characters that XML cannot hold."""
    indent(root)
    return _NOT_XML.sub(" ", tostring(root, encoding="unicode")) + "\n"


def text(sample: Sample, name: str, segmented: bool) -> str:
    root = add_children(Element("annotation"), folder="JPEGImages", filename=name)
    width, height = known_size(sample)
    add_children(SubElement(root, "size"), width=width, height=height, depth=3)
    add_children(root, segmented=int(segmented))
    found = sample.instances or Instances.of()
    for i, label in enumerate(found.labels):
        attributes = attributes_of(extras_of(found, i))
        flags = {key: int(is_true(attributes.get(key))) for key in ("truncated", "occluded")}
        element = add_children(SubElement(root, "object"), name=label, pose=attributes.get("pose", "Unspecified"))
        add_children(element, **flags, difficult=int(found.ignore[i]))
        if found.scores is not None:
            add_children(element, score=plain(found.scores[i], 6))
        add_children(SubElement(element, "bndbox"), **dict(zip(_CORNERS, plain(found.boxes[i], 2), strict=True)))
    return xml_text(root)

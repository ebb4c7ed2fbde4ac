"""What a label format is, and the table of them.

A format's module makes one `Format`. Its `find` looks at a `Listing` and yields a `Part` for each set of labels that
it recognises, opening as little as it can (`File.head`); the work is in `Part.read`.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Literal

from ppsuite.errors import unknown
from ppsuite.formats.listing import Listing
from ppsuite.records import Dataset, Kind

Points = Literal["xy", "yx"]
#: What files can keep. "polygons" have any number of points, "texts" belong to objects and "text" to a whole picture.
Content = Literal["boxes", "polygons", "masks", "semantic", "labels", "scores", "ignore", "texts", "text", "attributes"]
#: In `Sample.extras` while labels wait for their picture's size: (width, height, problems) -> Instances
UNSIZED = "_unsized"

#: Name: "module:attribute". Of formats that agree on a folder's labels, the earlier one is read.
FORMATS = {
    "jsonl": "jsonl:JSONL",
    "icdar15": "text.benchmarks:ICDAR15",
    "totaltext": "text.benchmarks:TOTAL_TEXT",
    "ctw1500": "text.benchmarks:CTW1500",
    "msra": "text.msra:MSRA",
    "paddleocr": "text.paddleocr:PADDLEOCR",
    "icdar15-submission": "text.benchmarks:ICDAR15_RESULTS",
    "ctw1500-submission": "text.benchmarks:CTW1500_RESULTS",
    "totaltext-submission": "text.benchmarks:TOTAL_TEXT_RESULTS",
    "words": "text.words:WORDS",
    "word-files": "text.words:WORD_FILES",
    "lmdb": "text.word_lmdb:LMDB",
    "coco": "objects.coco:COCO",
    "labelme": "objects.labelme:LABELME",
    "cvat": "objects.cvat:CVAT",
    "voc": "objects.voc:VOC",
    "yolo": "objects.yolo:YOLO",
    "via": "objects.via:VIA",
    "bowl": "objects.bowl:BOWL",
    "kaggle": "objects.kaggle:KAGGLE",
    "prediction-string": "objects.prediction_string:PREDICTION_STRING",
    "paddleseg": "objects.masks:PADDLESEG",
    "masks": "objects.masks:MASKS",
    "instance-masks": "objects.masks:INSTANCE_MASKS",
    "csv": "objects.spreadsheet:SPREADSHEET",
}


@dataclass(frozen=True)
class Request:
    """What the caller has said about the labels."""

    kind: Kind | None = None
    points: Points = "xy"
    named: bool = False  #: the user named this format, so `find` may accept what it would not claim unasked


@dataclass(frozen=True)
class Part:
    """One set of labels, found but not yet read. Two with the same name are rivals: they must agree."""

    name: str  #: "train", "val", "test", another split's name, or ""; see `listing.part_of`
    where: str  #: the file or folder, for messages
    read: Callable[[], Dataset]  #: row-level faults go in `Dataset.problems`; `part` and `format` are filled in later
    weak: bool = False  #: counts only if nothing else is found


@dataclass(frozen=True)
class Format:
    """One way of keeping labels in files."""

    name: str
    kinds: tuple[Kind, ...]
    layout: str  #: one line that tells a user what the files look like
    find: Callable[[Listing, Request], Iterable[Part]] | None = None
    #: (labels, file or folder, whether to put the images there too) -> sentences on losses that `holds` does not tell
    write: Callable[[Dataset, Path, bool], list[str]] | None = None
    holds: tuple[Content, ...] = ()
    suffix: str = ""  #: the extension of an output path that stands for this format, such as ".json"
    as_stored: bool = False  #: its labels fit a photograph's stored pixels, whatever the EXIF orientation says
    #: like `write`, for all parts by name at once, where the format has a layout of its own for splits
    write_parts: Callable[[dict[str, Dataset], Path, bool], list[str]] | None = None


def get(name: str) -> Format:
    """The format of this name, in any letter case."""
    if name.lower() not in FORMATS:
        raise unknown("format", name, FORMATS)
    module, attribute = FORMATS[name.lower()].split(":")
    return getattr(import_module(f"{__package__}.{module}"), attribute)


def every() -> list[Format]:
    """All formats, in the table's order."""
    return [get(name) for name in FORMATS]

"""The one type that truth and predictions share, and the data set that holds it.

Coordinates are continuous pixels: (0, 0) is the top-left corner of the top-left pixel.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ppsuite.errors import UserError
from ppsuite.geometry.masks import Patch
from ppsuite.images import read_image

#: What a task wants from label files: outlined text, word crops with their text, masks, or boxes.
Kind = Literal["text", "words", "masks", "boxes"]
#: The value of a semantic map's pixels that count neither in the loss nor in the score.
IGNORE_INDEX = 255

_SampleT = TypeVar("_SampleT", bound="Sample")


def objects(items: Iterable[Any]) -> NDArray[np.object_]:
    """A one-dimensional object array, even of arrays that all have one shape."""
    return np.fromiter(items, dtype=object)


@dataclass(eq=False)
class Instances:
    """The objects in one picture, as aligned arrays. A field is None where these objects have no such thing.

    >>> found = Instances.of(boxes=[[0, 0, 4, 4], [2, 2, 9, 9]], labels="cell", scores=[0.9, 0.2])
    >>> found[found.scores > 0.5].boxes
    """

    boxes: NDArray[np.float64]  #: N x 4: xyxy
    labels: NDArray[np.object_]  #: class names
    ignore: NDArray[np.bool_]  #: "don't care", crowd or difficult
    scores: NDArray[np.float64] | None = None
    polygons: NDArray[np.object_] | None = None  #: a K x 2 array of x, y each, or None for one with no outline
    masks: NDArray[np.object_] | None = None  #: a Patch each, or None where the polygon or box is the shape
    texts: NDArray[np.object_] | None = None
    extras: NDArray[np.object_] | None = None  #: a dict each: what else the label file said (ids, attributes)

    @classmethod
    def of(
        cls,
        *,
        labels: str | Iterable[str] = "text",
        boxes: ArrayLike | None = None,
        polygons: Iterable[ArrayLike | None] | None = None,
        masks: Iterable[Patch | None] | None = None,
        scores: ArrayLike | None = None,
        texts: Iterable[str] | None = None,
        ignore: ArrayLike | None = None,
        extras: Iterable[dict[str, Any]] | None = None,
    ) -> "Instances":
        """Build from plain lists. Without `boxes`, they are the bounds of the masks or polygons."""
        outlines = None
        if polygons is not None:
            outlines = objects(None if p is None else np.asarray(p, np.float64).reshape(-1, 2) for p in polygons)
        patches = None if masks is None else objects(masks)
        if boxes is None and patches is not None:
            boxes = [patch.box for patch in patches]
        elif boxes is None:
            boxes = [] if outlines is None else [(*p.min(axis=0), *p.max(axis=0)) for p in outlines]
        corners = np.asarray(boxes, np.float64).reshape(-1, 4)
        return cls(
            boxes=corners,
            labels=objects([labels] * len(corners) if isinstance(labels, str) else labels),
            ignore=np.zeros(len(corners), bool) if ignore is None else np.asarray(ignore, bool),
            scores=None if scores is None else np.asarray(scores, np.float64),
            polygons=outlines,
            masks=patches,
            texts=None if texts is None else objects(texts),
            extras=None if extras is None else objects(extras),
        )

    @classmethod
    def concat(cls, groups: Sequence["Instances"]) -> "Instances":
        """All groups in one. A field that only some have is filled with blanks for the rest."""
        if not groups:
            return cls.of()
        blanks: dict[str, Callable[[], Any]] = {"scores": lambda: 1.0, "texts": str, "extras": dict}
        joined: dict[str, Any] = {}
        for name in _FIELDS:
            columns = [getattr(group, name) for group in groups]
            model = next((column for column in columns if column is not None), None)
            if model is not None:
                blank = blanks.get(name, lambda: None)
                joined[name] = np.concatenate(
                    [
                        objects(blank() for _ in range(len(group))).astype(model.dtype) if column is None else column
                        for group, column in zip(groups, columns, strict=True)
                    ]
                )
        return cls(**joined)

    def __post_init__(self) -> None:
        for name in _FIELDS:
            column = getattr(self, name)
            if column is not None and len(column) != len(self.boxes):
                raise ValueError(f"{len(column)} {name} for {len(self.boxes)} boxes")

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, index: Any) -> "Instances":
        index = [index] if isinstance(index, int | np.integer) else index
        return Instances(**{name: column[index] for name in _FIELDS if (column := getattr(self, name)) is not None})

    def class_ids(self, classes: Sequence[str]) -> NDArray[np.int64]:
        """Each label's place in `classes`, or -1."""
        places = {name: place for place, name in enumerate(classes)}
        return np.fromiter((places.get(label, -1) for label in self.labels), np.int64, len(self))

    def outlines(self) -> list[NDArray[np.float64]]:
        """A polygon for every object: its own, else its mask's contour, else its box."""
        found = []
        for i, (x0, y0, x1, y1) in enumerate(self.boxes):
            if self.polygons is not None and self.polygons[i] is not None:
                found.append(self.polygons[i])
            elif self.masks is not None and self.masks[i] is not None and self.masks[i].area:
                found.append(self.masks[i].outline())
            else:
                found.append(np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]]))
        return found

    def patches(self, width: int, height: int) -> list[Patch]:
        """A mask for every object: its own, else its polygon or box, filled."""
        masks = [None] * len(self) if self.masks is None else self.masks
        outlines = replace(self, masks=None).outlines()
        return [
            Patch.from_polygons([outline], width, height) if mask is None else mask
            for mask, outline in zip(masks, outlines, strict=True)
        ]


_FIELDS = tuple(column.name for column in fields(Instances))


@dataclass(eq=False)
class Sample:
    """One picture with its labels, true or predicted. None means "not labelled for this", unlike an empty value."""

    name: str  #: as the label file or the user wrote it
    path: Path | None = None  #: the picture's file, if it was found
    width: int = 0  #: 0 while unknown
    height: int = 0
    instances: Instances | None = None
    text: str | None = None
    #: height x width class indices; or height x width x classes booleans where classes overlap
    semantic: NDArray[Any] | None = None
    image: NDArray[Any] | None = None
    page: int | None = None  #: from 1, in a file that has pages
    as_stored: bool = False  #: the labels fit the stored pixels, not those turned by an EXIF orientation
    load_image: Callable[[], NDArray[Any]] | None = None  #: where pixels are not one file. Must be picklable.
    load_semantic: Callable[[], NDArray[Any]] | None = None  #: reads the map when it is wanted. Must be picklable.
    origin: str = ""  #: where the labels stand, for messages: "file" or "file:line"
    extras: dict[str, Any] = field(default_factory=dict)  #: what else the label file said, such as the image's "id"

    @property
    def has_semantic(self) -> bool:
        return self.semantic is not None or self.load_semantic is not None

    def pixels(self) -> NDArray[Any]:
        """The picture, read now unless it is held."""
        if self.image is not None:
            return self.image
        if self.load_image is not None:
            return self.load_image()
        if self.path is None:
            raise UserError(f"{self.origin or 'The labels'}: the image {self.name} was not found.")
        return read_image(self.path, (self.page or 1) - 1, self.as_stored)

    def semantic_map(self) -> NDArray[Any] | None:
        """The semantic map, read now unless it is held."""
        return self.load_semantic() if self.semantic is None and self.load_semantic else self.semantic

    def loaded(self: _SampleT) -> _SampleT:
        """A copy that holds its picture and semantic map."""
        image = self.pixels()
        return replace(self, image=image, width=image.shape[1], height=image.shape[0], semantic=self.semantic_map())


@dataclass(frozen=True)
class Problem:
    """Something wrong with a label or a picture. A warning was repaired or skipped; an error stops the work."""

    where: str  #: "file" or "file:line"
    code: str  #: a short, stable name, such as "box-outside"
    message: str
    severity: Literal["warning", "error"] = "warning"

    def __str__(self) -> str:
        return f"{self.where}: {self.message}"


@dataclass(eq=False)
class Dataset:
    """One part of a data set, or one file of predictions."""

    samples: list[Sample]
    classes: list[str] = field(default_factory=list)  #: of instances, in the files' own order
    semantic_classes: list[str] = field(default_factory=list)  #: by index in the semantic maps
    class_numbers: Mapping[str, int] = field(default_factory=dict)  #: where the files number classes, as COCO does
    problems: list[Problem] = field(default_factory=list)
    part: str = ""  #: "train", "val", "test", or "" for data with no parts
    format: str = ""
    extras: dict[str, Any] = field(default_factory=dict)  #: what else the files said, for writing them again

    def __len__(self) -> int:
        return len(self.samples)

    def subset(self, samples: Iterable[Sample]) -> "Dataset":
        """The same classes with other samples."""
        return replace(self, samples=list(samples))

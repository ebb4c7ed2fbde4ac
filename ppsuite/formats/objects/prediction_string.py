"""Detection contests' csv: for each image, a PredictionString of "class score x0 y0 x1 y1" again and again."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ppsuite.formats.base import Format, Part, Request
from ppsuite.formats.listing import Listing, part_of
from ppsuite.formats.objects.exporting import objects_of, plain
from ppsuite.formats.objects.shapes import measure, name_classes, numbers, recording
from ppsuite.formats.objects.tables import plain_cell, write_table
from ppsuite.formats.reading import File, csv_header
from ppsuite.formats.writing import listed_images
from ppsuite.records import Dataset, Instances

_COLUMNS = ("PredictionString", "image_id")


def _find(listing: Listing, request: Request) -> Iterator[Part]:
    for file in listing.files if listing.single else listing.with_suffix(".csv", ".tsv"):
        if csv_header(file.head(), *_COLUMNS) or (listing.single and request.named):
            yield Part(part_of(file.name), str(file), partial(_read, listing, file), weak=True)


def _read(listing: Listing, file: File) -> Dataset:
    dataset = Dataset([])
    for number, row in file.table(*_COLUMNS):
        where = f"{file}:{number}"
        with recording(dataset.problems, where.__str__):
            if not row["imageid"]:
                raise ValueError("the row names no image. Fill in its image_id")
            cells = [] if row["predictionstring"].lower() == "nan" else row["predictionstring"].split()
            if len(cells) % 6:
                raise ValueError(f"each object is 'class score x0 y0 x1 y1', and {len(cells)} values do not make sixes")
            values = numbers([cells[start::6] for start in range(1, 6)])
            labels = [label.removesuffix(".0") for label in cells[::6]]
            found = Instances.of(labels=labels, scores=values[0], boxes=values[1:].T)
            dataset.samples.append(
                measure(listing.sample(plain_cell(row["imageid"]), file, origin=where, instances=found))
            )
    if all(map(str.isdecimal, name_classes(dataset).classes)):
        dataset.classes.sort(key=lambda name: (len(name), name))
        dataset.extras["numbered_classes"] = "index"
    return dataset


def _write(dataset: Dataset, path: Path, images: bool) -> list[str]:
    dataset, notes = objects_of(dataset)
    path, names, more = listed_images(dataset, path, "submission.csv", images)
    ordered = list(
        dict.fromkeys([*sorted(dataset.class_numbers, key=dataset.class_numbers.__getitem__), *dataset.classes])
    )
    numbered = dataset.extras.get("numbered_classes")
    places = {name: name if numbered else str(place) for place, name in enumerate(ordered)}
    rows = []
    for sample, name in zip(dataset.samples, names, strict=True):
        found = sample.instances or Instances.of()
        scores = [1] * len(found) if found.scores is None else plain(found.scores, 6)
        objects = zip(found.labels, scores, plain(found.boxes), strict=True)
        rows.append([" ".join(f"{places[n]} {score} {' '.join(map(str, box))}" for n, score, box in objects), name])
    write_table(path, _COLUMNS, rows)
    if numbered == "id":
        notes.append("The classes' COCO ids were written as they are: with no names, their places are unknown.")
    elif not numbered:
        notes.append(f"Classes are numbered from 0: {', '.join(ordered[:20])}{', ...' * (len(ordered) > 20)}.")
    return notes + more


PREDICTION_STRING = Format(
    "prediction-string",
    ("boxes",),
    "a csv with the columns PredictionString (class score x0 y0 x1 y1 ...) and image_id",
    _find,
    _write,
    ("boxes", "semantic", "labels", "scores"),
    ".csv",
)

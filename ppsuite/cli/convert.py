"""`ppsuite data convert`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ppsuite.cli.options import From
from ppsuite.cli.printing import Json, print_json, print_table


def convert(
    path: Annotated[Path, Argument(help="A data set's folder, zip, YAML or label file.")],
    out: Annotated[Path, Option(help="A new folder, or a new label file.")],
    to: Annotated[
        str | None,
        Option(metavar="FORMAT", help="Such as coco, yolo, voc, labelme, via, cvat, masks, icdar15 or paddleocr."),
    ] = None,
    format: From = None,
    images: Annotated[bool, Option(help="Copy the pictures, so that the output trains as it stands.")] = True,
    points: Annotated[str, Option(metavar="xy|yx", help="The order of the numbers in text rows.")] = "xy",
    pixel_size: Annotated[float | None, Option(help="For --to csv: the side of a pixel in real units.")] = None,
    as_json: Json = False,
) -> None:
    """Rewrite labels in another format, and say what it cannot hold."""
    from ppsuite.curation.convert import convert as run

    order: Any = points  # checked where it is used
    done = run(path, out, to, format, images, order, pixel_size)
    if as_json:
        print_json(asdict(done))
        return
    print_table(
        ["part", "images", "objects", "maps"], ([name or "all", *row.values()] for name, row in done.parts.items())
    )
    print(f"Converted {done.source_format} to {done.format}: {', '.join(map(str, done.written))}")
    for note in done.notes:
        print(note)

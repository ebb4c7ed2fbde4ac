"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

ModelArgument = Annotated[
    str,
    Argument(
        metavar="MODEL",
        help="A model folder, a run folder, a bundled name or a Hugging Face id. MODEL,MODEL is an ensemble.",
    ),
]
Inputs = Annotated[list[Path], Argument(metavar="INPUT...", help="Images, folders, multi-page TIFFs or PDFs.")]
Out = Annotated[Path | None, Option(help="A folder for overlays and results, or one result file.")]
To = Annotated[str | None, Option(metavar="FORMAT", help="A format to write the results in, under --out.")]
From = Annotated[str | None, Option("--from", metavar="FORMAT", help="The labels' format, if it is not recognised.")]
Threshold = Annotated[float | None, Option(help="The least score to keep, in place of the model's own.")]
Tta = Annotated[bool, Option("--tta", help="Merge flipped, turned and scaled views: slower, and often better.")]
Tile = Annotated[int | None, Option(metavar="PIXELS", help="Work in overlapping tiles. Huge pictures always are.")]
Merge = Annotated[str, Option(help="How the maps of views and models are mixed: mean, max or gmean.")]
PixelSize = Annotated[float | None, Option(help="For --to csv: the side of a pixel in real units.")]
Device = Annotated[str, Option(help="cpu, gpu or gpu:N.")]
Engine = Annotated[str | None, Option(help="onnx or paddle. By default onnx on a CPU and paddle on a GPU.")]
Threads = Annotated[int | None, Option(help="By default, one for each core.")]
Det = Annotated[str | None, Option(metavar="MODEL", help="The text detector: one of ours, or PP-OCR's.")]
Rec = Annotated[str | None, Option(metavar="MODEL", help="The text recogniser: one of ours, or PP-OCR's.")]
Chars = Annotated[str | None, Option(metavar="TEXT", help="All the characters that may be read, such as 0123456789.")]
PredFrom = Annotated[str | None, Option("--pred-from", metavar="FORMAT", help="The predictions' format, likewise.")]

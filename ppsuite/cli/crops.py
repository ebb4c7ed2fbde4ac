"""`ppsuite data crops`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ppsuite.cli.options import From
from ppsuite.cli.printing import Json, print_rows


def crops(
    path: Annotated[Path, Argument(help="Pictures with outlined, transcribed text.")],
    out: Annotated[Path, Option(help="A new or empty folder.")],
    split: Annotated[str | None, Option(help="One part. By default all, each in a folder of its own.")] = None,
    format: From = None,
    as_json: Json = False,
) -> None:
    """Straighten each labelled word into a strip, to train a recogniser on."""
    from ppsuite.curation.crops import save_crops

    print_rows(save_crops(path, out, split, format), as_json)

"""`ppsuite export`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ppsuite.cli.options import ModelArgument
from ppsuite.cli.printing import Json, print_json


def export(model: ModelArgument, out: Annotated[Path, Option(help="A new folder.")], as_json: Json = False) -> None:
    """Write a verified, self-contained model folder."""
    import ppsuite

    report = ppsuite.export(model, out)
    if as_json:
        print_json(report)
    else:
        print(
            f"{report['model']} holds the {report['task']} model; its graphs err by {report['max_error']:.1e}"
        )

"""The `ppsuite` command. Commands parse, call the library and print; each imports what it needs when it runs."""

import io
import logging
import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from typer import Typer

from ppsuite.cli import curation, doctor, evaluate, export, predict, train
from ppsuite.cli.convert import convert
from ppsuite.cli.crops import crops
from ppsuite.cli.fuse import fuse
from ppsuite.cli.models import models
from ppsuite.cli.ocr import ocr
from ppsuite.cli.score import score
from ppsuite.cli.serve import serve
from ppsuite.cli.synth import synth
from ppsuite.errors import RunError, UserError

#: In the order of the help page. A command that fails in part raises `typer.Exit(1)`.
COMMANDS: list[Callable[..., None]] = [
    ocr,
    predict.predict,
    train.train,
    evaluate.eval_,
    export.export,
    serve,
    models,
    train.recipes,
    doctor.doctor,
    score,
    fuse,
]
DATA_COMMANDS: list[Callable[..., None]] = [
    curation.check,
    curation.report,
    convert,
    curation.folds,
    curation.pseudo,
    curation.review,
    crops,
    synth,
]


def _group(summary: str, commands: Sequence[Callable[..., None]]) -> Typer:
    # Rich's help page would triple the time of `--help`.
    settings: dict[str, Any] = {"rich_markup_mode": None, "pretty_exceptions_enable": False, "add_completion": False}
    group = Typer(
        help=summary, no_args_is_help=True, context_settings={"help_option_names": ["-h", "--help"]}, **settings
    )
    for command in commands:
        group.command(command.__name__.rstrip("_"))(command)
    return group


def run(arguments: Sequence[str]) -> int:
    """Run one command and give its exit status."""
    log = logging.getLogger("ppsuite")
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(logging.INFO)
    app = _group("Check labels, train, score and ship OCR, segmentation and detection models.", COMMANDS)
    app.add_typer(_group("Check, convert, split and make labelled data.", DATA_COMMANDS), name="data")
    try:
        app(list(arguments), prog_name="ppsuite")
    except SystemExit as done:
        return int(done.code or 0)
    except (UserError, RunError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2 if isinstance(error, UserError) else 1
    return 0


def main() -> NoReturn:
    """The console script."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file's name need not be UTF-8
    sys.exit(run(sys.argv[1:]))

"""The `ppsuite` command. Commands parse, call the library and print; each imports what it needs when it runs."""

import logging
import sys
from collections.abc import Sequence
from typing import NoReturn

from cyclopts import App, CycloptsError, Parameter

from ppsuite import __version__
from ppsuite.errors import RunError, UserError

COMMANDS: list = [
]


def build_app() -> App:
    """Every command, in the order of the help page."""
    app = App(
        name="ppsuite",
        help="Check labels, train, score and ship OCR, segmentation and detection models.",
        version=__version__,
        help_format="plaintext",
        default_parameter=Parameter(negative=()),
        result_action="return_value",
    )
    for place, command in enumerate(COMMANDS):
        app.command(command, sort_key=place)
    return app


def run(arguments: Sequence[str]) -> int:
    """Run one command and give its exit status."""
    log, handler = logging.getLogger("ppsuite"), logging.StreamHandler()
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.INFO)
    try:
        return build_app()(list(arguments), exit_on_error=False, print_error=False) or 0
    except (UserError, CycloptsError) as error:
        return _fail(error, 2)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        sys.stderr.close()
        return 0
    except (RunError, OSError) as error:
        return _fail(error, 1)
    except KeyboardInterrupt:
        return 130


def _fail(error: Exception, status: int) -> int:
    print(f"Error: {error}", file=sys.stderr)
    return status


def main() -> NoReturn:
    """The console script."""
    sys.exit(run(sys.argv[1:]))

"""Lets the scripts beside it run with any `python`, once ./compile.sh has made .venv."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path


def use_environment() -> None:
    """If this Python has no ppsuite, start the script again with the checkout's."""
    if find_spec("ppsuite") is not None:
        return
    environment = Path(__file__).resolve().parent.parent / ".venv"
    python = environment / "bin" / "python"
    if not python.exists() or Path(sys.prefix) == environment:
        print("Error: ppsuite is not installed. Run ./compile.sh first.", file=sys.stderr)
        sys.exit(2)
    os.execv(python, [str(python), *sys.argv])


def run(*command: str) -> None:
    """Run a ppsuite command with the script's own arguments, and exit with its status."""
    use_environment()
    from ppsuite import cli

    sys.exit(cli.run([*command, *sys.argv[1:]]))

"""The program of each rank that `--nprocs` starts."""

import logging
import sys
from pathlib import Path
from typing import Any

from ppsuite.api.recipes import recipe_from
from ppsuite.api.training import train_here
from ppsuite.training.launch import serve


def _train(plan: dict[str, Any]) -> str:
    log = logging.getLogger("ppsuite")
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(plan["log_level"])
    folder = plan["folder"] and Path(plan["folder"])
    return str(train_here(recipe_from(plan["recipe"]), folder, plan["resume"], plan["began"]))


if __name__ == "__main__":
    sys.exit(serve(_train))

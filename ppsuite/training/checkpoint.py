"""The checkpoint: one file with all that a run needs to go on."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from ppsuite.errors import UserError
from ppsuite.weights import Arrays, read_arrays, write_arrays

FORMAT_VERSION = 1


class Position(BaseModel):
    """How far a run has come. Data order and random state follow from the seed and the step."""

    format_version: int = FORMAT_VERSION
    step: int = 0
    progress: float = 0.0
    seconds: float = 0.0
    processor_seconds: float = 0.0  #: over all ranks
    validations: int = 0
    best: float | None = None
    best_step: int = 0
    history: list[dict[str, Any]] = []
    names: list[str] = []  #: the classes or characters that the weights stand for


def write_checkpoint(path: Path, position: Position, arrays: Arrays) -> None:
    write_arrays(path, arrays, {"position": position.model_dump_json()})


def read_checkpoint(path: Path) -> tuple[Position, Arrays]:
    arrays, notes = read_arrays(path)
    try:
        position = Position.model_validate_json(notes["position"])
    except (KeyError, ValidationError) as error:
        raise UserError(f"{path} is not a ppsuite checkpoint.") from error
    if position.format_version > FORMAT_VERSION:
        raise UserError(f"{path} has format version {position.format_version}, from a newer ppsuite. Upgrade it.")
    return position, arrays

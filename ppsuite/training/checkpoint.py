"""The checkpoint: one file with all that a run needs to go on."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel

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
    advice = f"Copy it again, or start a new run from this one's best weights with --init {path.parent}."
    arrays, notes = read_arrays(path, advice)
    try:
        fields = json.loads(notes["position"])
        if fields["format_version"] > FORMAT_VERSION:  # first, as its other fields may differ
            raise UserError(f"{path} has format version {fields['format_version']}, from a newer ppsuite. Upgrade it.")
        return Position.model_validate(fields), arrays
    except (KeyError, ValueError, TypeError) as error:
        raise UserError(f"{path} is damaged or is not a ppsuite checkpoint. {advice}") from error

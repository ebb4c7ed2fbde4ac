"""The run folder."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from ppsuite.errors import RunError, UserError
from ppsuite.files import PARTIAL, locked, write_text, writing
from ppsuite.runtime.folder import RUN_MODEL

RUNS = Path("runs")
_LOCK = ".lock"


@dataclass(frozen=True)
class Run:
    """A training run's files. Wherever a model is wanted, a run stands for its best one."""

    path: Path

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        return str(self.path)

    @property
    def model(self) -> Path:
        return self.path / RUN_MODEL

    @property
    def recipe_file(self) -> Path:
        return self.path / "recipe.json"

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint.safetensors"

    @property
    def pictures(self) -> Path:
        return self.path / "pictures"

    @property
    def summary(self) -> dict[str, Any]:
        """Whether the run finished, its steps and times, and its validation scores."""
        return json.loads((self.path / "summary.json").read_bytes())

    def write_summary(self, summary: dict[str, Any]) -> None:
        write_text(self.path / "summary.json", json.dumps(summary, indent=2) + "\n")

    def recipe_fields(self) -> dict[str, Any]:
        """The resolved recipe, as it was saved."""
        try:
            return {**json.loads(self.recipe_file.read_bytes())}
        except (OSError, ValueError, TypeError) as error:
            raise UserError(f"{self.path} is not a run folder: cannot read its {self.recipe_file.name}.") from error

    def require_unused(self) -> None:
        own = (file for file in self.path.glob("*") if file.name != _LOCK and not file.name.startswith(PARTIAL))
        if self.path.is_file() or any(own):
            advice = f"Continue it with --resume {self.path}, or name" if self.recipe_file.exists() else "Name"
            raise UserError(f"{self.path} is not empty. {advice} another folder with --out.")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs out of the folder, and clear away what a killed one left half written."""
        with locked(self.path / _LOCK, f"Another run is using {self.path}. Wait for it, or name another folder."):
            for folder in (self.path, self.model, self.pictures):
                for leftover in filter(Path.is_file, folder.glob(f"{PARTIAL}*")):
                    leftover.unlink()
            yield

    @contextmanager
    def advising(self) -> Iterator[None]:
        """A failure in the block also says what is kept, and how to go on."""
        try:
            yield
        except (UserError, RunError) as error:
            kept = "The last checkpoint is kept" if self.checkpoint.exists() else "No checkpoint was saved yet"
            advice = f"{kept}. Once that is put right, continue with: ppsuite train --resume {self.path}"
            error.args = (f"{str(error).rstrip('.')}. {advice}",)
            raise


def new_run(name: str) -> Run:
    """Claim runs/NAME, else runs/NAME-2, and so on."""
    with writing(RUNS, "Give the run a folder with --out."):
        RUNS.mkdir(exist_ok=True)
    for number in count(1):
        path = RUNS / (name if number == 1 else f"{name}-{number}")
        try:
            path.mkdir(parents=True)
        except FileExistsError:
            continue
        break
    return Run(path)


def latest_run(name: str) -> Run:
    """The most recently trained run of a recipe, under runs/."""
    runs = [Run(file.parent) for file in RUNS.glob("*/recipe.json")]
    runs = [run for run in runs if run.model.is_dir() and run.recipe_fields().get("name") == name]
    if not runs:
        raise UserError(f"{RUNS}/ holds no trained run of {name}. Train it first, or name a model folder.")
    return max(runs, key=lambda run: run.model.stat().st_mtime)

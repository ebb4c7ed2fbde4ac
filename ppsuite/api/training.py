"""`ppsuite.train`."""

import logging
import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ppsuite import tasks
from ppsuite.api.recipes import load_recipe, override, recipe_from
from ppsuite.errors import UserError
from ppsuite.runtime.folder import open_model
from ppsuite.training.data import require_data
from ppsuite.training.launch import launch, under_launcher
from ppsuite.training.run import Run
from ppsuite.training.settings import Recipe

log = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]


def train(
    recipe: str | Path | Recipe | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    data: PathLike | None = None,
    val: PathLike | None = None,
    init: PathLike | None = None,
    out: PathLike | None = None,
    resume: PathLike | None = None,
    nprocs: int | None = None,
    minutes: float | None = None,
) -> Run:
    """Train a recipe, or resume a run, and export its best weights.

    >>> run = train("pan_lite", {"train.batch_size": 8}, data="total_text", minutes=30)
    >>> run.summary["validation"]
    """
    began = time.monotonic()
    paths = {"data.path": data, "data.val": val, "init": init}
    changes = {**(overrides or {}), **{key: _absolute(path) for key, path in paths.items() if path is not None}}
    changes |= {f"train.{key}": value for key, value in (("minutes", minutes), ("nprocs", nprocs)) if value is not None}
    if resume is not None and out is not None and Path(out).resolve() != Path(resume).resolve():
        raise UserError("A run resumes in its own folder, so drop --out. To branch from it, use --init.")
    folder = None if (named := resume or out) is None else Path(named).expanduser()

    def resolve() -> Recipe:
        return _resumed(recipe, changes, Run(folder)) if resume and folder else _fresh(recipe, changes, folder)

    if under_launcher():  # rank 0 alone may see the run folder
        from ppsuite.training.ranks import Ranks

        resolved = Ranks(changes.get("train.device", "auto")).from_first(resolve)
        return train_here(resolved, folder, bool(resume), began)
    resolved = resolve()
    count = resolved.train.nprocs or _listed_gpus(resolved)
    if count == 1:
        return train_here(resolved, folder, bool(resume), began)
    plan = {
        "recipe": resolved.model_dump(mode="json"),
        "folder": folder and str(folder),
        "resume": bool(resume),
        "began": began,
        "log_level": log.getEffectiveLevel(),
    }
    return Run(Path(launch("ppsuite.api.rank", plan, count)))


def train_here(recipe: Recipe, folder: Path | None, resume: bool, began: float) -> Run:
    """Train in this process."""
    from ppsuite.training.session import TaskParts, train_rank

    job = tasks.module(recipe.task, "step").Job
    parts = TaskParts(tasks.TASKS[recipe.task], job, tasks.make_decoder, tasks.load_network)
    return train_rank(recipe, parts, folder, resume, began)


def _absolute(path: PathLike) -> str:
    """So that a run resumes from any working folder. Names that are not paths stay as they are."""
    return str(Path(path).expanduser().absolute()) if Path(path).expanduser().exists() else os.fspath(path)


def _fresh(recipe: str | Path | Recipe | None, changes: Mapping[str, Any], folder: Path | None) -> Recipe:
    if recipe is None:
        raise UserError("Name a recipe (`ppsuite recipes` lists them), or a run to continue with --resume.")
    resolved = override(load_recipe(recipe), changes)
    resolved = override(resolved, {"data.path": _absolute(require_data(resolved.data))})
    if folder is not None:
        Run(folder).require_unused()
    if resolved.init is not None:
        open_model(resolved.init).require_weights()
    if resolved.init is not None and (start := open_model(resolved.init).spec).task == resolved.task:
        theirs = recipe_from({**resolved.model_dump(), "network": start.network})
        if theirs != resolved:
            log.info("Using the network of %s in place of the recipe's", resolved.init)
            resolved = override(theirs, {key: value for key, value in changes.items() if key.startswith("network.")})
    return resolved


def _resumed(recipe: str | Path | Recipe | None, changes: Mapping[str, Any], run: Run) -> Recipe:
    saved = recipe_from(run.recipe_fields())
    if recipe is not None and (name := load_recipe(recipe).name) != saved.name:
        raise UserError(f"{run} is a run of {saved.name}, not {name}. To start from its weights, use --init.")
    resolved = override(saved, changes)
    if resolved.optimizer.name != saved.optimizer.name:
        raise UserError(f"{run} was begun with the {saved.optimizer.name} optimiser. To change it, use --init.")
    require_data(resolved.data)
    return resolved


def _listed_gpus(recipe: Recipe) -> int:
    """One rank for each GPU that CUDA_VISIBLE_DEVICES lists; else one."""
    if "," not in os.environ.get("CUDA_VISIBLE_DEVICES", "") or recipe.train.device == "cpu":
        return 1
    from ppsuite.framework import gpu_count

    if not gpu_count():
        log.warning("CUDA_VISIBLE_DEVICES is set, but Paddle sees no GPU: training on the CPU. See `ppsuite doctor`.")
    return max(gpu_count(), 1)

"""One rank's run, from reading the data to the exported model."""

import logging
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2

from ppsuite import __version__
from ppsuite.errors import RunError, UserError
from ppsuite.files import write_text
from ppsuite.framework import paddle
from ppsuite.nn import ops
from ppsuite.nn.network import Network, set_weights, weights_of
from ppsuite.records import Dataset, Kind
from ppsuite.runtime.decoder import Decoder
from ppsuite.runtime.engines import core_count
from ppsuite.runtime.folder import ModelFolder, open_model, read_spec
from ppsuite.runtime.spec import ModelSpec
from ppsuite.training.checkpoint import Position, read_checkpoint
from ppsuite.training.data import read_parts
from ppsuite.training.export import write_graphs
from ppsuite.training.job import Job
from ppsuite.training.loop import Loop
from ppsuite.training.ranks import Ranks
from ppsuite.training.report import in_words
from ppsuite.training.run import Run, new_run
from ppsuite.training.settings import Recipe
from ppsuite.training.transfer import transfer
from ppsuite.training.update import Updater
from ppsuite.training.validation import Validator

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TaskParts:
    """All that the trainer knows of a task."""

    kind: Kind
    make_job: Callable[[Any, Dataset, ModelSpec | None], Job]
    make_decoder: Callable[[ModelSpec], Decoder]
    load_network: Callable[[ModelFolder], Network]


def train_rank(recipe: Recipe, task: TaskParts, out: Path | None, resume: bool, began: float) -> Run:
    """Train as one of the ranks that a launcher started, or as the only one."""
    ranks = Ranks(recipe.train.device)
    if not ranks.is_first:
        logging.getLogger("ppsuite").setLevel(logging.ERROR)
    threads = recipe.train.threads or max(core_count() // ranks.on_this_machine, 1)
    ops.set_threads(threads)
    cv2.setNumThreads(1)

    train, val = read_parts(recipe.data, task.kind)
    start = ranks.from_first(lambda: _starting_spec(recipe, out if resume else None))
    paddle.seed(recipe.train.seed)
    job = task.make_job(recipe, train, start)
    if not all(len(stream) for stream in job.streams.values()):
        raise UserError(f"{recipe.data.path} has nothing that this recipe can train on.")
    job.network.train()
    validator = Validator(job.network, job.spec, task.make_decoder, task.kind, val)

    with ExitStack() as stack:
        run, position, arrays = ranks.from_first(lambda: _open_run(stack, recipe, task, job, start, out, resume))
        if position.step == 0:
            set_weights(job.network, arrays, run)
        updater = Updater(job, recipe, ranks)
        if position.step:
            updater.restore(arrays, run.checkpoint)
        del arrays
        size = sum(parameter.size for parameter in updater.learners["network"].parameters)
        place = f"{ranks.count} GPU(s)" if ranks.on_gpu else f"{ranks.count} rank(s) of {threads} thread(s)"
        log.info("Training %s (%.2f M parameters) on %s, in %s", recipe.name, size / 1e6, place, run)

        loop = Loop(recipe, updater, validator, run, position, began)
        with run.advising():
            finished = loop.fit()
            if ranks.is_first:
                _conclude(loop, finished)
    return run


def _starting_spec(recipe: Recipe, resumed: Path | None) -> ModelSpec | None:
    """The description of the `--init` model. A run keeps a copy, so that it resumes without that model."""
    if resumed is not None and (resumed / "init.json").is_file():
        return read_spec(resumed / "init.json")
    if recipe.init is None or (resumed is not None and Run(resumed).checkpoint.exists()):
        return None
    spec = open_model(recipe.init).spec
    return spec if spec.task == recipe.task else None


def _open_run(
    stack: ExitStack, recipe: Recipe, task: TaskParts, job: Job, start: ModelSpec | None, out: Path | None, resume: bool
) -> tuple[Run, Position, dict[str, Any]]:
    """Rank 0 takes the run folder, and gives the checkpoint or else the first weights."""
    names = [*job.spec.classes, *job.spec.semantic_classes]
    resuming = resume and out is not None and Run(out).checkpoint.exists()
    if not resuming and recipe.init is not None:
        transfer(task.load_network(open_model(recipe.init)), job.network, recipe.init)
    elif not resuming and recipe.pretrained is not None:
        job.network.backbone.load_pretrained(recipe.pretrained)

    run = new_run(recipe.name) if out is None else Run(out)
    stack.enter_context(run.locked())
    if not resume:
        run.require_unused()
    position, arrays = read_checkpoint(run.checkpoint) if resuming else (Position(names=names), weights_of(job.network))
    if position.names != names:
        raise UserError(f"The classes of {recipe.data.path} have changed since {run} began. Use --init {run} instead.")
    write_text(run.recipe_file, recipe.model_dump_json(indent=2) + "\n")
    if start is not None:
        write_text(run.path / "init.json", start.model_dump_json(indent=2) + "\n")
    if resuming:
        log.info("Resuming at step %d", position.step)
    return run, position, arrays


def _conclude(loop: Loop, finished: bool) -> None:
    """Write the summary; for a finished run, also calibrate and export its best weights."""
    run, job, position = loop.run, loop.job, loop.position
    summary = {
        "run": str(run),
        "model": str(run.model),
        "finished": finished,
        "steps": position.step,
        "examples": position.step * loop.examples_a_step,
        "best_step": position.best_step,
        "seconds": round(position.seconds, 1),
        "processor_seconds": round(position.processor_seconds, 1),
    }
    run.write_summary({**summary, "history": position.history})
    if not finished:
        log.info("Saved at step %d. Continue with: ppsuite train --resume %s", position.step, run)
        return

    weights, spec, scores = ModelFolder(run.model, job.spec).read_weights(), job.spec, dict[str, Any]()
    set_weights(job.network, weights, run.model)
    job.network.eval()
    if loop.validator.truth.samples:
        spec, scores = loop.validator.calibrate(job.calibration, run.pictures)
        spec = loop.validator.spec = job.settle(spec, scores)
        loop.validator.write_picture(run.pictures / "validation.jpg")
        log.info("Kept step %d. Validation: %s", position.best_step, in_words(scores))
    run.write_summary({**summary, "validation": scores, "history": position.history})
    provenance = {"ppsuite": __version__, "recipe": loop.recipe.name, "step": position.best_step, "validation": scores}
    folder = ModelFolder(run.model, spec.changed(provenance=provenance))
    folder.write(weights)
    try:
        write_graphs(job.network, folder)
    except RunError as error:
        raise RunError(f"The trained weights are safe in {run.model}, but the export failed. {error}") from error
    log.info("The model is in %s", run.model)

"""The one training loop."""

import logging
import math
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing
from itertools import islice

from ppsuite.drawing import contact_sheet
from ppsuite.errors import RunError, UserError
from ppsuite.images import write_image
from ppsuite.nn.network import weights_of
from ppsuite.runtime.engines import core_count
from ppsuite.runtime.folder import ModelFolder
from ppsuite.training.batches import Batch, Sampler, prefetch
from ppsuite.training.checkpoint import Position, write_checkpoint
from ppsuite.training.optimizers import rate_at
from ppsuite.training.report import Report, in_words, reporting
from ppsuite.training.run import Run
from ppsuite.training.settings import Recipe
from ppsuite.training.stopping import is_orphan, on_stop_signals
from ppsuite.training.update import NotFinite, Updater
from ppsuite.training.validation import Validator

log = logging.getLogger(__name__)

_MOST_WORKERS = 8


class Loop:
    """Takes a run from its `position` to its end, or to a request to stop. `began` is when this sitting did."""

    def __init__(
        self, recipe: Recipe, updater: Updater, validator: Validator, run: Run, position: Position, began: float
    ) -> None:
        self.recipe, self.updater, self.validator, self.run, self.position = recipe, updater, validator, run, position
        self.train, self.job, self.ranks = recipe.train, updater.job, updater.ranks
        self.origin = began - position.seconds
        self.saved_at = time.monotonic()
        self.processor_mark = 0.0 if self.ranks.count > 1 else time.process_time()
        batch_size = math.ceil(self.train.batch_size / self.ranks.count)
        self.sampler = Sampler(self.job.streams, batch_size, self.train.seed, self.ranks.rank, self.ranks.count)
        self.examples_a_step = batch_size * self.ranks.count * self.train.accumulate
        epoch = len(next(iter(self.job.streams.values())))
        self.steps = self.train.steps or math.ceil(self.train.epochs * epoch / self.examples_a_step)
        if not self.train.minutes and position.step / self.steps < position.progress:  # resumed with a longer schedule
            position.progress = position.step / self.steps
            position.validations = int(position.progress * self.train.validations)

    def fit(self) -> bool:
        """Train. True if the schedule came to its end."""
        position, stop, report = self.position, threading.Event(), None
        with ExitStack() as stack:
            stack.enter_context(on_stop_signals(stop.set))
            first_turn = position.step * self.train.accumulate
            loader = stack.enter_context(
                closing(prefetch(self.sampler, first_turn, self._progress_at, self._workers()))
            )
            if self.ranks.is_first:
                report = stack.enter_context(reporting(self.run, position.progress))
            # A timed schedule spans the time that is left once everything is loaded.
            self.clock_start = time.monotonic() - self.origin, position.progress
            stopping = False
            while position.progress < 1 and not stopping:
                turns = self._next_turns(loader)
                if report and position.step == 0:
                    self._write_pictures(turns[0])
                losses, stopping = self._update(turns, stop.is_set() or is_orphan())
                if report:
                    self._account(report, losses, stopping)
        return position.progress >= 1

    def _next_turns(self, loader: Iterator[dict[str, Batch]]) -> list[dict[str, Batch]]:
        """A picture that has gone, or a loader that has died, costs none of the steps so far."""
        try:
            return list(islice(loader, self.train.accumulate))
        except (UserError, RunError):
            if self.ranks.is_first and self.position.step:
                self._save()
            raise

    def _update(self, turns: list[dict[str, Batch]], stop_wanted: bool) -> tuple[dict[str, float], bool]:
        position = self.position
        losses = self.updater.backward(turns, position.step)
        broken = [name for name, value in losses.items() if not math.isfinite(value)]
        before, self.processor_mark = self.processor_mark, time.process_time()
        signals = [
            self._clock() if self.ranks.is_first else 0.0,
            stop_wanted,
            len(broken),
            self.processor_mark - before,
        ]
        clock, stopping, any_broken, processor = self.updater.exchange([float(signal) for signal in signals])
        try:
            if any_broken:
                raise NotFinite(f"the {' and '.join(broken) or 'other ranks’'} loss is not finite")
            self.updater.apply(position.step, position.progress)
        except NotFinite as error:
            raise RunError(
                f"Training stopped at step {position.step + 1}: {error}. Lower optimizer.rate (it was "
                f"{rate_at(self.recipe.optimizer, position.progress):.2g} then), set train.clip_norm, or look for NaN "
                "in the pictures."
            ) from None
        position.step += 1
        position.progress = min(clock if self.train.minutes else position.step / self.steps, 1.0)
        position.seconds = time.monotonic() - self.origin
        position.processor_seconds += processor
        return losses, stopping > 0

    def _clock(self) -> float:
        seconds, progress = self.clock_start
        left = 60 * (self.train.minutes or 0) - seconds
        return progress + (1 - progress) * (time.monotonic() - self.origin - seconds) / left if left > 0 else 1.0

    def _progress_at(self, turn: int) -> float:
        return self.position.progress if self.train.minutes else min(turn // self.train.accumulate / self.steps, 1.0)

    def _workers(self) -> int:
        if self.train.workers is not None:
            return self.train.workers
        return min(core_count() // self.ranks.on_this_machine - 1, _MOST_WORKERS) if self.ranks.on_gpu else 0

    def _account(self, report: Report, losses: Mapping[str, float], stopping: bool) -> None:
        """Rank 0's work after an update: report, validate, save."""
        position = self.position
        report.step(position.step, position.progress, losses, rate_at(self.recipe.optimizer, position.progress))
        due = int(position.progress * self.train.validations + 1e-9)
        validating = due > position.validations
        if validating or stopping:
            position.validations = due
            self._keep_if_best(report, validating)
        if validating or stopping or time.monotonic() - self.saved_at >= self.train.checkpoint_seconds:
            self._save()

    def _save(self) -> None:
        self.position.seconds = time.monotonic() - self.origin
        write_checkpoint(self.run.checkpoint, self.position, self.updater.state())
        self.saved_at = time.monotonic()

    def _keep_if_best(self, report: Report, validating: bool) -> None:
        """Until a first score, and where there is nothing to score on, the latest weights count as the best."""
        position = self.position
        with self.updater.average.applied():
            better = position.best is None or self.train.keep == "last"
            if validating and self.validator.truth.samples:
                scores = self.validator.score()
                self.validator.write_picture(self.run.pictures / "validation.jpg")
                position.history.append({"step": position.step, "seconds": round(position.seconds), **scores})
                report.scalars("validation", scores, position.step)
                report.say(f"{position.progress:4.0%}  step {position.step}  validation: {in_words(scores)}")
                headline = self.validator.headline(scores)
                if better := better or headline >= (position.best or 0):
                    position.best = headline
            if better:
                position.best_step = position.step
                ModelFolder(self.run.model, self.job.spec).write(weights_of(self.job.network))

    def _write_pictures(self, batches: Mapping[str, Batch]) -> None:
        for stream, batch in batches.items():
            write_image(self.run.pictures / f"batch-{stream}.jpg", contact_sheet(self.job.pictures(stream, batch)[:32]))

"""What a person sees of a run: the progress bar, the log and the curves."""

import logging
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from ppsuite.files import writing
from ppsuite.training.run import Run

log = logging.getLogger(__name__)

_CURVE_STEPS = 10
_LINE_SECONDS = 30  # where there is no terminal to draw a bar in


def in_words(numbers: Mapping[str, Any]) -> str:
    """The plain numbers of a dictionary, on one line."""
    return "  ".join(f"{key} {value:.4f}" for key, value in numbers.items() if isinstance(value, float))


class Report:
    """Rank 0's account of the run."""

    def __init__(self, bar: Progress, curves: Any, progress: float) -> None:
        self.bar, self.curves = bar, curves
        self.task = bar.add_task("", total=1)
        bar.update(self.task, completed=progress)
        self.began, self.began_at, self.last_line = time.monotonic(), progress, time.monotonic()
        self.losses: dict[str, float] = {}

    def step(self, step: int, progress: float, losses: Mapping[str, float], rate: float) -> None:
        for name, value in losses.items():
            smooth = self.losses.get(name, value)
            self.losses[name] = smooth + (value - smooth) * max(0.05, 1 / step)
        if step % _CURVE_STEPS == 0:
            self.scalars("loss", self.losses, step)
            self.scalars("train", {"rate": rate}, step)
        now = time.monotonic()
        minutes, seconds = divmod(round((now - self.began) * (1 - progress) / max(progress - self.began_at, 1e-9)), 60)
        line = f"step {step}  {minutes // 60}:{minutes % 60:02}:{seconds:02} left  {in_words(self.losses)}"
        self.bar.update(self.task, completed=progress, description=line)
        if self.bar.disable and now - self.last_line > _LINE_SECONDS:
            self.last_line = now
            log.info("%3.0f%%  %s", 100 * progress, line)

    def scalars(self, group: str, values: Mapping[str, Any], step: int) -> None:
        for name, value in values.items():
            if isinstance(value, float):
                self.curves.add_scalar(f"{group}/{name}", value, step)

    def say(self, line: str) -> None:
        """Log a line above the bar."""
        self.bar.stop()
        log.info("%s", line)
        self.bar.start()


@contextmanager
def reporting(run: Run, progress: float) -> Iterator[Report]:
    """A report that starts with this share of the run done."""
    from visualdl import LogWriter

    columns = BarColumn(20), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
    with writing(run.path / "curves"):
        writer = LogWriter(str(run.path / "curves"))
    with bar, writer as curves:
        yield Report(bar, curves, progress)

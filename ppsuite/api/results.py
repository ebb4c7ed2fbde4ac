"""What `--out` writes: overlays, masks and result files."""

import logging
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from ppsuite import formats
from ppsuite.errors import UserError
from ppsuite.formats.writing import FileNames, writer
from ppsuite.images import write_image
from ppsuite.records import Dataset, Sample
from ppsuite.runtime.inputs import OVERLAY_SUFFIX, VIDEO_OVERLAY_SUFFIX
from ppsuite.runtime.model import Model
from ppsuite.runtime.prediction import Prediction
from ppsuite.video import is_video, video_writer

log = logging.getLogger(__name__)

_RESULT_SUFFIXES = (".json", ".jsonl", ".csv", ".txt", ".tsv", ".xml", ".zip")


class Results:
    """Takes predictions one at a time, and keeps none of their pixels.

    A folder gets an overlay for each picture or video, `results.jsonl`, and the format that `to` names. A file gets
    that format, or the one that its extension stands for, and nothing else.
    """

    def __init__(self, out: str | Path, to: str | None = None, pictures: bool = True) -> None:
        self.out = Path(out).expanduser()
        self.is_file = self.out.suffix.lower() in _RESULT_SUFFIXES and not self.out.is_dir()
        self.format = writer(self.out, to).name if to or self.is_file else None
        self.pictures = pictures and not self.is_file
        self.names = FileNames()
        self.samples: list[Sample] = []
        self.open_video = ExitStack()
        if not self.is_file and self.out.exists() and not self.out.is_dir():
            raise UserError(f"{self.out} is a file. Give --out a folder.")
        (self.out.parent if self.is_file else self.out).mkdir(parents=True, exist_ok=True)

    def add(self, prediction: Prediction) -> None:
        """Write this prediction's own files."""
        stem = Path(self.names.take(prediction)).stem
        if self.pictures and is_video(prediction.path):
            self._add_frame(prediction, stem)
        elif self.pictures:
            write_image(self.out / f"{stem}{OVERLAY_SUFFIX}", prediction.draw())
        self.samples.append(replace(prediction, image=None))

    def _add_frame(self, prediction: Prediction, stem: str) -> None:
        if prediction.page == 1 and prediction.path is not None:
            self.open_video.close()
            file = self.out / f"{''.join(stem.rsplit('_page1', 1))}{VIDEO_OVERLAY_SUFFIX}"
            self.write_frame = self.open_video.enter_context(video_writer(file, like=prediction.path))
        self.write_frame(np.asarray(prediction.draw()))

    def finish(self, model: Model, truth: Dataset | None = None) -> None:
        """Write the files that hold all predictions."""
        self.open_video.close()
        numbers = {} if truth is None else truth.class_numbers
        dataset = Dataset(self.samples, list(model.classes), list(model.semantic_classes), numbers)
        if not self.is_file:
            formats.write(dataset, self.out / "results.jsonl")
        if self.format is not None:
            for note in formats.write(dataset, self.out if self.is_file else self.out / self.format, self.format):
                log.info("%s", note)
        log.info("Results are in %s", self.out)

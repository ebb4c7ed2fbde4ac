"""What `--out` writes: overlays, masks and result files."""

import json
import logging
import os
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ppsuite import formats
from ppsuite.api.mask_store import store_masks
from ppsuite.errors import UserError
from ppsuite.files import ESCAPED, write_text, writing
from ppsuite.formats.jsonl import to_json
from ppsuite.formats.orientation import reoriented
from ppsuite.formats.writing import FileNames, writer
from ppsuite.images import write_image
from ppsuite.records import Dataset, Sample
from ppsuite.runtime.inputs import OVERLAY_SUFFIX, VIDEO_OVERLAY_SUFFIX
from ppsuite.runtime.model import Model
from ppsuite.runtime.prediction import Prediction
from ppsuite.video import is_video, video_writer

log = logging.getLogger(__name__)

TEXT_SUFFIX = ".ocr.txt"  # NAME.txt might be a label file
_MOST_JPEG_SIDE = 65_000
_RESULT_SUFFIXES = (".json", ".jsonl", ".csv", ".txt", ".tsv", ".xml", ".zip")


class Results:
    """Takes predictions one at a time, and keeps none of their pixels.

    A folder gets an overlay for each picture or video, masks, `results.jsonl`, and the format that `to` names. A file
    gets that format, or the one that its extension stands for, and nothing else but the masks that JSON lines name.
    JSON lines grow in a file whose name ends in ".unfinished", so that a job that breaks off keeps what it did.
    """

    def __init__(self, out: str | Path, to: str | None = None, pictures: bool = True) -> None:
        self.out = Path(out).expanduser()
        self.is_file = self.out.suffix.lower() in _RESULT_SUFFIXES and not self.out.is_dir()
        self.format = writer(self.out, to).name if to or self.is_file else None
        self.pictures = pictures and not self.is_file
        self.names, self.video_names = FileNames(), FileNames()
        self.samples: list[Sample] = []
        self.open_video = ExitStack()
        if not self.is_file and self.out.exists() and not self.out.is_dir():
            raise UserError(f"{self.out} is a file. Give --out a folder.")
        self.lines = self.out if self.is_file else self.out / "results.jsonl"
        self.unfinished = self.lines.with_name(f"{self.lines.name}.{os.urandom(3).hex()}.unfinished")
        with writing(self.out):  # a place that cannot be written is refused before any work
            self.lines.parent.mkdir(parents=True, exist_ok=True)
            self.unfinished.touch()
            self.unfinished.unlink()
        self.scratch = TemporaryDirectory(prefix="ppsuite-")

    def add(self, prediction: Prediction) -> None:
        """Write this prediction's own files. It gains the names of its masks."""
        stem = Path(self.names.take(prediction)).stem
        if self.pictures and is_video(prediction.path):
            self._add_frame(prediction)
        elif self.pictures:
            overlay = prediction.draw()
            overlay.thumbnail((_MOST_JPEG_SIDE, _MOST_JPEG_SIDE))
            write_image(self.out / f"{stem}{OVERLAY_SUFFIX}", overlay)
        if self.pictures and prediction.lines is not None and not is_video(prediction.path):
            write_text(self.out / f"{stem}{TEXT_SUFFIX}", f"{prediction.text}\n")
        kept = replace(prediction, image=None)
        if prediction.semantic is not None:
            folder = self.out.with_name(f"{self.out.stem}_masks") if self.is_file else self.out
            passing = self.is_file and self.format != "jsonl"
            kept = store_masks(kept, Path(self.scratch.name) if passing else folder, stem)
            prediction.extras = prediction.extras if passing else kept.extras
            if kept.instances is not None and kept.instances.masks is not None:
                kept.load_semantic = None  # the objects say all that it does
        if not self.is_file or self.format == "jsonl":
            self._append(json.dumps(to_json(reoriented(kept, as_stored=False)), ensure_ascii=False) + "\n")
        if self.format not in (None, "jsonl"):
            self.samples.append(kept)

    def _append(self, text: str) -> None:
        with writing(self.lines), self.unfinished.open("ab") as file:
            file.write(text.encode(errors=ESCAPED))

    def _add_frame(self, prediction: Prediction) -> None:
        if prediction.page == 1 and prediction.path is not None:
            self.open_video.close()
            file = self.out / f"{Path(self.video_names.take(Sample(prediction.name))).stem}{VIDEO_OVERLAY_SUFFIX}"
            self.write_frame = self.open_video.enter_context(video_writer(file, like=prediction.path))
        self.write_frame(np.asarray(prediction.draw()))

    def finish(self, model: Model, truth: Dataset | None = None) -> None:
        """Write the files that hold all predictions."""
        self.open_video.close()
        numbers = {} if truth is None else truth.class_numbers
        dataset = Dataset(self.samples, list(model.classes), list(model.semantic_classes), numbers)
        dataset.extras["pixel_size"] = model.pixel_size
        if not self.is_file or self.format == "jsonl":
            self._append("")
            self.unfinished.replace(self.lines)
        if self.format not in (None, "jsonl"):
            for note in formats.write(dataset, self.out if self.is_file else self.out / self.format, self.format):
                log.info("%s", note)
        self.scratch.cleanup()
        log.info("Results are in %s", self.out)

"""The parts of a data set that training may read. A part named test is never among them."""

import hashlib
import logging
from pathlib import Path

from ppsuite import formats
from ppsuite.curation.check import also_in, require_trainable
from ppsuite.errors import UserError
from ppsuite.formats.matching import some
from ppsuite.formats.provenance import is_model_labelled
from ppsuite.records import Dataset, Kind
from ppsuite.training.settings import Data, Source

log = logging.getLogger(__name__)

_HELD_OUT = "held out of train"


def require_data(data: Data) -> Path:
    """The data's path; if it is missing, say what is wanted and where."""
    if data.path is None:
        raise UserError(f"Give the labelled pictures with --data PATH. {data.hint}".strip())
    path = Path(data.path).expanduser()
    if not path.exists():
        raise UserError(f"There is no data at {path}. Put it there, or give --data PATH. {data.hint}".strip())
    return path


def read_parts(data: Data, kind: Kind) -> tuple[Dataset, Dataset]:
    """The training part, and the part (perhaps empty) that checkpoints and thresholds are chosen on."""
    source = formats.discover(require_data(data), kind, data.format)
    train = _read(source, ("train", "trainval", ""), f"{data.path}", "train on")
    if data.val is not None:
        val = _read(formats.discover(Path(data.val).expanduser(), kind), ("val", "", "train"), data.val, "validate on")
        chosen = data.val
    elif data.use_val_part and "val" in source.parts and train.part == "train":
        val, chosen = _read(source, ("val",), f"{data.path}", "validate on"), "the val part"
    else:
        (train, val), chosen = hold_out(train, data.val_fraction, data.max_val), _HELD_OUT
    train, val = _apart(train, val, chosen == _HELD_OUT)
    log.info("%s data: %d to train on, %d to validate on (%s)", source.format, len(train), len(val), chosen)
    return train, val


def read_source(source: Source, kind: Kind) -> Dataset:
    """The train part of further data."""
    return read_parts(Data(path=source.path, format=source.format, use_val_part=False, val_fraction=0), kind)[0]


def hold_out(dataset: Dataset, fraction: float, most: int) -> tuple[Dataset, Dataset]:
    """Split off a slice that depends on the pictures' names alone. Model-labelled pictures stay in training."""
    candidates = [sample for sample in dataset.samples if not is_model_labelled(sample)]
    candidates.sort(key=lambda sample: hashlib.sha256(Path(sample.name).name.encode(errors="replace")).digest())
    held = set(candidates[: min(round(fraction * len(candidates)), most, len(dataset) - 1)])
    return (
        dataset.subset(sample for sample in dataset.samples if sample not in held),
        dataset.subset(sample for sample in dataset.samples if sample in held),
    )


def _apart(train: Dataset, val: Dataset, held_out: bool) -> tuple[Dataset, Dataset]:
    """No validation picture is trained on, unless all are: that is a trial of whether the model can learn at all."""
    if not (copies := also_in(train, val)):
        return train, val
    told = f"{len(copies)} of {len(val)} validation pictures are in train too (duplicate-across-parts): {some(copies)}."
    if len(copies) == len(val):
        log.warning("Warning: %s The scores will show only what the model has memorised.", told)
        return train, val
    log.warning("Warning: %s They are left out of validation.", told)
    seen = set(copies)
    return train.subset(train.samples + copies * held_out), val.subset(s for s in val.samples if s not in seen)


def _read(source: formats.Source, wanted: tuple[str, ...], path: str, purpose: str) -> Dataset:
    part = next((name for name in wanted if name in source.parts), None)
    if part is None:
        raise UserError(f"{path} has no part to {purpose}, only: {', '.join(source.parts)}.")
    dataset = source.read(part)
    if not dataset.samples:
        raise UserError(f"{path} has no labelled pictures to {purpose}.")
    return require_trainable(dataset)

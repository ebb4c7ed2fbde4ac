"""Remembering which pictures a model labelled. Formats with no place for that get a list of names beside them."""

import os
from pathlib import Path

from ppsuite.files import write_text
from ppsuite.formats.listing import fold, without_image_suffix
from ppsuite.formats.reading import File
from ppsuite.records import Dataset, Sample

MODEL_LABELLED = "model_labelled"  #: the key in `Sample.extras`
HOLDING_FORMATS = ("coco", "labelme")
_SUFFIX = ".model-labelled"


def is_model_labelled(sample: Sample) -> bool:
    return bool(sample.extras.get(MODEL_LABELLED))


def write_marks(path: Path, names: list[str]) -> None:
    """List these pictures in the folder `path`, or beside the file. With none, an older list goes."""
    if names:
        write_text(_list_of(path), "".join(f"{name}\n" for name in dict.fromkeys(names)))
    else:
        _list_of(path).unlink(missing_ok=True)


def read_marks(dataset: Dataset, labels: Path, path: Path) -> None:
    """Mark the listed pictures. The user's `path` may lie inside the set's folder, as its YAML does."""
    places = map(_list_of, (labels, path / dataset.part, path, path.absolute().parent))
    if dataset.part in ("val", "test") or not (found := next(filter(os.path.isfile, places), None)):
        return
    names = {without_image_suffix(fold(row)) for _, row in File(found.name, str(found)).lines()}
    for sample in dataset.samples:
        if (key := without_image_suffix(fold(sample.name))) in names or key.rpartition("/")[2] in names:
            sample.extras[MODEL_LABELLED] = True


def _list_of(path: Path) -> Path:
    return path / f"pictures{_SUFFIX}" if path.is_dir() else path.with_name(path.name + _SUFFIX)

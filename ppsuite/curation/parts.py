"""Choosing and pooling the parts of a data set."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from ppsuite import formats
from ppsuite.errors import UserError
from ppsuite.records import Dataset

log = logging.getLogger(__name__)


def part_names(source: formats.Source, split: str | None) -> tuple[str, ...]:
    """The parts that `split` names, such as "train,val", or all."""
    return tuple(dict.fromkeys(name.strip().lower() for name in split.split(","))) if split else source.parts


def sound_parts(source: formats.Source, split: str | None = None) -> dict[str, Dataset]:
    """Raises if one has an error."""
    return {name: formats.require_sound(source.read(name)) for name in part_names(source, split)}


def read_training_parts(source: formats.Source, split: str | None = None) -> Dataset:
    """The named parts as one; by default the part that training takes."""
    if split is None and source.parts != ("",):
        if not (split := next((name for name in ("train", "trainval") if name in source.parts), None)):
            raise UserError(f"{source.path} has no train part, only: {', '.join(source.parts)}. Choose with --split.")
        log.info("Taking the %s part. --split chooses among: %s.", split, ", ".join(source.parts))
    dataset = pooled(parts := list(sound_parts(source, split).values()))
    if len(parts) > 1:
        _free_ids(dataset)
    return dataset


def _free_ids(dataset: Dataset) -> None:
    """Each part numbered its objects for itself. Those whose id is taken lose it, and writers give them new ones."""
    taken = set()
    for found in (sample.instances for sample in dataset.samples):
        for extras in () if found is None or found.extras is None else found.extras:
            if (key := str(extras.get("id"))) in taken:
                extras.pop("id", None)
            taken.add(key)


def pooled(parts: Sequence[Dataset]) -> Dataset:
    """All samples, under the first part's numbering of classes."""
    return replace(
        parts[0],
        samples=[sample for part in parts for sample in part.samples],
        classes=list(dict.fromkeys(name for part in parts for name in part.classes)),
        semantic_classes=max((part.semantic_classes for part in parts), key=len),
    )

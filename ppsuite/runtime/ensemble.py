"""Several models of one task as one."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from ppsuite.errors import UserError
from ppsuite.records import Dataset, Sample
from ppsuite.runtime.model import Model
from ppsuite.runtime.predictor import Predictor
from ppsuite.runtime.sweep import Sweep


class Ensemble(Model):
    """The first member's thresholds and metrics count. `names` are for messages."""

    def __init__(self, members: Sequence[Predictor], names: Sequence[str]) -> None:
        self.members, self.first = members, members[0]
        for member, name in zip(members, names, strict=True):
            _require_fit(self.first, member, f"{names[0]} and {name}")
        self.kind, self.metrics, self.workers = self.first.kind, self.first.metrics, self.first.workers
        self.classes = tuple(dict.fromkeys(name for member in members for name in member.classes))
        self.semantic_classes, self.bands = self.first.semantic_classes, self.first.bands

    def label(self, image: NDArray[Any]) -> Sample:
        if all(_form(member) == _form(self.first) for member in self.members):
            networks = [(member.engine, member.decoder) for member in self.members]
            return Sweep(networks, self.first.upright(image), self.first.passes).label()
        return self.first.decoder.merge([member.label(image) for member in self.members])

    def adapt_truth(self, truth: Dataset) -> Dataset:
        return self.first.adapt_truth(truth)


def _form(member: Predictor) -> tuple[Any, ...]:
    return type(member.decoder), member.spec.outputs, member.decoder.dense


def _require_fit(first: Predictor, other: Predictor, both: str) -> None:
    if first.kind != other.kind:
        raise UserError(f"{both} cannot be an ensemble: they are {first.spec.task} and {other.spec.task} models.")
    if first.semantic_classes != other.semantic_classes:
        ours, theirs = (", ".join(member.semantic_classes) or "none" for member in (first, other))
        raise UserError(f"{both} cannot be an ensemble: their masks have different classes ({ours}; and {theirs}).")
    if first.semantic_classes and _form(first) != _form(other):
        ours, theirs = (", ".join(member.spec.outputs) for member in (first, other))
        raise UserError(f"{both} cannot be an ensemble: they have different outputs ({ours}; and {theirs}).")

"""What a task hands to the runtime."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

from numpy.typing import NDArray

from ppsuite.geometry.sizing import Frame
from ppsuite.records import Dataset, Sample
from ppsuite.runtime.spec import ModelSpec

#: The graph's outputs for one picture, by name, without the batch axis.
Outputs = Mapping[str, NDArray[Any]]


class Decoder(ABC):
    """Turns a network's outputs into labels. Its settings are `spec.decoder`, where `--threshold` sets "threshold"."""

    #: Settings that differ while scoring, such as the low threshold that average precision needs.
    scoring_settings: ClassVar[Mapping[str, Any]] = {}

    def __init__(self, spec: ModelSpec) -> None:
        self.spec = spec

    @property
    @abstractmethod
    def metrics(self) -> tuple[str, ...]:
        """The metrics that score this model unless the user names another."""

    @abstractmethod
    def decode(self, outputs: Outputs, frame: Frame) -> Sample:
        """A nameless sample with the instances, text or semantic map, in the original picture's pixels."""

    def adapt_truth(self, truth: Dataset) -> Dataset:
        """Labels in the form that this model is scored on, such as crops for a recogniser."""
        return truth

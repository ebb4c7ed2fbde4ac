"""What a task hands to the runtime."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

from numpy.typing import NDArray

from ppsuite.errors import UserError
from ppsuite.geometry.sizing import Frame
from ppsuite.records import Dataset, Sample
from ppsuite.runtime.spec import ModelSpec
from ppsuite.runtime.views import SCALED, View

#: The graph's outputs for one picture, by name, without the batch axis.
Outputs = Mapping[str, NDArray[Any]]


def require_count(found: int, listed: int, what: str) -> None:
    """Refuse a description that was edited, or that belongs to another graph."""
    if found != listed:
        raise UserError(
            f"The model has {found} {what}, and its description lists {listed}. Copy or export the model again."
        )


class Decoder(ABC):
    """Turns a network's outputs into labels. Its settings are `spec.decoder`, where `--threshold` sets "threshold"."""

    #: Settings that differ while scoring, such as the low threshold that average precision needs.
    scoring_settings: ClassVar[Mapping[str, Any]] = {}

    #: Outputs that are C x H x W probabilities over the padded input, at any stride. Tiles, views and models merge
    #: these before decoding. `decode` may then be given only the dense outputs, or only the others.
    dense: tuple[str, ...] = ()
    #: Dense outputs that mean nothing to another view or model, such as embeddings. The first one's are kept.
    unmixed: tuple[str, ...] = ()
    views: Sequence[View] = SCALED  #: of test-time augmentation; the first is the plain one
    largest_side: int = 2560  #: an input with more pixels than a square of this side is tiled unasked

    def __init__(self, spec: ModelSpec) -> None:
        self.spec = spec

    @property
    @abstractmethod
    def metrics(self) -> tuple[str, ...]:
        """The metrics that score this model unless the user names another."""

    @abstractmethod
    def decode(self, outputs: Outputs, frame: Frame) -> Sample:
        """A nameless sample with the instances, text or semantic map, in the original picture's pixels."""

    def upright(self, image: NDArray[Any], run: Callable[[NDArray[Any]], tuple[Outputs, Frame]]) -> NDArray[Any]:
        """The picture to label. A task whose results have no places may turn it, and try the turns with `run`."""
        return image

    def condense(self, maps: Outputs) -> Outputs:
        """Part of a tiled picture's dense outputs, in the smallest form that `decode` takes, pixel by pixel."""
        return maps

    def before_merge(self) -> "Decoder":
        """The decoder of the results that go into `merge`, which may keep more than a final result does."""
        return self

    def merge(self, found: Sequence[Sample]) -> Sample:
        """One result from those of several views or models, each decoded for the whole picture.

        The runtime has already joined each one's tiles. By default, they vote.
        """
        from ppsuite.runtime.voting import vote

        return vote(found)

    def adapt_truth(self, truth: Dataset) -> Dataset:
        """Labels in the form that this model is scored on, such as crops for a recogniser."""
        return truth

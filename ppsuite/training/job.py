"""What a task hands to the trainer."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from paddle import Tensor, nn

from ppsuite.nn.network import Network
from ppsuite.runtime.spec import ModelSpec
from ppsuite.training.batches import Batch, Stream
from ppsuite.training.settings import Optimizer


class Job(ABC):
    """A task's `step.Job(recipe, data, init)` sets the attributes below.

    `data` is the training `Dataset`. `init` is the `ModelSpec` that `--init` names, if it is of the same task.
    """

    spec: ModelSpec
    network: Network  #: averaged, validated and exported
    streams: Mapping[str, Stream]  #: one batch of each goes into every update; the first defines an epoch
    #: Other learners. They are updated, saved and distributed with the network, but not exported.
    helpers: Mapping[str, tuple[nn.Layer, Optimizer]] = {}
    #: Decoder settings to choose on validation data at the end, with the values to try.
    calibration: Mapping[str, Sequence[Any]] = {}

    @abstractmethod
    def losses(self, stream: str, batch: Batch, rng: np.random.Generator) -> dict[str, Tensor]:
        """Named scalar terms, whose sum is minimised. Cast outputs to float32: a GPU gives them in half precision."""

    @abstractmethod
    def pictures(self, stream: str, batch: Batch) -> list[NDArray[np.uint8]]:
        """RGB pictures of a batch with its targets, for a person to check."""

    def settle(self, spec: ModelSpec, scores: Mapping[str, Any]) -> ModelSpec:
        """The finished model, given its validation scores: for a setting that they tell but do not depend on."""
        return spec

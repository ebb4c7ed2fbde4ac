"""`model.json`: all that is needed, beside the weights, to rebuild and run a model."""

from typing import Any

from pydantic import Field

from ppsuite.geometry.sizing import SizePolicy
from ppsuite.runtime.scaling import Scaling
from ppsuite.settings import Settings

FORMAT_VERSION = 1


class ModelSpec(Settings):
    """The task checks `network` and `decoder` against its own settings."""

    format_version: int = FORMAT_VERSION
    task: str
    network: dict[str, Any]  #: the recipe's `network`
    size: SizePolicy
    scaling: Scaling
    outputs: tuple[str, ...]  #: names for the graph's outputs, in order
    decoder: dict[str, Any]
    classes: tuple[str, ...] = ()  #: of instances; or a recogniser's characters
    semantic_classes: tuple[str, ...] = ()
    onednn: bool = True  #: whether Paddle Inference may use oneDNN on a CPU
    provenance: dict[str, Any] = Field(default_factory=dict)

    def input_shape(self, width: int, height: int, count: int = 1) -> tuple[int, int, int, int]:
        """The shape of a batch that the graph takes, as near this size as it may be."""
        policy = self.size if self.size.side == "height" else self.size.changed(side="none")
        width, height = policy.frame(width, height).padded
        return count, self.scaling.channels, height, width

    def with_decoder(self, **changes: Any) -> "ModelSpec":
        """The same model with other decoder settings."""
        return self.model_copy(update={"decoder": {**self.decoder, **changes}})

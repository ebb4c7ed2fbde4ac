"""What every task's network offers to the trainer and to export."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from paddle import Tensor, nn

from ppsuite.errors import UserError


class Network(nn.Layer):
    """`forward` gives what the loss needs. Pretrained weights go into a sublayer named `backbone`."""

    def infer(self, x: Tensor) -> list[Tensor]:
        """The exported graph: outputs in the order of `spec.outputs`, with activations applied."""
        raise NotImplementedError

    def class_rows(self) -> Mapping[str, tuple[int, Sequence[str]]]:
        """For each weight with a row for each class or character: that axis, and the rows' names."""
        return {}


def weights_of(layer: nn.Layer) -> dict[str, NDArray[Any]]:
    """A copy of the parameters and statistics."""
    return {name: tensor.numpy() for name, tensor in layer.state_dict().items()}


def set_weights(layer: nn.Layer, weights: Mapping[str, NDArray[Any]], source: object) -> None:
    """Load every weight, or name the one in `source` that does not fit. Others in `weights` are passed over."""
    for name, tensor in layer.state_dict().items():
        if name not in weights:
            raise UserError(f"{source} does not fit this network: it lacks {name}.")
        if list(weights[name].shape) != list(tensor.shape):
            shapes = f"{name} is {list(weights[name].shape)}, not {list(tensor.shape)}"
            raise UserError(f"{source} does not fit this network: {shapes}.")
        tensor.set_value(np.ascontiguousarray(weights[name], np.float32))

"""What backbones have in common, and their pretrained weights."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from paddle import nn

from ppsuite.errors import UserError
from ppsuite.hub import download_file
from ppsuite.nn.network import set_weights
from ppsuite.weights import Arrays, read_arrays, read_pdparams


class Backbone(nn.Layer):
    """`forward` gives a list of feature maps with these `channels`. Weights are named as in timm."""

    channels: tuple[int, ...]

    def load_pretrained(self, source: str) -> None:
        """Load a Hugging Face repository, or a `.safetensors` or `.pdparams` file."""
        weights = {
            name.replace("running_mean", "_mean").replace("running_var", "_variance"): value
            for name, value in _read(source).items()
        }
        first, tensor = next(iter(self.state_dict().items()))
        if first in weights:
            weights[first] = adapt_inputs(weights[first], tensor.shape[1])
        set_weights(self, weights, source)


def adapt_inputs(weight: NDArray[Any], inputs: int) -> NDArray[Any]:
    """A first convolution for another number of channels, which answers a grey picture as the original does."""
    if weight.shape[1] == inputs:
        return weight
    repeated = weight[:, np.arange(inputs) % weight.shape[1]] * (weight.shape[1] / inputs)
    return repeated + (weight.sum(axis=1, keepdims=True) - repeated.sum(axis=1, keepdims=True)) / inputs


def _read(source: str) -> Arrays:
    path = Path(source).expanduser()
    if path.suffix not in (".safetensors", ".pdparams"):
        advice = "Set pretrained=FILE to a copy of its model.safetensors, or pretrained=null to start from scratch."
        path = path / "model.safetensors" if path.is_dir() else download_file(source, "model.safetensors", advice)
    if not path.is_file():
        raise UserError(f"The pretrained weights {path} do not exist.")
    return read_pdparams(path) if path.suffix == ".pdparams" else read_arrays(path)[0]

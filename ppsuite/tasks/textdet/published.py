"""The published Paddle-PANet checkpoint (ResNet-18, CTW1500) as one of our models."""

import re
from pathlib import Path

from ppsuite.errors import UserError
from ppsuite.runtime.spec import ModelSpec
from ppsuite.tasks.textdet.decode import describe
from ppsuite.tasks.textdet.settings import Decoding, Recipe
from ppsuite.weights import Arrays, read_pdparams

_JOINS = ("3_1", "2_1", "1_1", "2_2", "3_2", "4_2")  # in the order that they run
_HEAD = {"det_head.conv1": "neck.mix.conv", "det_head.bn1": "neck.mix.bn", "det_head.conv2": "head"}


def read_published(path: Path) -> tuple[ModelSpec, Arrays]:
    """The description and weights for a Paddle-PANet `.pdparams` file."""
    weights = {_our_name(name): value for name, value in read_pdparams(path).items()}
    if not {"neck.mix.conv.bias", "neck.mix.bn._mean"} <= weights.keys():
        raise UserError(f"{path} is not a Paddle-PANet checkpoint: it has no det_head.conv1 and det_head.bn1.")
    # A bias before batch normalisation is the same as a lower mean.
    weights["neck.mix.bn._mean"] = weights["neck.mix.bn._mean"] - weights.pop("neck.mix.conv.bias")
    # Its similarity vectors were never trained, so they must not refuse pixels.
    spec = describe(Recipe(decoder=Decoding(max_distance=None, metric="ctw1500")))
    return spec.changed(provenance={"imported": path.name}), weights


def _our_name(name: str) -> str:
    name = name.removeprefix("_layers.")
    if found := re.fullmatch(r"reduce_layer(\d)(\..+)", name):
        return f"neck.reduce.{int(found[1]) - 1}{found[2]}"
    if found := re.fullmatch(rf"fpem(\d)\.(dwconv|smooth_layer)({'|'.join(_JOINS)})(\..+)", name):
        part = "depthwise" if found[2] == "dwconv" else "pointwise"
        return f"neck.fpems.{int(found[1]) - 1}.joins.{_JOINS.index(found[3])}.{part}{found[4]}"
    layer, _, field = name.rpartition(".")
    return f"{_HEAD.get(layer, layer)}.{field}"

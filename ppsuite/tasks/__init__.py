"""The table of tasks. Each is a folder with `settings.Recipe`, `decode.Decoder`, `network.build` and `step.Job`.

The first two never load Paddle.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from pydantic import ValidationError

from ppsuite.errors import UserError, unknown
from ppsuite.records import Kind
from ppsuite.runtime.decoder import Decoder
from ppsuite.runtime.folder import ModelFolder
from ppsuite.runtime.spec import ModelSpec
from ppsuite.settings import explain
from ppsuite.weights import Arrays

if TYPE_CHECKING:
    from ppsuite.nn.network import Network

#: Each task's folder, and the labels that it learns from.
TASKS: dict[str, Kind] = {
    "textdet": "text",
    "segment": "masks",
    "detect": "boxes",
    "textrec": "words",
}


def module(task: str, name: str) -> ModuleType:
    """One of a task's modules."""
    if task not in TASKS:
        raise unknown("task", task, TASKS)
    return import_module(f"{__name__}.{task}.{name}")


def make_decoder(spec: ModelSpec) -> Decoder:
    """The decoder that a model describes."""
    try:
        return module(spec.task, "decode").Decoder(spec)
    except ValidationError as error:
        raise UserError(f"The model's decoder cannot take {explain(error)}.") from error


def build_network(spec: ModelSpec, weights: Arrays, source: object) -> "Network":
    """A dygraph network with weights from `source`, in evaluation mode. This loads Paddle."""
    from ppsuite.nn.network import set_weights

    try:
        network = module(spec.task, "network").build(spec)
    except ValidationError as error:
        raise UserError(f"The network of {source} cannot take {explain(error)}.") from error
    set_weights(network, weights, source)
    network.eval()
    return network


def load_network(folder: ModelFolder) -> "Network":
    """A model folder's dygraph network."""
    return build_network(folder.spec, folder.read_weights(), folder.path)

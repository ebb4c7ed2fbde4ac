"""From a float ONNX graph to an int8 one, by ONNX Runtime's static quantisation."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static
from onnxruntime.quantization.quant_utils import add_pre_process_metadata

from ppsuite.errors import UserError, unknown
from ppsuite.files import whole_file
from ppsuite.geometry.sizing import resize
from ppsuite.runtime.scaling import to_planes
from ppsuite.runtime.spec import ModelSpec

#: From the fastest to the most careful. In each, the last convolutions and all that follows them stay in float.
#: "full": a tensor's range is the mean of each picture's extremes, which clips rare peaks.
#: "wide": the first convolution stays in float too, and a range holds every value seen.
#: "dense": only dense convolutions after the first, as depthwise ones and gates suffer most.
PLANS = ("full", "wide", "dense")

_LARGEST_SIDE = 768  # of a calibration input: the calibrator may hold every layer's output at once
_PER_CHANNEL_OPSET = 13
_HAVE_INT8_KERNELS = frozenset(
    "Conv MatMul Add Mul Relu Clip Sigmoid Concat Split Resize MaxPool AveragePool GlobalAveragePool "  # noqa: SIM905
    "Reshape Transpose Squeeze Unsqueeze".split()
)


def quantise_graph(
    source: Path, target: Path, spec: ModelSpec, images: Iterable[NDArray[Any]], plan: str = PLANS[0]
) -> None:
    """Write the int8 form of a graph. The pictures are taken one at a time."""
    if plan not in PLANS:
        raise unknown("plan", plan, PLANS)
    with tempfile.TemporaryDirectory() as scratch, whole_file(target) as partial:
        folded = Path(scratch) / "folded.onnx"
        graph = _fold(source, folded).graph
        if not (nodes := _nodes_for(plan, graph)):
            raise UserError(f"{source} has no inner convolutions to quantise.")
        quantize_static(
            folded,
            partial,
            _Feed(graph.input[0].name, _inputs(spec, images)),
            per_channel=True,
            reduce_range=True,  # without VNNI, pairs of products are summed in 16 bits, which 8-bit weights overflow
            activation_type=QuantType.QUInt8,
            weight_type=QuantType.QInt8,
            nodes_to_quantize=[node.name for node in nodes],
            extra_options={"CalibMovingAverage": plan != "wide"},
        )


def _fold(source: Path, target: Path) -> onnx.ModelProto:
    """Save the graph with constants and batch normalisation folded in, and a name for every node."""
    model = onnx.load_model_from_string(source.read_bytes())
    if any(node.op_type == "QuantizeLinear" for node in model.graph.node):
        raise UserError(f"{source} is already in int8. Start from the float model.")
    if max(entry.version for entry in model.opset_import if entry.domain in ("", "ai.onnx")) < _PER_CHANNEL_OPSET:
        model = onnx.version_converter.convert_version(model, _PER_CHANNEL_OPSET)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC  # suits any processor
    options.optimized_model_filepath, options.log_severity_level = str(target), 3
    onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    model = onnx.load(target)
    for number, node in enumerate(model.graph.node):
        node.name = f"{node.op_type}_{number}"
    add_pre_process_metadata(model)
    onnx.save(model, target)
    return model


def _nodes_for(plan: str, graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    nodes = [node for node in _body(graph) if node.op_type in _HAVE_INT8_KERNELS]
    if plan == "full":
        return nodes
    nodes = nodes[next((place + 1 for place, node in enumerate(nodes) if node.op_type == "Conv"), len(nodes)) :]
    if plan == "wide":
        return nodes
    # A ReLU is folded into the range of the convolution before it, and is left alone after anything in float.
    return [node for node in nodes if node.op_type == "Relu" or (node.op_type == "Conv" and not _is_grouped(node))]


def _body(graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    """The nodes whose values reach a convolution: all but the heads, their activations and box decoding."""
    wanted: set[str] = set()
    body = []
    for node in reversed(graph.node):
        is_inner = not wanted.isdisjoint(node.output)
        if is_inner:
            body.append(node)
        if (is_inner or node.op_type in ("Conv", "ConvTranspose")) and node.op_type != "Shape":
            wanted.update(node.input)
    return body[::-1]


def _is_grouped(convolution: onnx.NodeProto) -> bool:
    return any(attribute.name == "group" and attribute.i > 1 for attribute in convolution.attribute)


def _inputs(spec: ModelSpec, images: Iterable[NDArray[Any]]) -> Iterator[NDArray[np.float32]]:
    """Each picture as the network gets it, or of a large one, a window at a random place."""
    rng, image = np.random.default_rng(0), None
    side = max(_LARGEST_SIDE // spec.size.multiple, 1) * spec.size.multiple
    for image in map(spec.scaling.conform, images):
        frame = spec.size.frame(image.shape[1], image.shape[0])
        width, height = (min(length, side) for length in frame.padded)
        left, top = (rng.integers(max(length - side, 0) + 1) for length in frame.resized)
        window = resize(image, frame.resized)[top : top + height, left : left + width]
        yield to_planes(window, spec.scaling.levels(image), (width, height))[None]
    if image is None:
        raise UserError("There are no pictures to calibrate on.")


class _Feed(CalibrationDataReader):
    def __init__(self, name: str, batches: Iterable[NDArray[np.float32]]) -> None:
        self.feeds = ({name: batch} for batch in batches)

    def get_next(self) -> dict[str, NDArray[np.float32]] | None:
        return next(self.feeds, None)

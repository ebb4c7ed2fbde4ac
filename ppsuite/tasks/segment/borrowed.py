"""PaddleSeg's networks, trained, scored and exported as ours are."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import Any

import paddle
from paddle import Tensor, nn

from ppsuite.errors import UserError, unknown
from ppsuite.nn.backbones.base import Backbone
from ppsuite.tasks.segment import settings
from ppsuite.tasks.segment.layout import Layout
from ppsuite.tasks.segment.network import Segmenter

_INSTALL = "pip install --no-deps paddleseg==2.8.0 && pip install scikit-learn"


class _Encoder(Backbone):
    """Gives a PaddleSeg backbone our way of loading pretrained weights."""

    def __init__(self, inner: nn.Layer) -> None:
        super().__init__()
        self.inner = inner

    def state_dict(self) -> Any:
        return self.inner.state_dict()


class BinMeans(nn.Layer):
    """Adaptive average pooling as two matrix products. ONNX has no such pooling for maps of any size."""

    def __init__(self, bins: int | Sequence[int]) -> None:
        super().__init__()
        self.rows, self.columns = (bins, bins) if isinstance(bins, int) else bins

    def forward(self, x: Tensor) -> Tensor:
        down, across = _bins(self.rows, paddle.shape(x)[2]), _bins(self.columns, paddle.shape(x)[3])
        return paddle.matmul(paddle.matmul(down, x), across, transpose_y=True)


def _bins(count: int, length: Tensor) -> Tensor:
    """count x length: the share of each place in each bin's mean."""
    places = paddle.arange(0, length, 1, "int64").astype("float32").unsqueeze(0) * count
    starts = paddle.arange(count, dtype="float32").unsqueeze(1) * length.astype("float32")
    inside = (places + count > starts).astype("float32") * (places < starts + length.astype("float32")).astype(
        "float32"
    )
    return inside / inside.sum(axis=1, keepdim=True)


class Borrowed(Segmenter):
    """The network's main output. Its auxiliary heads are not trained."""

    def __init__(self, layout: Layout, shape: settings.Network, inputs: int) -> None:
        super().__init__(layout)
        try:
            from paddleseg.cvlibs import manager
        except ImportError as error:  # without --no-deps, its OpenCV pin breaks NumPy 2
            raise UserError(f"This network needs PaddleSeg ({error}). Install it with: {_INSTALL}") from error
        # These options make PaddleSeg download and unpickle a file, which a model.json must never cause.
        if fetching := [key for key in shape.options if "pretrain" in key.lower()]:
            raise UserError(
                f"network.options cannot hold {fetching[0]}. Give the backbone's weights as pretrained=FILE."
            )
        arguments = {**shape.options, "num_classes": len(layout.names)}
        bands = {} if inputs == 3 else {"in_channels": inputs}
        if shape.backbone is not None:
            arguments["backbone"], bands = _made(manager.BACKBONES, "backbone", shape.backbone, bands), {}
        self.model = _made(manager.MODELS, "model", str(shape.model), arguments | bands)
        for parent in self.model.sublayers(include_self=True):
            for name, layer in list(parent.named_children()):
                if isinstance(layer, nn.AdaptiveAvgPool2D) and layer._output_size not in (1, (1, 1), [1, 1]):
                    parent.add_sublayer(name, BinMeans(layer._output_size))

    @property
    def backbone(self) -> Backbone:
        if not hasattr(self.model, "backbone"):
            raise UserError("This PaddleSeg network has no backbone for pretrained weights. Set pretrained=null.")
        return _Encoder(self.model.backbone)

    def logits(self, x: Tensor) -> Tensor:
        return self.model(x)[0]


def _made(registry: Any, what: str, name: str, arguments: dict[str, Any]) -> nn.Layer:
    known = registry.components_dict
    if name not in known:
        raise unknown(f"PaddleSeg {what}", name, known)
    try:
        with redirect_stdout(sys.stderr):  # it logs there
            return known[name](**arguments)
    except (TypeError, ValueError, AssertionError, IndexError) as error:
        raise UserError(
            f"PaddleSeg cannot make {name}: {error}. Check network.backbone and network.options."
        ) from error

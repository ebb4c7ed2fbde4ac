"""The two recognisers: one that labels each step for CTC, and one that spells with attention."""

from collections.abc import Mapping, Sequence

import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

from ppsuite.nn.blocks import Conv
from ppsuite.nn.network import Network
from ppsuite.runtime.spec import ModelSpec
from ppsuite.tasks.textrec import settings
from ppsuite.tasks.textrec.encoder import Encoder, as_sequence

_BLANK = "<blank>"  # class 0, which is also attention's start and end
_BLANK_LOGIT = 3.0  # most steps are blank


class Recogniser(Network):
    """`forward` gives the encoder's features, and `step_logits` CTC's N x T x classes of them."""

    def __init__(self, shape: settings.Network, spec: ModelSpec) -> None:
        super().__init__()
        self.names = (_BLANK, *spec.classes)
        self.encoder = Encoder(shape, spec.scaling.channels, spec.size.frame(1, 1).padded[1])
        self.classifier = Conv(shape.width, len(self.names))
        self.classifier.weight.set_value(0.2 * self.classifier.weight.detach())
        self.classifier.bias.set_value(paddle.to_tensor([_BLANK_LOGIT] + [0.0] * len(spec.classes)))

    def forward(self, x: Tensor) -> Tensor:
        return self.encoder(x)

    def step_logits(self, features: Tensor) -> Tensor:
        return as_sequence(self.classifier(features))

    def infer(self, x: Tensor) -> list[Tensor]:
        return [F.softmax(self.step_logits(self(x)))]

    def class_rows(self) -> Mapping[str, tuple[int, Sequence[str]]]:
        return {"classifier.weight": (0, self.names), "classifier.bias": (0, self.names)}


class Speller(nn.Layer):
    """ASTER's decoder: an LSTM that, for each character, looks at the features with additive attention."""

    def __init__(self, features: int, classes: int) -> None:
        super().__init__()
        self.hidden = hidden = max(features // 2, 32)
        self.embedding = nn.Embedding(classes, hidden, weight_attr=nn.initializer.Normal(std=0.5))
        self.key = nn.Linear(features, hidden)
        self.query = nn.Linear(hidden, hidden, bias_attr=False)
        self.energy = nn.Linear(hidden, 1, bias_attr=False)
        self.gates = nn.Linear(features + 2 * hidden, 4 * hidden)
        self.output = nn.Linear(features + hidden, classes)

    def forward(self, features: Tensor, steps: int, labels: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """N x steps x classes logits, and N x steps x T attention.

        Each step follows the true character before it or, without `labels`, its own choice.
        """
        sequence = as_sequence(features)
        keys = self.key(sequence)
        state = memory = paddle.zeros_like(keys[:, 0])
        previous, logits, looks = paddle.zeros_like(keys[:, 0, 0], "int64"), [], []
        for step in range(steps):
            energies = self.energy(paddle.tanh(keys + self.query(state).unsqueeze(1)))
            looks.append(F.softmax(energies.transpose([0, 2, 1])))
            glimpse = paddle.matmul(looks[-1], sequence).flatten(1)
            gates = self.gates(paddle.concat([glimpse, self.embedding(previous), state], axis=1))
            opened, candidate = paddle.split(gates, [3 * self.hidden, self.hidden], axis=1)
            enter, keep, show = paddle.split(F.sigmoid(opened), 3, axis=1)
            memory = keep * memory + enter * paddle.tanh(candidate)
            state = show * paddle.tanh(memory)
            logits.append(self.output(paddle.concat([glimpse, state], axis=1)))
            previous = logits[-1].argmax(axis=1) if labels is None else labels[:, step]
        return paddle.stack(logits, axis=1), paddle.concat(looks, axis=1)


class AttentionRecogniser(Recogniser):
    """Greedy decoding is part of the graph. The CTC classifier serves only in training."""

    def __init__(self, shape: settings.Network, spec: ModelSpec) -> None:
        super().__init__(shape, spec)
        self.speller = Speller(shape.width, len(self.names))
        self.steps = shape.max_length or settings.LEAST_ATTENTION_STEPS

    def infer(self, x: Tensor) -> list[Tensor]:
        return [F.softmax(self.speller(self(x), self.steps)[0])]

    def class_rows(self) -> Mapping[str, tuple[int, Sequence[str]]]:
        axes = {"speller.embedding.weight": 0, "speller.output.weight": 1, "speller.output.bias": 0}
        return {**super().class_rows(), **{key: (axis, self.names) for key, axis in axes.items()}}


def build(spec: ModelSpec) -> Recogniser:
    shape = settings.Network.model_validate(spec.network)
    return (AttentionRecogniser if shape.head == "attention" else Recogniser)(shape, spec)

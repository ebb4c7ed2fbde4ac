"""CTC's and attention's losses."""

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor

from ppsuite.tasks.textrec.network import AttentionRecogniser, Recogniser
from ppsuite.tasks.textrec.settings import STRIDE
from ppsuite.tasks.textrec.targets import groups
from ppsuite.training.batches import Batch


def recognition_losses(network: Recogniser, batch: Batch, ctc_weight: float) -> dict[str, Tensor]:
    """The batch's losses for each character. Of a turned crop's two rows, the one that reads better counts."""
    parts = [_row_losses(network, batch, rows, width, ctc_weight) for rows, width in groups(batch)]
    terms = {name: paddle.concat([part[name] for part in parts]) for name in parts[0]}
    order = np.argsort(sum(term.numpy() for term in terms.values()), kind="stable")
    counted = order[np.unique(batch["examples"][order], return_index=True)[1]]
    weights = np.zeros(len(order), np.float32)
    weights[counted] = 1 / batch["lengths"][counted].sum()
    return {name: (term * paddle.to_tensor(weights)).sum() for name, term in terms.items()}


def _row_losses(network: Recogniser, batch: Batch, rows: slice, width: int, ctc_weight: float) -> dict[str, Tensor]:
    features = network(paddle.to_tensor(np.ascontiguousarray(batch["images"][rows, ..., :width])))
    lengths = batch["lengths"][rows].astype(np.int64)
    labels = np.ascontiguousarray(batch["labels"][rows, : lengths.max()])
    terms = {}
    if isinstance(network, AttentionRecogniser):
        ended = paddle.to_tensor(np.pad(labels, ((0, 0), (0, 1))).astype(np.int64))
        logits = network.speller(features, ended.shape[1], ended).astype("float32")
        inside = paddle.to_tensor(np.arange(ended.shape[1]) <= lengths[:, None], "float32")
        terms["attention"] = (F.cross_entropy(logits, ended, reduction="none").reshape(ended.shape) * inside).sum(1)
    if weight := (ctc_weight if terms else 1.0):
        logits = network.step_logits(features).astype("float32").transpose([1, 0, 2])
        steps = -(-batch["widths"][rows].astype(np.int64) // STRIDE)  # as the decoder, which passes over the padding
        arguments = map(paddle.to_tensor, (labels, steps, lengths))
        terms["ctc"] = weight * F.ctc_loss(logits, *arguments, reduction="none").flatten()
    return terms

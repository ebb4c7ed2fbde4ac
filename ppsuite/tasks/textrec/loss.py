"""CTC's and attention's losses."""

import numpy as np
import paddle
import paddle.nn.functional as F
from numpy.typing import NDArray
from paddle import Tensor

from ppsuite.tasks.textrec.network import AttentionRecogniser, Recogniser
from ppsuite.tasks.textrec.settings import STRIDE, Loss
from ppsuite.tasks.textrec.targets import groups
from ppsuite.training.batches import Batch

_GUIDE_SPREAD = 0.2  # of a crop's width


def recognition_losses(network: Recogniser, batch: Batch, settings: Loss) -> dict[str, Tensor]:
    """The batch's losses for each character. Of a turned crop's two rows, the one that reads better counts."""
    parts = [_row_losses(network, batch, rows, width, settings) for rows, width in groups(batch)]
    terms = {name: paddle.concat([part[name] for part in parts]) for name in parts[0]}
    order = np.argsort(sum(term.numpy() for term in terms.values()), kind="stable")
    counted = order[np.unique(batch["examples"][order], return_index=True)[1]]
    weights = np.zeros(len(order), np.float32)
    weights[counted] = 1 / batch["lengths"][counted].sum()
    return {name: (term * paddle.to_tensor(weights)).sum() for name, term in terms.items()}


def _row_losses(network: Recogniser, batch: Batch, rows: slice, width: int, settings: Loss) -> dict[str, Tensor]:
    features = network(paddle.to_tensor(np.ascontiguousarray(batch["images"][rows, ..., :width])))
    lengths = batch["lengths"][rows].astype(np.int64)
    labels = np.ascontiguousarray(batch["labels"][rows, : lengths.max()])
    steps = -(-batch["widths"][rows].astype(np.int64) // STRIDE)  # as the decoder, which passes over the padding
    terms = {}
    if isinstance(network, AttentionRecogniser):
        ended = paddle.to_tensor(np.pad(labels, ((0, 0), (0, 1))).astype(np.int64))
        logits, looks = (part.astype("float32") for part in network.speller(features, ended.shape[1], ended))
        inside = paddle.to_tensor(np.arange(ended.shape[1]) <= lengths[:, None], "float32")
        terms["attention"] = (F.cross_entropy(logits, ended, reduction="none").reshape(ended.shape) * inside).sum(1)
        if settings.guide:
            terms["guide"] = settings.guide * (looks * paddle.to_tensor(_strays(lengths, steps, looks.shape))).sum(
                [1, 2]
            )
    if weight := (settings.ctc if terms else 1.0):
        logits = network.step_logits(features).astype("float32").transpose([1, 0, 2])
        arguments = map(paddle.to_tensor, (labels, steps, lengths))
        terms["ctc"] = weight * F.ctc_loss(logits, *arguments, reduction="none").flatten()
    return terms


def _strays(lengths: NDArray[np.int64], steps: NDArray[np.int64], size: list[int]) -> NDArray[np.float32]:
    """For each crop, character and step, from 0 to 1: how far that step is from the character's likely place."""
    expected = (np.arange(size[1]) + 0.5) / lengths[:, None]
    offsets = ((np.arange(size[2]) + 0.5) / steps[:, None])[:, None] - expected[..., None]
    return ((1 - np.exp(-0.5 * (offsets / _GUIDE_SPREAD) ** 2)) * (expected < 1)[..., None]).astype(np.float32)

"""Merging the boxes that several models found in one picture: WBF, non-maximum weighted, NMS and soft-NMS."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ppsuite._native import fusion as native
from ppsuite.errors import UserError, unknown

#: Both in the order of their enums in csrc/fusion.hpp.
METHODS = ("wbf", "nmw", "nms", "soft-nms", "soft-nms-linear")
CONF_TYPES = ("avg", "max", "box_and_model_avg", "absent_model_aware_avg")


@dataclass(frozen=True)
class Fusion:
    """How to fuse. The fields are the flags of `ppsuite fuse`."""

    method: str = "wbf"
    iou: float | None = None  #: by default 0.55 for wbf and nmw, else 0.5
    conf_type: str = "avg"  #: how wbf scores a cluster
    skip: float = 0.0  #: boxes whose own score is lower take no part
    weights: Sequence[float] = ()  #: one for each model; 0 leaves a model out
    sigma: float = 0.5  #: of soft-nms
    overflow: bool = False  #: "avg" counts every box of a cluster, and may pass 1

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise unknown("fusion method", self.method, METHODS)
        if self.conf_type not in CONF_TYPES:
            raise unknown("confidence type", self.conf_type, CONF_TYPES)
        if not 0 <= self.threshold <= 1:
            raise UserError(f"--iou is from 0 to 1, not {self.iou}.")
        if not (self.skip >= 0 and self.sigma > 0):
            raise UserError(f"--skip is 0 or more and --sigma is above 0, not {self.skip} and {self.sigma}.")
        if len(self.weights) and not (min(self.weights) >= 0 and 0 < sum(self.weights) < math.inf):
            raise UserError(f"--weights are 0 or more, and one is above 0: not {list(self.weights)}.")

    @property
    def threshold(self) -> float:
        return self.iou if self.iou is not None else 0.55 if self.method in ("wbf", "nmw") else 0.5

    def require_models(self, count: int) -> None:
        if len(self.weights) not in (0, count):
            raise UserError(f"--weights has {len(self.weights)} values for {count} models. Give one for each.")


class Fused(NamedTuple):
    """Best first."""

    boxes: NDArray[np.float64]
    scores: NDArray[np.float64]
    classes: NDArray[np.int64]
    sources: NDArray[np.int64]  #: each one's best member, counted through all models' boxes in turn


def fuse_boxes(
    boxes: Sequence[ArrayLike], scores: Sequence[ArrayLike], classes: Sequence[ArrayLike], fusion: Fusion | None = None
) -> Fused:
    """Takes, for each model, N x 4 xyxy boxes in any one unit, N scores and N class numbers.

    >>> fuse_boxes([[[0, 0, 10, 10]], [[2, 0, 12, 10]]], [[0.9], [0.3]], [[0], [0]])[:2]
    (array([[ 0.5,  0. , 10.5, 10. ]]), array([0.6]))
    """
    fusion = fusion or Fusion()
    fusion.require_models(len(boxes))
    corners = [np.asarray(own, np.float64).reshape(-1, 4) for own in boxes]
    counts = [len(own) for own in corners]
    if not counts or not counts == [np.size(own) for own in scores] == [np.size(own) for own in classes]:
        raise UserError("Fusion takes one model or more, each with a score and a class for every box.")
    labels = np.concatenate(classes, axis=None, dtype=np.int64, casting="unsafe")
    fused, values, sources = native.fused(
        np.ascontiguousarray(np.concatenate(corners)),
        np.concatenate(scores, axis=None, dtype=np.float64),
        labels,
        counts,
        fusion.weights,
        METHODS.index(fusion.method),
        CONF_TYPES.index(fusion.conf_type),
        fusion.threshold,
        fusion.skip,
        fusion.sigma,
        fusion.overflow,
    )
    return Fused(fused, values, labels[sources], sources)

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

def fused(
    boxes: NDArray[np.float64],
    scores: NDArray[np.float64],
    classes: NDArray[np.int64],
    counts: Sequence[int],
    weights: Sequence[float],
    method: int,
    score: int,
    iou: float,
    skip: float,
    sigma: float,
    overflow: bool,
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.int64]]: ...

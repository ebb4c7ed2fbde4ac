import numpy as np
from numpy.typing import NDArray

def suppress(
    boxes: NDArray[np.float64], scores: NDArray[np.float64], classes: NDArray[np.int64], max_iou: float, limit: int
) -> NDArray[np.int64]: ...
def detections(
    boxes: NDArray[np.float32],
    scores: NDArray[np.float32],
    scale: tuple[float, float],
    size: tuple[int, int],
    min_score: float,
    max_iou: float,
    across_classes: bool,
    max_boxes: int,
) -> NDArray[np.float64]: ...

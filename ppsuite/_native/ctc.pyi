import numpy as np
from numpy.typing import NDArray

def read(
    values: NDArray[np.float32], ctc: bool, read_as: NDArray[np.int32] | None, space: int, faint: bool
) -> list[tuple[int, int, int, float]]: ...

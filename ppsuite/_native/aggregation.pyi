from typing import Any

from numpy.typing import NDArray

def regions(
    foreground: NDArray[Any], kernel: NDArray[Any], embedding: NDArray[Any] | None, growth: Any
) -> tuple[NDArray[Any], NDArray[Any]]: ...
def shapes(
    foreground: NDArray[Any],
    kernel: NDArray[Any],
    embedding: NDArray[Any] | None,
    growth: Any,
    size: tuple[int, int],
    min_area: int,
    min_score: float,
    kernel_share: float,
    rectangles: bool,
) -> tuple[list[NDArray[Any]], list[float]]: ...

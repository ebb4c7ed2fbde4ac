from typing import Any

from numpy.typing import NDArray

def warp(
    pictures: NDArray[Any],
    source: NDArray[Any],
    target: NDArray[Any],
    results: NDArray[Any],
    count: int,
    sizes: tuple[int, int, int, int, int],
) -> None: ...

"""Overlapping tiles, and blending their maps into one with no seams."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsuite.runtime.decoder import Outputs

_MOST_OVERLAP = 256


@dataclass(frozen=True)
class Grid:
    """Tiles over a network's input, as (start, end) along each axis. Only neighbours overlap, all equally."""

    columns: list[tuple[int, int]]
    rows: list[tuple[int, int]]
    overlap: int

    @classmethod
    def over(cls, size: tuple[int, int], side: int, multiple: int) -> "Grid":
        """Tiles of at most `side`. They start on a `multiple`, so that strides fall as they do on the whole picture."""
        side = max(side // multiple, 2) * multiple
        overlap = max(min(side // 4, _MOST_OVERLAP) // multiple, 1) * multiple

        def spans(length: int) -> list[tuple[int, int]]:
            if length <= side:
                return [(0, length)]
            count = math.ceil((length - overlap) / (side - overlap))
            step = math.ceil((length - overlap) / count / multiple) * multiple
            return [(start, min(start + step + overlap, length)) for start in range(0, length - overlap, step)]

        return cls(spans(size[0]), spans(size[1]), overlap)

    def __len__(self) -> int:
        return len(self.columns) * len(self.rows)


class Stitcher:
    """Takes the tiles' maps in reading order. It keeps only the strips that wait for a neighbour, and what `condense`
    makes of the finished parts."""

    def __init__(self, grid: Grid, condense: Callable[[Outputs], Outputs]) -> None:
        self.grid, self.condense = grid, condense
        self.maps: dict[str, NDArray[Any]] = {}
        self._strips: dict[tuple[str, int, int], NDArray[np.float32]] = {}

    def add(self, column: int, row: int, maps: Outputs) -> None:
        grid, finished = self.grid, {}
        (left, right), (top, _) = grid.columns[column], grid.rows[row]
        more_right, more_below = column + 1 < len(grid.columns), row + 1 < len(grid.rows)
        for name, planes in maps.items():
            shared = grid.overlap * planes.shape[2] // (right - left)
            planes = self._blended(planes, shared, (name, 2, 0), more_right)
            finished[name] = self._blended(planes, shared, (name, 1, column), more_below)
        for name, planes in self.condense(finished).items():
            stride = (right - left - grid.overlap * more_right) // planes.shape[2]
            if name not in self.maps:
                shape = len(planes), grid.rows[-1][1] // stride, grid.columns[-1][1] // stride
                self.maps[name] = np.empty(shape, planes.dtype)
            x, y = left // stride, top // stride
            self.maps[name][:, y : y + planes.shape[1], x : x + planes.shape[2]] = planes

    def _blended(self, planes: NDArray[Any], shared: int, key: tuple[str, int, int], more: bool) -> NDArray[Any]:
        """Along one axis: fade in from the strip that the last tile left, and leave one for the next."""
        along = planes.swapaxes(key[1], 2)
        if (before := self._strips.pop(key, None)) is not None:
            # The quarter nearest to a tile's edge saw too little, and counts for nothing.
            ours = np.clip(2 * (np.arange(shared, dtype=np.float32) + 0.5) / shared - 0.5, 0, 1)
            along[..., :shared] = before + ours * (along[..., :shared] - before)
        if more:
            self._strips[key], along = along[..., -shared:].copy(), along[..., :-shared]
        return along.swapaxes(key[1], 2)

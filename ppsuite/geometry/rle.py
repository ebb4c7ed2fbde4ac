"""Run-length codes of one object's mask, down the columns: Kaggle's string and COCO's counts.

The cost follows the object's box, not the picture.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ppsuite.geometry.masks import Patch

_Numbers = NDArray[np.int64]


def encode(patch: Patch, height: int) -> str:
    """Kaggle's "start length start length ...", with pixels numbered from 1.

    >>> encode(Patch(1, 0, np.ones((2, 1), bool)), height=4)
    '5 2'
    """
    starts, ends = _runs(patch, height)
    return " ".join(map(str, np.column_stack([starts + 1, ends - starts]).ravel().tolist()))


def decode(text: str, width: int, height: int) -> Patch:
    """The mask of a Kaggle string. Raises ValueError, in words for users, where it cannot be one."""
    try:
        numbers = np.array(text.split(), np.int64)
    except (ValueError, OverflowError):
        raise ValueError("the run lengths are not all whole numbers") from None
    if len(numbers) % 2:
        raise ValueError("the runs are not pairs of a start and a length")
    return _patch(numbers[::2] - 1, numbers[1::2], width, height)


def encode_coco(patch: Patch, width: int, height: int) -> str:
    """The `counts` string of a COCO segmentation."""
    edges = np.column_stack(_runs(patch, height)).ravel()
    counts = np.diff(edges, prepend=0, append=width * height).tolist()
    if len(counts) > 1 and not counts[-1]:
        counts.pop()
    letters = bytearray()
    for place, count in enumerate(counts):
        rest = count - counts[place - 2] if place > 2 else count
        while not -16 <= rest < 16:  # five bits a letter, lowest first; 32 says that more follow
            letters.append(48 + 32 + (rest & 31))
            rest >>= 5
        letters.append(48 + (rest & 31))
    return letters.decode()


def decode_coco(counts: str | Sequence[int], width: int, height: int) -> Patch:
    """The mask of COCO's `counts`, as a string or a list. Raises ValueError where they do not fit the size."""
    lengths = coco_lengths(counts, width, height)
    return _patch((np.cumsum(lengths) - lengths)[1::2], lengths[1::2], width, height)


def coco_lengths(counts: str | Sequence[int], width: int, height: int) -> _Numbers:
    """The lengths of the runs of background and object in turn, or ValueError."""
    lengths = _unpack(counts) if isinstance(counts, str) else np.array(counts, np.int64).ravel()
    if lengths.sum() != width * height or not ((lengths >= 0) & (lengths <= width * height)).all():
        raise ValueError(f"the run lengths do not add up to {width} x {height} pixels")
    return lengths


def _unpack(text: str) -> _Numbers:
    letters = np.frombuffer(text.encode(), np.uint8).astype(np.int64) - 48
    lasts = np.flatnonzero(letters & 32 == 0)
    if not len(lasts) or lasts[-1] != len(letters) - 1 or (letters >> 6).any():
        raise ValueError("the run lengths are not in COCO's code")
    sizes = np.diff(lasts, prepend=-1)
    firsts = lasts - sizes + 1
    counts = np.add.reduceat((letters & 31) << 5 * (np.arange(len(letters)) - firsts.repeat(sizes)), firsts)
    counts -= (letters[lasts] >> 4 & 1) << 5 * sizes
    counts[1::2], counts[2::2] = np.cumsum(counts[1::2]), np.cumsum(counts[2::2])
    return counts


def _runs(patch: Patch, height: int) -> tuple[_Numbers, _Numbers]:
    """Where each run starts and ends among the picture's pixels, from 0."""
    columns, rows = np.nonzero(np.diff(patch.bits.T, prepend=False, append=False))
    edges = (columns + patch.x) * height + rows + patch.y
    # A run that reaches the bottom of one column and goes on at the top of the next is one run.
    joins = np.flatnonzero(edges[1:] == edges[:-1])
    edges = np.delete(edges, np.concatenate([joins, joins + 1]))
    return edges[::2], edges[1::2]


def _patch(starts: _Numbers, lengths: _Numbers, width: int, height: int) -> Patch:
    if (starts < 0).any() or (lengths < 0).any() or (lengths > width * height - starts).any():
        raise ValueError(f"a run lies outside the {width} x {height} image, whose pixels are numbered from 1")
    starts, lengths = starts[lengths > 0], lengths[lengths > 0]
    if not len(starts):
        return Patch(0, 0, np.zeros((0, 0), bool))
    columns, rows = np.divmod(starts, height)
    top, bottom = int(rows.min()), int((rows + lengths).max())
    if bottom > height:
        top, bottom = 0, height
    left, right, tall = int(columns.min()), int((starts + lengths - 1).max()) // height + 1, bottom - top
    firsts = (columns - left) * tall + rows - top
    steps = np.zeros((right - left) * tall + 1, np.int16)
    np.add.at(steps, firsts, 1)
    np.add.at(steps, firsts + lengths, -1)
    covered = np.cumsum(steps[:-1], dtype=np.int16) != 0
    return Patch(left, top, np.ascontiguousarray(covered.reshape(-1, tall).T))

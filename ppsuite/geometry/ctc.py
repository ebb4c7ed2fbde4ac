"""From a recogniser's probabilities to its characters."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ppsuite._native import ctc as native


class Character(NamedTuple):
    """One character, and the steps at which it was read."""

    number: int  #: its class, from 1
    first_step: int
    last_step: int
    probability: float


def read_greedily(
    probabilities: ArrayLike,
    ctc: bool = True,
    read_as: NDArray[np.int32] | None = None,
    space: int = 0,
    faint: bool = False,
) -> list[Character]:
    """The likeliest class of each row of a steps x classes array. Class 0 is the blank, or without `ctc` the end.

    `read_as` names for each class the one that its probability counts for, or -1 for none. The class `space` is
    also read where its probabilities between two characters add up to a half, or if `faint`, to a trace.

    >>> [character.number for character in read_greedily(np.eye(3)[[1, 1, 0, 1, 2]])]
    [1, 1, 2]
    """
    values = np.ascontiguousarray(probabilities, np.float32)
    if read_as is not None and len(read_as) != values.shape[-1]:
        raise ValueError(f"read_as has {len(read_as)} entries for {values.shape[-1]} classes.")
    return list(map(Character._make, native.read(values, ctc, read_as, space, faint)))

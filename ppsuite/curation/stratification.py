"""Dealing units into folds so that every fold gets an even share of every quantity."""

from itertools import combinations, cycle, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

_BLOCK = 300  # units of each of two folds among which exchanges are sought
_BLOCKS = 200


def stratify(amounts: Any, sizes: NDArray[Any], k: int, seed: int) -> NDArray[np.intp]:
    """Each unit's fold. `amounts` is a sparse units x quantities array, and `sizes` counts each unit's pictures.

    The cost is the sum of squared departures from an even share. A quantity's are divided by its total to the power
    1.5, so that rare ones matter most and common ones still count. Units are dealt greedily, then exchanged in pairs.
    """
    rng = np.random.default_rng(seed)
    weighted = sparse.csr_array(amounts).multiply(np.maximum(amounts.sum(axis=0), 1.0) ** -0.75)
    rows = sparse.csr_array(sparse.hstack([weighted, sparse.csr_array(sizes[:, None] / sizes.mean())]))
    folds, totals = _deal(rows, sizes, k, rng)
    pairs = rng.permutation(list(combinations(range(k), 2))).tolist()
    idle, patience = 0, len(pairs) * (1 if len(sizes) <= k * _BLOCK else 3)
    for pair in islice(cycle(pairs), _BLOCKS):
        idle = 0 if _exchange(rows, folds, totals, pair, sizes.max() > 1, rng) else idle + 1
        if idle == patience:
            break
    return folds


def _deal(rows: Any, sizes: NDArray[Any], k: int, rng: np.random.Generator) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """The weightiest units first, each to the fold that lacks it most and has room. Also each fold's totals."""
    folds, totals = np.zeros(len(sizes), np.intp), np.zeros((rows.shape[1], k))
    room = sizes.sum() // k + (np.arange(k) < sizes.sum() % k)
    weights = rows.multiply(rows).sum(axis=1) * rng.uniform(1, 1.5, len(sizes))
    starts, needs = rows.indptr.tolist(), sizes.tolist()
    for unit in np.argsort(-weights).tolist():
        own = slice(starts[unit], starts[unit + 1])
        columns, values = rows.indices[own], rows.data[own]
        costs = values[:-1] @ totals[columns[:-1]] - 1e-9 * room  # the last column is the size, which `room` minds
        costs[room < needs[unit]] = np.inf
        folds[unit] = fold = best if costs[best := costs.argmin()] < np.inf else room.argmax()
        totals[columns, fold] += values
        room[fold] -= needs[unit]
    return folds, totals


def _exchange(
    rows: Any, folds: NDArray[np.intp], totals: NDArray[Any], pair: list[int], uneven: bool, rng: np.random.Generator
) -> bool:
    """Make the best exchanges between two folds while they lower the cost; whether there was one."""
    units = [rng.permutation(np.flatnonzero(folds == fold))[:_BLOCK] for fold in pair]
    # Where units differ in size, one may also move alone: it is exchanged with a row of zeros.
    ours, theirs = (np.pad(rows[own].toarray(), ((0, int(uneven)), (0, 0))) for own in units)
    distances = (ours**2).sum(axis=1)[:, None] + (theirs**2).sum(axis=1) - 2 * ours @ theirs.T
    for made in range(_BLOCK):
        gap = totals[:, pair[0]] - totals[:, pair[1]]
        changes = distances - (ours @ gap)[:, None] + theirs @ gap
        i, j = np.unravel_index(changes.argmin(), changes.shape)
        if changes[i, j] > -1e-12:
            return made > 0
        totals[:, pair] += np.outer(theirs[j] - ours[i], (1, -1))
        for own, place, fold, line in ((units[0], i, pair[1], distances[i]), (units[1], j, pair[0], distances[:, j])):
            if place < len(own):
                folds[own[place]], line[:] = fold, np.inf
    return True

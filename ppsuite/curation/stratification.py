"""Dealing units into folds so that every fold gets an even share of every quantity."""

from itertools import combinations, cycle, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

_BLOCK = 300  # units of each of two folds among which exchanges are sought
_BLOCKS = 200
_LOSSES = 12  # exchanges in a row that are tried with no gain


def stratify(amounts: Any, importance: NDArray[Any], sizes: NDArray[Any], k: int, seed: int) -> NDArray[np.intp]:
    """Each unit's fold. `amounts` is a sparse units x quantities array, and `sizes` counts each unit's pictures.

    The cost is the sum of squared departures from an even share. A quantity's are multiplied by its importance, and
    divided by its total to the power 1.5, so that rare ones matter most and common ones still count. Units are dealt
    greedily, then exchanged in pairs.
    """
    rng = np.random.default_rng(seed)
    weighted = sparse.csr_array(amounts).multiply(importance**0.5 * np.maximum(amounts.sum(axis=0), 1.0) ** -0.75)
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
    """Exchange units between two folds as Kernighan and Lin do; whether that lowered the cost.

    The best exchange is repeated, even at a loss that later ones may repay. The best start of the run stays.
    """
    units = [rng.permutation(np.flatnonzero(folds == fold))[:_BLOCK] for fold in pair]
    # Where units differ in size, one may also move alone: it is exchanged with a row of zeros.
    ours, theirs = (np.pad(rows[own].toarray(), ((0, int(uneven)), (0, 0))) for own in units)
    distances = (ours**2).sum(axis=1)[:, None] + (theirs**2).sum(axis=1) - 2 * ours @ theirs.T
    distances[distances < 1e-13] = np.inf  # twins
    gap = totals[:, pair[0]] - totals[:, pair[1]]
    tried, cost, least, kept = list[tuple[int, int]](), 0.0, 0.0, 0
    while len(tried) < kept + _LOSSES:
        changes = distances - (ours @ gap)[:, None] + theirs @ gap
        i, j = divmod(int(changes.argmin()), len(theirs))
        tried.append((i, j))
        gap += 2 * (theirs[j] - ours[i])
        if (cost := cost + changes[i, j]) < least - 1e-13:
            least, kept = cost, len(tried)
        distances[i : min(i + 1, len(units[0]))] = distances[:, j : min(j + 1, len(units[1]))] = np.inf
    for i, j in tried[:kept]:
        totals[:, pair] += np.outer(theirs[j] - ours[i], (1, -1))
        folds[units[0][i : i + 1]], folds[units[1][j : j + 1]] = pair[1], pair[0]
    return kept > 0

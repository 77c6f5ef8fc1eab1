"""Ways to read a number of clusters off an index. Ties go to the smaller k; NaN is passed over."""

from collections.abc import Callable

import numpy as np

from .evidence import Evidence, Undefined

# Takes the evidence, the index at each of its ks, and the rule's threshold.
type Pick = Callable[[Evidence, np.ndarray, float], int]


def highest(e: Evidence, key: np.ndarray, threshold: float = 0) -> int:
    usable = e.searched & ~np.isnan(key)
    if not usable.any():
        raise Undefined("it is undefined at a neighbour of every k searched")
    return int(e.ks[usable][key[usable].argmax()])


def lowest(e: Evidence, key: np.ndarray, threshold: float) -> int:
    return highest(e, -key)


def biggest_step(e: Evidence, key: np.ndarray, threshold: float) -> int:
    """The largest change from k - 1 to k."""
    return _sharpest(e, abs(key - e.previous(key)))


def elbow(e: Evidence, key: np.ndarray, threshold: float) -> int:
    """Where a falling index levels off: the largest second difference."""
    return _sharpest(e, e.previous(key) - 2 * key + e.following(key))


def knee(e: Evidence, key: np.ndarray, threshold: float) -> int:
    """Where a rising index levels off: the smallest second difference."""
    return elbow(e, -key, threshold)


def _sharpest(e: Evidence, changes: np.ndarray) -> int:
    k = highest(e, changes)
    if not np.nan_to_num(changes).any():
        raise Undefined("it does not change with k")
    return k


def first_below(e: Evidence, key: np.ndarray, threshold: float) -> int:
    """The smallest k at which the statistic is at most the threshold."""
    passing = e.ks[e.searched & (key <= threshold)]
    if not len(passing):
        raise Undefined("it accepts none of the ks searched")
    return int(passing[0])


def first_not_rejected(e: Evidence, pvalues: np.ndarray, level: float) -> int:
    return first_below(e, -pvalues, -level)


def after_last_run(e: Evidence, key: np.ndarray, threshold: float) -> int:
    """Frey's reading: in order of merging, the level before the last run below the threshold."""
    below = set(e.ks[e.searched & (key < threshold)].tolist())
    k = min(below, default=1)
    while k in below:
        k += 1
    if k not in e.ks[e.searched]:
        raise Undefined(f"its answer, {k}, is not among the ks searched")
    return k

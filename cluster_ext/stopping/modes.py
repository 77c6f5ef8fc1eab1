"""Wong and Schaack's (1982) count of density modes, as the neighbourhood that smooths it grows."""

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
lazy from scipy.spatial import KDTree

from .._inputs.dissimilarity import Dissimilarity
from .._inputs.lists import as_list
from .._inputs.options import Seed, as_count, as_workers
from .._resampling import resample
from ..measures.pairs import MetricLike
from ..methods.agglomerative import agglomerate
from ..methods.leaves import as_leaves
from .evidence import Evidence, Undefined

_GRID = 20  # neighbourhood sizes tried by default
LASTING_SHARE = 0.2  # of those sizes; the modes of noise come and go more quickly


@dataclass(frozen=True, eq=False)
class Modes:
    """The number of modes for each number of neighbours, and the count `k` that lasts longest.

    `pvalue` is that of "at most so many modes", if it was asked for.
    """

    k: int
    neighbours: np.ndarray
    modes: np.ndarray
    pvalue: float | None = None

    def __repr__(self) -> str:
        by_neighbours = dict(zip(self.neighbours.tolist(), self.modes.tolist(), strict=True))
        test = "" if self.pvalue is None else f", pvalue={self.pvalue:.3g}"
        return f"Modes(k={self.k}{test}, by neighbours: {by_neighbours})"


def _usual_neighbours(n: int) -> np.ndarray:
    """Even steps in the logarithm. Fewer than about log₂ n neighbours find modes in any noise."""
    most = max(2, min(n / 3, 5 * np.sqrt(n)))
    return np.unique(np.geomspace(min(np.log2(n) + 1, most), most, _GRID).round().astype(int))


def _count_modes(data: Any, neighbours: int, workers: int) -> int:
    return agglomerate(data, "density", k=int(neighbours), workers=workers).n_modes or 1


def mode_shares(e: Evidence) -> np.ndarray:
    """The share of neighbourhood sizes at which the density has k modes."""
    data = Dissimilarity(e.pairs.condensed(e.workers)) if e.points is None else e.points
    modes = np.array([_count_modes(data, size, e.workers) for size in _usual_neighbours(e.n)])
    shares = (modes == e.ks[:, None]).mean(axis=1)
    if not shares[e.searched].any():
        raise Undefined("the number of modes is never among the ks searched")
    return shares


def lasting(counts: np.ndarray, shares: np.ndarray, least_share: float) -> int:
    """The commonest count above 1, if it lasts. Any data end in a long stretch of one mode."""
    several = np.where(counts > 1, shares, 0)
    if several.max() < least_share and shares[counts == 1].any():
        return 1
    return int(counts[several.argmax()])


def pick_lasting(e: Evidence, shares: np.ndarray, least_share: float) -> int:
    return lasting(e.ks[e.searched], shares[e.searched], least_share)


def wong_schaack(
    data: Any,
    *,
    neighbours: Iterable[int] | None = None,
    at_most: int | None = None,
    n_resamples: int = 199,
    metric: MetricLike = "euclidean",
    rng: Seed = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
) -> Modes:
    """Count the modal clusters of density linkage for each number of `neighbours`.

    A count that lasts over a long stretch suggests the number of clusters. With `at_most`, a
    smoothed bootstrap tests whether there are more modes than that; it needs coordinates.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(120, 2)) + np.repeat([[0], [8]], 60, axis=0)
    >>> wong_schaack(X).k
    2
    """
    workers = as_workers(workers)
    leaves = as_leaves(data, metric, {}, None, "raise", workers)
    n = leaves.pairs.n
    if neighbours is None:
        sizes = _usual_neighbours(n)
    else:
        sizes = np.unique([as_count(m, "each of neighbours", 2, n) for m in as_list(neighbours)])
    if neighbours is not None and not len(sizes):
        raise ValueError("neighbours must hold at least one number")
    if leaves.is_euclidean:
        data = leaves.coordinates()
    elif at_most is not None:
        raise ValueError("at_most moves rows, so it needs coordinates and a Euclidean metric")
    elif not isinstance(data, Dissimilarity):
        data = Dissimilarity(leaves.pairs.condensed(workers))
    modes = np.array([_count_modes(data, size, workers) for size in sizes])
    pvalue = None
    if at_most is not None:
        at_most = as_count(at_most, "at_most")
        critical = _critical_neighbours(data, at_most, sizes, modes, workers)
        drawn = resample(
            partial(_modes_of_a_resample, data, _radii(data, critical, workers), critical),
            n_resamples,
            rng=rng,
            workers=workers,
            executor=executor,
            progress=progress,
        )
        pvalue = (1 + sum(count > at_most for count in drawn)) / (1 + len(drawn))
    counts, times = np.unique(modes, return_counts=True)
    return Modes(lasting(counts, times / len(modes), LASTING_SHARE), sizes, modes, pvalue)


def _critical_neighbours(
    X: np.ndarray, at_most: int, sizes: np.ndarray, modes: np.ndarray, workers: int
) -> int:
    """Where the count first falls to `at_most`: by bisection, from the sizes already tried."""
    high = int(sizes[modes <= at_most].min(initial=len(X)))
    low = int(sizes[sizes < high].max(initial=1))
    while high - low > 1:
        middle = min((low + high) // 2, 2 * low)  # large neighbourhoods are costly
        if _count_modes(X, middle, workers) <= at_most:
            high = middle
        else:
            low = middle
    return high


def _radii(X: np.ndarray, neighbours: int, workers: int) -> np.ndarray:
    return KDTree(X).query(X, [neighbours], workers=workers)[0]


def _modes_of_a_resample(
    X: np.ndarray, radii: np.ndarray, neighbours: int, index: int, rng: Generator
) -> int:
    """Draw rows, move each uniformly within its ball, and restore each variable's spread."""
    n, d = X.shape
    rows, directions = rng.integers(n, size=n), rng.standard_normal((n, d))
    lengths = radii[rows] * rng.random((n, 1)) ** (1 / d)
    drawn = X[rows] + directions * lengths / np.linalg.norm(directions, axis=1, keepdims=True)
    drawn -= drawn.mean(axis=0)
    spreads = drawn.std(axis=0)
    return _count_modes(drawn * (X.std(axis=0) / np.where(spreads, spreads, 1)), neighbours, 1)

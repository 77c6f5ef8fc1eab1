"""Starting centres, and the best of several runs from them."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np

from ..._core.cluster_totals import cluster_means
from ..._core.leaders import fastclus_seeds
from ..._core.observations import Observations
from ..._core.seeding import MAX_TRIALS, spread_seeds
from ..._inputs.options import Seed, as_count, look_up
from ..._inputs.partitions import Sample, as_centers
from ..._inputs.seeds import as_generator
lazy from ...measures.pairs import as_pairs
lazy from ..cuts import cut_labels
lazy from ..linkage import LINKAGES, build_linkage

# Makes one run's seeds on so many threads. Its random numbers are drawn already, so runs can be
# made in any order.
type Start = Callable[[int], np.ndarray]

_DEFAULT_RESTARTS = {"k-means++": 1, "random": 10}
LINKAGE_NAMES = ("ward", "average", "complete", "weighted", "centroid", "median", "single")

# Runs get a thread each if n k (d + 4) is in this range. Smaller ones are over before a pool
# starts; larger ones keep all threads busy themselves, and would be slow to answer Ctrl-C.
_RUN_PER_THREAD = range(100_000, 4_000_000)


def as_cluster_count(k: Any, n: int, weights: np.ndarray | None = None) -> int:
    k = as_count(k, "k")
    rows = n if weights is None else np.count_nonzero(weights)
    if k > rows:
        kind = "rows" if rows == n else "rows of positive weight"
        raise ValueError(f"k must be at most the number of {kind}, {rows}, got {k}")
    return k


def count_restarts(init: Any, n_init: int | None) -> int:
    """Seeds that are not random give the same run every time, so they get one."""
    n_init = None if n_init is None else as_count(n_init, "n_init")
    if isinstance(init, str) and init in _DEFAULT_RESTARTS:
        return n_init or _DEFAULT_RESTARTS[init]
    return 1


def draw_spread(
    n: int, weights: np.ndarray | None, k: int, rng: np.random.Generator
) -> tuple[int, np.ndarray]:
    """The first row of k-means++, and the uniform numbers that choose the others."""
    uniforms = rng.random((k, MAX_TRIALS))
    if weights is None:
        return int(uniforms[0, 0] * n), uniforms[1:]
    running = weights.cumsum()
    return int(running.searchsorted(uniforms[0, 0] * running[-1], "right")), uniforms[1:]


def draw_rows(n: int, weights: np.ndarray | None, k: int, rng: np.random.Generator) -> np.ndarray:
    return rng.choice(n, k, replace=False, p=None if weights is None else weights / weights.sum())


def first_rows(weights: np.ndarray | None, k: int) -> np.ndarray:
    return np.arange(k) if weights is None else np.flatnonzero(weights)[:k]


def hierarchical_labels(X: np.ndarray, k: int, method: str, workers: int) -> np.ndarray:
    if k == 1:
        return np.zeros(len(X), np.intp)
    pairs = as_pairs(X, name="X", workers=workers)
    return cut_labels(build_linkage(pairs, LINKAGES[method], workers), [k])[0]


def _cut_centroids(method: str, sample: Sample, k: int, workers: int) -> np.ndarray:
    data, weights = sample.data, sample.weights
    if weights is not None:
        data = Observations(sample.X[weights > 0], weights[weights > 0])
    return cluster_means(data, hierarchical_labels(data.X, k, method, workers), k)[0]


def _rows(sample: Sample, rows: np.ndarray, workers: int) -> np.ndarray:
    return sample.X[rows].astype(float)


def _spread_start(sample: Sample, k: int, rng: np.random.Generator) -> Start:
    return partial(spread_seeds, sample.data, *draw_spread(sample.data.n, sample.weights, k, rng))


def _random_start(sample: Sample, k: int, rng: np.random.Generator) -> Start:
    return partial(_rows, sample, draw_rows(sample.data.n, sample.weights, k, rng))


def _cut_start(method: str) -> Callable[..., Start]:
    return lambda sample, k, rng: partial(_cut_centroids, method, sample, k)


STARTS: dict[str, Callable[..., Start]] = {
    "k-means++": _spread_start,
    "random": _random_start,
    "first": lambda sample, k, rng: partial(_rows, sample, first_rows(sample.weights, k)),
    "fastclus": lambda sample, k, rng: lambda workers: fastclus_seeds(sample.data, k),
    **{method: _cut_start(method) for method in LINKAGE_NAMES},
}


def plan_starts(sample: Sample, k: int, init: Any, n_init: int | None, rng: Seed) -> list[Start]:
    restarts = count_restarts(init, n_init)
    if not isinstance(init, str):
        centers = as_centers(init, "init", k, sample.data.d)
        return [lambda workers: centers]
    plan, generator = look_up(STARTS, init, "init"), as_generator(rng)
    return [plan(sample, k, generator) for _ in range(restarts)]


def best_run[Run: tuple[Any, ...]](
    run: Callable[[np.ndarray, int], Run],
    starts: list[Start],
    sample: Sample,
    k: int,
    workers: int,
) -> Run:
    """The first of the runs with the least cost. `run(seeds, workers)` returns (cost, ...)."""
    cost = itemgetter(0)
    if min(len(starts), workers) == 1 or sample.data.n * k * (sample.data.d + 4) not in (
        _RUN_PER_THREAD
    ):
        return min((run(start(workers), workers) for start in starts), key=cost)
    with ThreadPoolExecutor(workers) as pool:
        return min(pool.map(lambda start: run(start(1), 1), starts), key=cost)

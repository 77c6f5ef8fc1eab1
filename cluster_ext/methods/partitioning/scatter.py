"""Friedman and Rubin's search for the best within-cluster scatter matrix, and McRae's MIKCA."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import exp, inf
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..._core.cluster_totals import cluster_means
from ..._core.scatter_search import CRITERIA, LEAST_GAIN, Search
from ..._inputs.options import Seed, as_count, as_workers, look_up
from ..._inputs.partitions import Sample, as_passes, as_rows, as_sample
from ..._inputs.seeds import as_generator
from ..._interruptible import thin_svd
from ..._thread_limits import one_thread
from .k_means import METHODS, Task
from .nearest import (
    check_columns_vary,
    column_moments,
    nearest_labels,
    seeded_labels,
    sum_of_squares,
)
from .partition import Partition, warn_if_too_few_rows
from .seeds import STARTS, as_cluster_count, plan_starts

_WHITENED = {"scaled": False, "euclidean": False, "mahalanobis": True}
_SINGULAR = 1e-7  # of the greatest singular value of the standardised columns


@dataclass(frozen=True, eq=False, repr=False)
class ScatterPartition(Partition):
    """`value` is the criterion's, but ln |W| for "determinant". `predict` measures in W⁻¹.

    `within` is W. It is None for "trace", which measures Euclidean distances.
    """

    criterion: str
    value: float
    within: np.ndarray | None

    def _classify(self, sample: Sample, workers: int) -> np.ndarray:
        if self.within is None:
            return super()._classify(sample, workers)
        sample.checked()
        with one_thread():
            turn = np.linalg.inv(np.linalg.cholesky(self.within)).T
            rows, centers = ((Y - self.centers[0]) @ turn for Y in (sample.X, self.centers))
        return nearest_labels(as_rows(rows, workers), centers, workers)

    def _fit(self) -> str:
        return f"{'ln ' * (self.criterion == 'determinant')}{self.criterion}={self.value:.6g}"


def _whiten(standard: np.ndarray) -> np.ndarray:
    """The same rows, in coordinates in which the total scatter matrix is I."""
    with one_thread():
        whitened, lengths, _ = thin_svd(standard)
    if lengths[-1] <= _SINGULAR * lengths[0]:
        raise ValueError(
            "this criterion needs nonsingular scatter, but the columns of X are linearly "
            "dependent: drop the redundant ones, or use criterion='trace'"
        )
    return whitened


def _spaces(sample: Sample, k: int, whitened: bool) -> dict[str, np.ndarray]:
    """The centred rows, in the coordinates in which each distance is Euclidean."""
    (n, d), (mean, variances) = sample.X.shape, column_moments(sample.data)
    centred = sample.X - mean
    spaces = {"euclidean": centred, "scaled": centred / np.where(variances, variances, 1) ** 0.5}
    if whitened:
        check_columns_vary(variances, sample.names, "a criterion or distance in W⁻¹")
        if n - k < d:
            raise ValueError(
                f"W is singular unless X has at least k + d = {k + d} rows, but it has {n}: "
                "use fewer columns, or criterion='trace'"
            )
        spaces["mahalanobis"] = _whiten(spaces["scaled"])
    return spaces


@dataclass(frozen=True)
class _Starts:
    search: Search
    space: Sample  # in which seeds are chosen and attract rows
    whitened: bool
    k: int
    rng: np.random.Generator
    max_iter: int
    workers: int

    def partition(self) -> np.ndarray:
        return self.rng.permutation(self.space.data.n) % self.k

    def mikca(self) -> np.ndarray:
        """The best of three random seedings, improved by convergent K-means."""
        space, workers = self.space, self.workers
        seedings = [start(workers) for start in plan_starts(space, self.k, "random", 3, self.rng)]
        seeds = min(seedings, key=lambda s: self.search.reset(seeded_labels(space, s, workers)))
        if not self.whitened:
            fit = METHODS["convergent"](Task(space, self.max_iter), seeds, workers)
            return fit.labels.astype(np.intp)
        guide = Search(space.X, self.k, CRITERIA["determinant"])
        guide.reset(seeded_labels(space, seeds, workers))
        for _ in range(self.max_iter):
            if guide.cost == inf or not guide.converge():
                break
        return guide.labels

    def each(self, init: Any, n_init: int) -> Iterator[np.ndarray]:
        own = {"mikca": self.mikca, "partition": self.partition}
        if isinstance(init, str):
            look_up({**own, **STARTS}, init, "init")
            if init in own:
                return (own[init]() for _ in range(n_init))
        starts = plan_starts(self.space, self.k, init, n_init, self.rng)
        return (seeded_labels(self.space, start(self.workers), self.workers) for start in starts)


def _improve(search: Search, k: int, forcing: bool, max_iter: int) -> tuple[int, bool]:
    """Climb; then force and reassign; and repeat while that helps. Return (passes, converged)."""
    for passes in range(1, max_iter + 1):
        before = search.cost
        if search.climb() and -inf < search.cost < before:
            continue
        for cluster in range(k if forcing else 0):
            if -inf < search.cost < inf:
                search.force(cluster)
        if forcing and search.cost < inf:
            cost, labels = search.cost, search.labels.copy()
            if not search.reset(search.nearest_labels()) < cost - LEAST_GAIN:
                search.reset(labels)
        if not search.cost < before - LEAST_GAIN:
            return passes, True
    return max_iter, False


def friedman_rubin(
    X: ArrayLike,
    k: int,
    *,
    criterion: str = "determinant",
    init: str | ArrayLike = "k-means++",
    distance: str | None = None,
    forcing: bool = True,
    n_init: int = 20,
    max_iter: int = 1000,
    rng: Seed = None,
    workers: int | None = None,
) -> ScatterPartition:
    """Search for the partition with the best within-cluster scatter matrix W.

    Parameters
    ----------
    criterion : {"determinant", "trace", "hotelling", "largest-root"}
        Least |W| or tr W; greatest tr W⁻¹B or largest eigenvalue of W⁻¹B. All but the trace are
        unchanged by a linear map of the columns, and need W to be nonsingular.
    init : {"k-means++", "mikca", "partition", ...} or array_like
        Any seeds of `kmeans`, McRae's start, or a random partition.
    distance : {"scaled", "euclidean", "mahalanobis"}, optional
        For making a named start: between standardised columns, between the columns as they are
        (the default for the trace), or in the inverse scatter matrix.
    forcing : bool
        Whether forcing and reassignment passes follow hill-climbing. MIKCA itself has none.
    n_init : int
        Runs, of which the best is kept. A start that is not random gets one.
    max_iter : int
        Hill-climbing passes in one run.

    Examples
    --------
    >>> X = [[0, 0.0], [5, 0.1], [10, 0.0], [0, 1.0], [5, 0.9], [10, 1.1]]
    >>> labels = friedman_rubin(X, 2, rng=0).labels
    >>> labels == labels[0]
    array([ True,  True,  True, False, False, False])
    """
    workers, max_iter = as_workers(workers), as_passes(max_iter)
    code, invariant = look_up(CRITERIA, criterion, "criterion"), criterion != "trace"
    sample, generator = as_sample(X, workers), as_generator(rng)
    k, n_init = as_cluster_count(k, sample.data.n), as_count(n_init, "n_init")
    distance = distance or ("scaled" if invariant else "euclidean")
    whitened = look_up(_WHITENED, distance, "distance")
    spaces = _spaces(sample, k, invariant or whitened)
    search = Search(spaces["mahalanobis" if invariant else "euclidean"], k, code)
    space = as_sample(spaces[distance], workers) if isinstance(init, str) else sample
    starts = _Starts(search, space, whitened, k, generator, max_iter, workers).each(init, n_init)

    cost, labels, n_iter, converged = inf, np.empty(0, np.intp), 0, False
    for start in starts:
        if search.reset(start) == inf and not invariant:
            # Seeds leave a cluster empty only when every row is one of them: nothing is better.
            cost, labels, n_iter, converged = -inf, start, 0, True
            break
        if search.cost < inf:
            outcome = _improve(search, k, forcing, max_iter)
            if search.cost < cost - LEAST_GAIN:
                cost, labels, (n_iter, converged) = search.cost, search.labels.copy(), outcome
    if cost == inf:
        raise ValueError(
            f"the within-cluster scatter of X is singular from every start with k = {k}: some "
            "column, or sum of columns, is constant within clusters. Use criterion='trace'"
        )
    return _result(sample, labels, k, criterion, cost, n_iter, converged, workers)


def _result(
    sample: Sample,
    labels: np.ndarray,
    k: int,
    criterion: str,
    cost: float,
    n_iter: int,
    converged: bool,
    workers: int,
) -> ScatterPartition:
    centers, sizes = cluster_means(sample.data, labels, k)
    occupied = int(labels[0])
    centers[sizes == 0] = centers[occupied]
    value = sse = sum_of_squares(sample.data, centers, labels, workers)
    within = None
    if sse == 0:
        warn_if_too_few_rows(centers, sizes > 0, stacklevel=3)
    if criterion != "trace":
        gaps = sample.X - centers[labels]
        with one_thread():
            within = gaps.T @ gaps
            value = float(np.linalg.slogdet(within)[1])
        # With T = I, W⁻¹B is W⁻¹ - I.
        inverse = {"hotelling": sample.data.d, "largest-root": 1}
        value = exp(-cost) - inverse[criterion] if criterion in inverse else value
    return ScatterPartition(
        labels,
        centers,
        sse,
        n_iter,
        converged,
        "friedman-rubin",
        sample.names,
        criterion,
        value,
        within,
    )

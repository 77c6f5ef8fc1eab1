"""Do one sample's clusters predict another's?"""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from ..._inputs import partitions
from ..._inputs.arrays import as_matrix, check_same_columns, names_of
from ..._inputs.incomplete import take_rows
from ..._inputs.options import Seed, as_count, as_workers
from ..._resampling import resample
from ...measures.pairs import MetricLike, Pairs, is_plain_euclidean
from ...methods.dispatch import Clusterer, MethodLike
from ...methods.partitioning.nearest import nearest_labels
from ...stopping.scatter import centroids
from .. import agreement
from ..rows import as_clusterer, as_rows

# Given the rows of one sample and their labels, it labels the rows of another.
Classifier = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False, repr=False)
class Replication:
    """How well one sample's clusters predict another's, in each split and on average."""

    k: int
    adjusted_rand_by_split: np.ndarray
    kappa_by_split: np.ndarray

    @property
    def adjusted_rand(self) -> float:
        return float(self.adjusted_rand_by_split.mean())

    @property
    def kappa(self) -> float:
        return float(self.kappa_by_split.mean())

    @property
    def adjusted_rand_sd(self) -> float:
        """The standard deviation over splits; NaN with only one."""
        return _deviation(self.adjusted_rand_by_split)

    @property
    def kappa_sd(self) -> float:
        return _deviation(self.kappa_by_split)

    def __repr__(self) -> str:
        n_splits = len(self.kappa_by_split)
        rand, kappa = (
            f"{values.mean():.3f}" + f" ± {_deviation(values):.3f}" * (n_splits > 1)
            for values in (self.adjusted_rand_by_split, self.kappa_by_split)
        )
        return f"Replication(k={self.k}, adjusted_rand={rand}, kappa={kappa}, {n_splits=})"


def _deviation(values: np.ndarray) -> float:
    return float(values.std(ddof=1)) if len(values) > 1 else np.nan


def replicate(
    X: Any,
    k: int,
    method: MethodLike = "ward",
    *,
    second: Any = None,
    n_splits: int = 50,
    metric: MetricLike = "euclidean",
    rng: Seed = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
    **options: Any,
) -> Replication:
    """McIntyre and Blashfield's two-sample cross-validation.

    Cluster one half of the rows, and give each row of the other half its nearest centroid. Then
    cluster that other half itself, and compare its two labellings.

    Parameters
    ----------
    X : array_like or frame of shape (n, d), or Dissimilarity
    k : int
    method : str or callable
        Any clustering method's name, or ``method(data, k)``. It is given `metric` and `options`.
    second : array_like or frame of shape (m, d), optional
        A second sample on the same scales. It is compared once with all of `X`, with no splitting.
    n_splits : int
    rng, workers, executor, progress
        As in `structure_test`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(60, 2)) + 10 * (np.arange(60) % 2)[:, None]
    >>> replicate(X, 2, rng=0)
    Replication(k=2, adjusted_rand=1.000 ± 0.000, kappa=1.000 ± 0.000, n_splits=50)
    """
    clusterer, n_splits = as_clusterer(method, metric, options), as_count(n_splits, "n_splits")
    if second is None:
        data, n_first = as_rows(X, metric, "X", 4), None
        k = as_count(k, "k", 2, len(data) // 2)
    else:
        samples = as_matrix(X, "X", min_rows=2), as_matrix(second, "second", min_rows=2)
        try:
            check_same_columns(second, samples[1], samples[0].shape[1], names_of(X))
        except ValueError as error:
            raise ValueError("second must have the same columns as X, in order") from error
        data, n_first, n_splits = np.concatenate(samples), len(samples[0]), 1
        k = as_count(k, "k", 2, min(map(len, samples)))
    classify = _classifier(clusterer.pairs(data), as_workers(workers))
    scores = resample(
        partial(_cross_validate, data, n_first, clusterer, k, classify),
        n_splits,
        rng=rng,
        workers=workers,
        executor=executor,
        progress=progress,
        description="splits",
    )
    return Replication(k, *np.array(scores).T)


def _cross_validate(
    data: Any,
    n_first: int | None,
    clusterer: Clusterer,
    k: int,
    classify: Classifier,
    index: int,
    rng: Generator,
) -> tuple[float, float]:
    n = len(data)
    in_first = rng.permutation(n) < n // 2 if n_first is None else np.arange(n) < n_first
    first, second = np.flatnonzero(in_first), np.flatnonzero(~in_first)
    taught, own = (clusterer.labels(take_rows(data, rows), k, rng) for rows in (first, second))
    if taught.max() < 0 or own.max() < 0:
        raise ValueError("the method put no row of one sample in any cluster")
    predicted = classify(first[taught >= 0], taught[taught >= 0], second)
    found = agreement.indices(predicted, own, ["adjusted_rand", "kappa"])
    return found["adjusted_rand"], found["kappa"]


def _classifier(pairs: Pairs, workers: int) -> Classifier:
    if is_plain_euclidean(pairs):
        X = pairs.recipe.tables[0]
        return partial(_nearest_centroid, np.ldexp(X, -np.frexp(abs(X).max())[1]))
    squares = pairs.square(workers)
    squares /= squares.max() or 1
    return partial(_nearest_implied_centroid, np.square(squares, out=squares))


def _nearest_centroid(
    X: np.ndarray, members: np.ndarray, labels: np.ndarray, others: np.ndarray
) -> np.ndarray:
    centers = centroids(X[members], labels)
    return nearest_labels(partitions.as_rows(X[others], 1), centers, 1)


def _nearest_implied_centroid(
    squares: np.ndarray, members: np.ndarray, labels: np.ndarray, others: np.ndarray
) -> np.ndarray:
    """By the mean squared dissimilarity to a cluster, less half of that within it.

    For Euclidean distances this is the squared distance to its centroid.
    """
    shares = np.zeros((len(squares), labels.max() + 1))
    shares[members, labels] = 1 / np.bincount(labels)[labels]
    shares = shares[:, shares.any(axis=0)]
    means = squares @ shares
    return (means[others] - (shares * means).sum(axis=0) / 2).argmin(axis=1)

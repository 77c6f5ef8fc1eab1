"""Hubert and Baker's (1977) permutation test against an independent partition."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from math import nan, sqrt
from typing import Any

import numpy as np

from ..._core.atoms import find_atoms
from ..._core.within_classes import sum_within
from ..._inputs.dissimilarity import Dissimilarity
from ..._inputs.incomplete import take_rows
from ..._inputs.options import Seed, as_labels, as_workers
from ..._resampling import resample
from ...measures.pairs import MetricLike, Pairs, as_pairs
from ...methods.dispatch import labels_of
from ...stopping.monte_carlo import pvalue
from ...stopping.pair_sums import PairSums
from ...stopping.partitions import Partitions
from ..rows import as_rows
from .printing import one_line

# Labels that can be shuffled in the time that a row, and a cell, of a cross-table is drawn.
_SHUFFLED_PER_ROW, _SHUFFLED_PER_CELL = 1000, 10


@dataclass(frozen=True, eq=False, repr=False)
class HubertBaker:
    """A sum over the ordered pairs of rows that share a class of the outside partition.

    `expected` and `sd` are its exact moments over all permutations; `sd` is NaN if it cannot vary.
    """

    statistic: float
    pvalue: float
    null_distribution: np.ndarray
    expected: float
    sd: float

    @property
    def z(self) -> float:
        return (self.statistic - self.expected) / self.sd

    def __repr__(self) -> str:
        return one_line(self, statistic=".6g", expected=".6g", z=".3g", pvalue=".4g")


def hubert_baker(
    data: Any,
    partition: Any,
    *,
    metric: MetricLike = "euclidean",
    n_resamples: int = 999,
    rng: Seed = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
) -> HubertBaker:
    """Test whether a partition, made without looking at the data, agrees with them.

    It is invalid for a partition that came from clustering these data.

    Parameters
    ----------
    data : vector of cluster labels, table of observations, or Dissimilarity
        For labels the statistic counts pairs that share a cluster, and large is significant.
        Otherwise it sums dissimilarities, and small is significant.
    partition : vector of labels
        Rows that are -1 here or among the cluster labels are left out.
    n_resamples, rng, workers, executor, progress
        As in `structure_test`.

    Examples
    --------
    >>> hubert_baker([0] * 10 + [1] * 10, list("a" * 9 + "b" * 11), rng=0).pvalue < 0.01
    True
    """
    data = labels_of(data)
    is_clustering = not isinstance(data, Dissimilarity) and np.ndim(data) == 1
    if is_clustering and len(data) != len(partition):
        raise ValueError(
            f"data is read as cluster labels, but has {len(data)} and partition has "
            f"{len(partition)}. For condensed distances, pass Dissimilarity(data)"
        )
    data = as_labels(data, None, "data")[0] if is_clustering else as_rows(data, metric, "data", 4)
    classes = as_labels(partition, len(data), "partition")[0]
    rows = np.flatnonzero((classes >= 0) & (data >= 0) if is_clustering else classes >= 0)
    if len(rows) < len(classes):
        classes, data = classes[rows], take_rows(data, rows) if len(rows) > 1 else data
    n = len(classes)
    if n < 4 or not 1 < len(np.unique(classes)) < n:
        raise ValueError(
            "partition must divide 4 or more rows into 2 or more classes, not all of 1"
        )

    within: Callable[[np.ndarray], float]
    if is_clustering:
        within, matrix, unit = partial(_pairs_together, data), _Margins.of_labels(data), 1.0
    else:
        pairs = as_pairs(data, metric, workers=as_workers(workers))
        sums = PairSums(pairs, Partitions(classes[None]), as_workers(workers))
        matrix = _Margins(sums.row_totals, np.nan_to_num(sums.deviation) ** 2)
        within, unit = partial(_sum_within, pairs), pairs.unit
    draw = partial(_shuffled, within, classes)
    if is_clustering:
        few, many = sorted([np.bincount(data), np.bincount(classes)], key=len)
        if len(few) * (_SHUFFLED_PER_ROW + _SHUFFLED_PER_CELL * len(many)) < n:
            draw = partial(_random_table, few, many)
    simulated = resample(
        draw,
        n_resamples,
        rng=rng,
        workers=workers,
        executor=executor,
        progress=progress,
        description="permutations",
    )
    observed, null, sign = within(classes), np.array(simulated), 1 if is_clustering else -1
    mean, sd = matrix.moments_with(_Margins.of_labels(classes))
    p = pvalue(sign * observed, sign * null)
    return HubertBaker(observed * unit, p, null * unit, mean * unit, sd * unit)


def _shuffled(
    within: Callable[[np.ndarray], float], classes: np.ndarray, index: int, rng: np.random.Generator
) -> float:
    return within(rng.permutation(classes))


def _random_table(
    row_sums: np.ndarray, column_sums: np.ndarray, index: int, rng: np.random.Generator
) -> float:
    """`_pairs_together` under a shuffle, from a cross-table drawn with the same chances."""
    total = 0.0
    for size in row_sums:
        counts = rng.multivariate_hypergeometric(column_sums, size)
        column_sums, total = column_sums - counts, total + int(counts @ (counts - 1))
    return total


def _pairs_together(clusters: np.ndarray, classes: np.ndarray) -> float:
    counts = np.unique(clusters * (classes.max() + 1) + classes, return_counts=True)[1]
    return float(counts @ (counts - 1))


def _sum_within(pairs: Pairs, classes: np.ndarray) -> float:
    order, starts, _ = find_atoms(classes[None], classes.max() + 1)
    return 2 * sum_within(pairs.source(scaled=True), order, starts)


@dataclass(frozen=True, eq=False)
class _Margins:
    """All that the permutation moments need of a symmetric matrix with a zero diagonal."""

    row_sums: np.ndarray
    variance: float  # of the entries off the diagonal

    @classmethod
    def of_labels(cls, labels: np.ndarray) -> _Margins:
        others = np.bincount(labels)[labels] - 1.0
        share = others.mean() / (len(labels) - 1)
        return cls(others, share * (1 - share))

    def moments_with(self, other: _Margins) -> tuple[float, float]:
        """Mantel's mean and deviation of Σ A_ij B_ij, from centred sums so that none cancels."""
        n = len(self.row_sums)
        cells = n * (n - 1.0)
        (q, r), (p, s) = ((cells * m.variance, n * m.row_sums.var()) for m in (self, other))
        variance = 2 * q * (p / cells) + 4 * (r - q) * ((s - p) / cells / (n - 2))
        variance += (2 * q - 4 * r) * ((2 * p - 4 * s) / cells / (n - 2) / (n - 3))
        mean = self.row_sums.sum() * (other.row_sums.sum() / cells)
        return float(mean), sqrt(variance) if variance > 0 else nan

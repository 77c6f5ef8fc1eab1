"""Bailey and Dubes's (1982) validity profiles of single clusters."""

from dataclasses import dataclass
from typing import Any

import numpy as np
lazy import pandas as pd

from ..._core.hypergeometric import log_choose, log_upper_tails
from ..._core.threshold_counts import count_by_threshold
from ..._inputs.memory import require_memory
from ..._inputs.options import as_count, as_labels, as_workers
from ...measures.pairs import MetricLike, as_pairs
from ...methods.dispatch import labels_of
from ...stopping.pair_ranks import sort_in_pieces

MAX_ROWS = 10_000  # every p-value is 0 or 1 by then


@dataclass(frozen=True, eq=False, repr=False)
class ValidityProfiles:
    """For each cluster (row) and threshold (column), log10 of a p-value. Low is valid.

    A threshold joins the `ranks` closest pairs: those whose dissimilarity is at most `thresholds`.
    """

    clusters: np.ndarray
    sizes: np.ndarray
    ranks: np.ndarray
    thresholds: np.ndarray
    compactness: np.ndarray
    isolation: np.ndarray

    def to_frame(self) -> pd.DataFrame:
        """One row for each cluster and threshold."""
        return pd.DataFrame(
            {
                "cluster": self.clusters.repeat(len(self.ranks)),
                "rank": np.tile(self.ranks, len(self.clusters)),
                "threshold": np.tile(self.thresholds, len(self.clusters)),
                "compactness": self.compactness.ravel(),
                "isolation": self.isolation.ravel(),
            }
        )

    def __repr__(self) -> str:
        least = self.to_frame().groupby("cluster")[["compactness", "isolation"]].min().round(1)
        least.insert(0, "size", self.sizes)
        return f"ValidityProfiles: least log10 p over {len(self.ranks)} thresholds\n{least}"


def validity_profiles(
    data: Any,
    labels: Any,
    *,
    metric: MetricLike = "euclidean",
    found_in_data: bool = True,
    conditional: bool = False,
    n_thresholds: int = 200,
    workers: int | None = None,
) -> ValidityProfiles:
    """How compact and how isolated each cluster is, against a random graph, at each threshold.

    The formulas are our reading of the method. Distances between points are never a random graph,
    so use the profiles to compare clusters, and `structure_test` to decide whether there are any.

    Parameters
    ----------
    data : array_like or frame of shape (n, d), or Dissimilarity; at most 10,000 rows
    labels : vector of n labels
    found_in_data : bool
        Multiply by the number of subsets of the cluster's size. False is for a priori classes.
    conditional : bool
        Take compactness given the number of linking pairs, and isolation given that of inner ones.
    n_thresholds : int
        The most to evaluate. Half are spaced evenly in rank, and half geometrically.

    Examples
    --------
    >>> profiles = validity_profiles([[0], [1], [3], [10], [14], [19]], [0, 0, 0, 1, 1, 1])
    >>> profiles.compactness.min(axis=1).round(2)
    array([-1.36,  0.  ])
    """
    workers, n_thresholds = as_workers(workers), as_count(n_thresholds, "n_thresholds", 2)
    pairs = as_pairs(data, metric, workers=workers)
    n, total = pairs.n, pairs.n * (pairs.n - 1) // 2
    codes, clusters = as_labels(labels_of(labels), n)
    if not len(clusters):
        raise ValueError("labels must put at least one row in a cluster, but all are -1")
    if n > MAX_ROWS:
        raise ValueError(f"data must have at most {MAX_ROWS:,} rows, got {n:,}: pass a sample")
    k, n_levels = len(clusters), min(n_thresholds, total)
    require_memory(
        8.0 * total + (160.0 + 16 * workers) * k * n_levels,
        f"validity profiles of {n:,} rows",
        "Pass a sample, or fewer thresholds.",
    )
    thresholds, ranks = _thresholds(pairs.condensed(workers), n_thresholds, workers)
    groups = codes % (k + 1)  # rows in no cluster come last
    counts = count_by_threshold(pairs.source(), groups, k + 1, thresholds, workers)
    inner, linking, sizes = counts[:k, 0], counts[:k, 1], np.bincount(groups)[:k]
    n_inner, n_linking = np.c_[sizes * (sizes - 1) // 2], np.c_[sizes * (n - sizes)]
    subsets = np.c_[np.array([log_choose(n, int(size)) for size in sizes])] if found_in_data else 0

    def log10_p(*population_marked_draws_hits: Any) -> np.ndarray:
        cases = np.stack(np.broadcast_arrays(*population_marked_draws_hits), -1, dtype=float)
        logs = log_upper_tails(cases.reshape(-1, 4)).reshape(k, -1)
        return (logs + subsets).clip(max=0) / np.log(10)

    population, draws = (total - n_linking, ranks - linking) if conditional else (total, ranks)
    compactness = log10_p(population, n_inner, draws, inner)
    population, draws = (total - n_inner, ranks - inner) if conditional else (total, ranks)
    isolation = log10_p(population, population - n_linking, draws, draws - linking)
    return ValidityProfiles(clusters, sizes, ranks, thresholds, compactness, isolation)


def _thresholds(values: np.ndarray, count: int, workers: int) -> tuple[np.ndarray, np.ndarray]:
    """Sorts `values`. Tied pairs enter together."""
    sort_in_pieces(values, workers)
    chosen = values
    if len(values) > count:
        even = np.linspace(len(values), 1, count - count // 2)
        chosen = values[np.r_[even, np.geomspace(1, len(values), count // 2)].astype(np.intp) - 1]
    thresholds = np.unique(chosen)
    return thresholds, values.searchsorted(thresholds, "right")

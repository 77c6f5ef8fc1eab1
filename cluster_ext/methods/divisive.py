"""Divisive clustering: from one cluster down to single rows."""

from typing import Any

import numpy as np

from .._core.bisection import best_bisection
from .._core.diana import split_by_diana
from .._core.numbering import linkage_matrix
from .._core.subtrees import across_merges
from .._inputs.options import Seed, as_workers, look_up
from .._inputs.seeds import as_generator
from ..measures.pairs import MetricLike
from .cuts import subtree_maxima
from .leaves import Leaves, as_leaves
from .ordination.classical import inner_products
from .tree import Tree
lazy from .partitioning import kmeans

EXHAUSTIVE_LIMIT = 25  # a cluster of this many rows has 17 million splits
_RESTARTS = 10


def _diana(leaves: Leaves, method: str, rng: Seed, workers: int) -> Tree:
    pairs = leaves.pairs
    merges = np.zeros((pairs.n - 1, 4))
    split_by_diana(pairs.source(scaled=True), merges, workers)
    # The order of splitting changes no split, so the diameters can be found afterwards.
    Z = linkage_matrix(merges, False, 1.0)
    merges[:, 2] = subtree_maxima(Z, across_merges(Z, pairs.source(scaled=True), None, workers))
    return Tree(linkage_matrix(merges, True, pairs.unit), method, leaves)


def _edwards(leaves: Leaves, method: str, rng: Seed, workers: int) -> Tree:
    pairs, generator = leaves.pairs, as_generator(rng)
    if leaves.is_euclidean:
        X = leaves.coordinates()
    elif pairs.n <= EXHAUSTIVE_LIMIT:
        distances = pairs.square(workers) / pairs.unit
    else:
        raise ValueError(
            f"method {method!r} is limited to {EXHAUSTIVE_LIMIT} rows, got {pairs.n:,}, unless "
            "they are complete observations under a Euclidean metric. Use 'diana'."
        )
    merges, pending, n_searched = np.zeros((pairs.n - 1, 4)), [np.arange(pairs.n)], 0
    for merge in merges[::-1]:
        rows = pending.pop()
        if not leaves.is_euclidean:
            products = inner_products(distances[np.ix_(rows, rows)])
            total, side = products.trace(), _best_side(products)
        else:
            points = X[rows] - X[rows[0]]
            points -= points.mean(axis=0)
            total = np.vdot(points, points)
            if len(rows) <= EXHAUSTIVE_LIMIT and total > 0:
                side = _best_side(points @ points.T)
            elif total > 0:
                side, n_searched = _two_means(points, generator, workers), n_searched + 1
            else:
                side = np.arange(len(rows)) < len(rows) // 2
        parts = rows[side], rows[~side]
        merge[:3] = parts[0][0], parts[1][0], np.sqrt(total)
        pending += [part for part in parts if len(part) > 1]
    merges[:, 2] = subtree_maxima(linkage_matrix(merges, False, 1.0), merges[:, 2])
    note = (
        f"Not exact: {n_searched} clusters of more than {EXHAUSTIVE_LIMIT} rows were split by the "
        f"best of {_RESTARTS} runs of 2-means."
    )
    Z = linkage_matrix(merges, True, pairs.unit)
    return Tree(Z, method, leaves, squared=True, notes=(note,) if n_searched else ())


def _best_side(products: np.ndarray) -> np.ndarray:
    return (best_bisection(products) >> np.arange(len(products))) & 1 == 1


def _two_means(points: np.ndarray, rng: np.random.Generator, workers: int) -> np.ndarray:
    points = points / abs(points).max()  # K-means refuses extreme units
    found = kmeans(points, 2, method="hartigan-wong", n_init=_RESTARTS, rng=rng, workers=workers)
    return found.labels == 0


METHODS = {"diana": _diana, "edwards": _edwards}


def divide(
    data: Any,
    method: str = "diana",
    *,
    metric: MetricLike = "euclidean",
    missing: str = "raise",
    rng: Seed = 0,
    workers: int | None = None,
    **metric_options: Any,
) -> Tree:
    """Build a tree by splitting clusters until every row stands alone.

    Parameters
    ----------
    data : array_like or frame of shape (n, d), or Dissimilarity
    method : {"diana", "edwards"}
        "diana" grows a splinter group from the most remote row; a height is a cluster's diameter.
        "edwards" is Edwards and Cavalli-Sforza's split of least sum of squares; a height is the
        root of a cluster's sum of squares. It tries every split of up to 25 rows, and above that
        uses restarted 2-means and says so in the tree's `notes`.
    metric, missing, workers
        As for `agglomerate`.
    rng : seed or Generator
        For the 2-means of "edwards". The default gives the same tree on every run.

    Examples
    --------
    >>> divide([[0], [1], [3], [7], [15]]).linkage[:, 2]
    array([ 1.,  3.,  7., 15.])
    """
    workers, build = as_workers(workers), look_up(METHODS, method, "method")
    leaves = as_leaves(data, metric, metric_options, None, missing, workers)
    leaves.require_non_negative(f"method {method!r} compares distances")
    return build(leaves, method, rng, workers)

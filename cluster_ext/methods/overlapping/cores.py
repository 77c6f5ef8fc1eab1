"""Ling's (k, r)-clusters: connected sets in which every member has k close neighbours."""

from math import inf
from typing import Any

import numpy as np

from ..._inputs.options import as_count, as_number, as_workers
from ...measures.pairs import MetricLike, Stored
from ..linkage import LINKAGES, build_linkage
from .limits import limited_pairs
from .result import OverlappingClusters, listing_order


def ling(
    data: Any,
    k: int,
    level: float | None = None,
    *,
    min_isolation: int = 1,
    metric: MetricLike = "euclidean",
    workers: int | None = None,
    **options: Any,
) -> OverlappingClusters:
    """Ling's (k, r)-clusters, which for one k are nested or disjoint. k = 1 is single linkage.

    A cluster is a maximal connected set in which each member is linked to at least k others, when
    the r least dissimilarities are the links. Tied dissimilarities all take their highest rank.

    Parameters
    ----------
    data : array_like of shape (n, d), or Dissimilarity; n <= 5,000
    k : int, from 1 to n − 1
    level : float, optional
        Keep only the clusters that exist at this dissimilarity. By default, those of every level.
    min_isolation : int
        Keep only the clusters that stay unchanged for at least this many ranks.

    Returns
    -------
    OverlappingClusters
        Its `details` give the "level" and "rank" at which each cluster forms, and its "isolation":
        the ranks until it grows, infinite for the set of all objects.

    Examples
    --------
    >>> ling([[0], [1], [2], [5.5], [9], [10], [11]], k=2, level=3).clusters
    [[0, 1, 2], [4, 5, 6]]
    """
    workers, min_isolation = as_workers(workers), as_count(min_isolation, "min_isolation")
    level = None if level is None else as_number(level, "level")
    pairs = limited_pairs(data, metric, options, workers, "ling")
    n, k = pairs.n, as_count(k, "k", 1, pairs.n - 1)
    entries, ranked = _entry_levels(pairs.square(workers), k), pairs.condensed(workers)
    # A link counts once both its ends are in the core, so the clusters are single linkage's.
    delayed, stop = np.empty(len(ranked)), 0
    for item in range(n - 1):
        start, stop = stop, stop + n - 1 - item
        own, later = entries[item], entries[item + 1 :]
        links, out = ranked[start:stop], delayed[start:stop]
        np.maximum(links, np.maximum(own, later), out=out)
    ranked.sort()
    tree = build_linkage(Stored(delayed, "data", workers), LINKAGES["single"], workers)

    members = np.eye(2 * n - 1, n, dtype=bool)
    ends = np.full(2 * n - 1, inf)
    for node, (left, right) in enumerate(tree[:, :2].astype(np.intp), n):
        members[node] = members[left] | members[right]
        ends[[left, right]] = tree[node - n, 2]
    members, starts, ends = members[n:], tree[:, 2], ends[n:]
    ranks = ranked.searchsorted(starts, "right")
    isolation = np.where(ends < inf, ranked.searchsorted(ends, "right") - ranks, inf)
    wanted = isolation >= min_isolation
    if level is not None:
        wanted &= (starts <= level) & (level < ends)
    kept = np.flatnonzero(wanted)[listing_order(members[wanted].T)]
    details = {"level": starts[kept], "rank": ranks[kept], "isolation": isolation[kept]}
    return OverlappingClusters(members[kept].T, f"Ling (k={k})", pairs.names, details=details)


def _entry_levels(square: np.ndarray, k: int) -> np.ndarray:
    """The least level at which each object has k neighbours that each have k, and so on.

    Objects are peeled off, the one with the farthest k-th remaining neighbour first. The diagonal
    of `square` is overwritten.
    """
    n = len(square)
    np.fill_diagonal(square, inf)
    remaining = np.ones(n, bool)
    radii, counts, entries = np.empty(n), np.zeros(n, np.intp), np.empty(n)
    level = inf
    for _ in range(n - k):
        for item in np.flatnonzero(remaining & (counts < k)):
            row = square[item][remaining]
            row.partition(k - 1)
            radii[item] = row[k - 1]
            counts[item] = np.count_nonzero(row <= radii[item])
        loosest = radii.argmax()
        entries[loosest] = level = min(level, radii[loosest])
        remaining[loosest], radii[loosest] = False, -inf
        counts -= square[loosest] <= radii
    entries[remaining] = level
    return entries

"""Clusters of the graph that links two objects when their dissimilarity is at most a level."""

from collections.abc import Callable
from math import inf
from typing import Any

import numpy as np

from ..._core.bit_graphs import threshold_graph, unlinked
from ..._core.closure import Closure
from ..._inputs.dissimilarity import Dissimilarity
from ..._inputs.options import as_count, as_number, as_workers
from ...measures.pairs import MetricLike, Pairs
from .graphs import maximal_cliques, maximal_two_clubs, within_links
from .limits import limited_pairs
from .result import OverlappingClusters

MAX_CLUSTERS = 10_000
MAX_K = 10  # B_k looks for cliques of k objects, at a cost exponential in k


def bk(
    data: Any,
    k: int,
    level: float,
    *,
    min_size: int = 1,
    max_clusters: int = MAX_CLUSTERS,
    metric: MetricLike = "euclidean",
    workers: int | None = None,
    **options: Any,
) -> OverlappingClusters:
    """Jardine and Sibson's B_k clusters at one level: any two share at most k − 1 objects.

    Cliques that share k objects are fused, until none do. B_1 is single linkage.

    Parameters
    ----------
    data : array_like of shape (n, d), or Dissimilarity; n <= 5,000
    k : int, from 1 to 10
    level : float
        Objects are linked where their dissimilarity is at most this.
    min_size : int
        Smaller clusters are left out of the result.
    max_clusters : int
        More clusters than this, of any size, raise ValueError.
    metric, **options
        How observations are compared, as in `cluster_ext.distance.pdist`.

    Examples
    --------
    >>> bk([[0, 0], [0, 1], [1, 0.5], [2, 0], [2, 1]], k=2, level=1.2).clusters
    [[0, 1, 2], [2, 3, 4]]
    """
    k, workers = as_count(k, "k", 1, MAX_K), as_workers(workers)
    pairs = limited_pairs(data, metric, options, workers, "bk")

    def find(graph: np.ndarray, cap: int) -> list[np.ndarray]:
        closed = unlinked(pairs.n)
        Closure(closed, k, None).add_graph(graph)
        return maximal_cliques(closed, cap)

    return _at_level(f"B_{k}", find, pairs, level, min_size, max_clusters, workers)


def bk_dissimilarity(
    data: Any,
    k: int,
    *,
    metric: MetricLike = "euclidean",
    workers: int | None = None,
    **options: Any,
) -> Dissimilarity:
    """The level at which each pair first shares a B_k cluster: all levels of `bk` at once.

    Its distinct values are the levels at which the clusters change. For k = 1 it is the cophenetic
    distance of single linkage, and it rises with k towards the dissimilarities themselves.

    Examples
    --------
    >>> bk_dissimilarity([[0], [1], [3], [7]], k=2).values
    array([1., 3., 6., 2., 6., 4.])
    """
    k, workers = as_count(k, "k", 1, MAX_K), as_workers(workers)
    pairs = limited_pairs(data, metric, options, workers, "bk_dissimilarity")
    lengths = pairs.condensed(workers)
    levels = np.full(len(lengths), inf)
    closure, count = Closure(unlinked(pairs.n), k, levels), 4 * k * pairs.n
    # The shortest links join most other pairs, which then need no sorting.
    while len(left := lengths[unjoined := levels == inf]):
        last = min(count, len(left)) - 1
        left.partition(last)
        batch = np.flatnonzero(unjoined & (lengths <= left[last]))
        batch = batch[lengths[batch].argsort()]
        closure.add_pairs(batch, lengths[batch])
        count *= 8
    return Dissimilarity(levels, pairs.names)


def cliques(
    data: Any,
    level: float,
    links: int = 1,
    *,
    min_size: int = 1,
    max_clusters: int = MAX_CLUSTERS,
    metric: MetricLike = "euclidean",
    workers: int | None = None,
    **options: Any,
) -> OverlappingClusters:
    """Peay's cliques: the maximal sets whose members are all at most `links` links apart.

    A path may pass through outsiders. One link gives the overlapping form of complete linkage, and
    n − 1 give single linkage. The other parameters are those of `bk`.

    Examples
    --------
    >>> cliques([[0], [1], [2], [3], [9]], level=1, links=2).clusters
    [[0, 1, 2], [1, 2, 3], [4]]
    """
    links, workers = as_count(links, "links"), as_workers(workers)
    pairs = limited_pairs(data, metric, options, workers, "cliques")

    def find(graph: np.ndarray, cap: int) -> list[np.ndarray]:
        return maximal_cliques(within_links(graph, links), cap)

    return _at_level("cliques", find, pairs, level, min_size, max_clusters, workers)


def two_diameter(
    data: Any,
    level: float,
    *,
    min_size: int = 1,
    max_clusters: int = MAX_CLUSTERS,
    metric: MetricLike = "euclidean",
    workers: int | None = None,
    **options: Any,
) -> OverlappingClusters:
    """Hubert's clusters: the maximal sets in which any two are linked, or linked to a third member.

    The parameters are those of `bk`. The search also stops, with ValueError, once it has met twice
    `max_clusters` candidate sets.

    Examples
    --------
    >>> two_diameter([[0], [1], [2], [3], [9]], level=1).clusters
    [[0, 1, 2], [1, 2, 3], [4]]
    """
    workers = as_workers(workers)
    pairs = limited_pairs(data, metric, options, workers, "two_diameter")
    find = maximal_two_clubs
    return _at_level("two-diameter", find, pairs, level, min_size, max_clusters, workers)


def _at_level(
    method: str,
    find: Callable[[np.ndarray, int], list[np.ndarray]],
    pairs: Pairs,
    level: float,
    min_size: int,
    max_clusters: int,
    workers: int,
) -> OverlappingClusters:
    level, min_size = as_number(level, "level"), as_count(min_size, "min_size")
    max_clusters = as_count(max_clusters, "max_clusters")
    graph = threshold_graph(pairs.source(), level, workers)
    found = [members for members in find(graph, max_clusters) if len(members) >= min_size]
    found.sort(key=lambda members: members.astype(">u4").tobytes())  # in dictionary order
    membership = np.zeros((len(found), pairs.n), bool)
    for row, members in zip(membership, found, strict=True):
        row[members] = True
    return OverlappingClusters(membership.T, method, pairs.names)

"""Corter and Tversky's extended trees: an additive tree, plus marked sets that cut across it."""

from typing import Any

import numpy as np

from ..._core.bit_graphs import link, subgraph, unlinked
from ..._core.clique_search import Cliques
from ..._inputs.options import as_count, as_workers
from ..._thread_limits import one_thread
from ...measures.pairs import MetricLike
from .additive_tree import Sides, crossing_scores, join_neighbors
from .extended_result import ExtendedTree
from .least_squares import nonnegative_weights
from .limits import limited_pairs

MAX_OBJECTS = 300
MAX_MARKED = 50
_NEGLIGIBLE = 1e-9  # a score or a weight, as a share of the largest dissimilarity
_PAIRS_PER_MARK = 20  # the best-scored pairs of subtrees that become candidates


def extended_tree(
    data: Any,
    n_marked: int = 5,
    *,
    metric: MetricLike = "euclidean",
    workers: int | None = None,
    **options: Any,
) -> ExtendedTree:
    """Fit each dissimilarity as the summed weights of the sets that hold just one of the pair.

    The sets are the branches of a neighbour-joining tree, and up to `n_marked` unions of its
    subtrees. The weights are by non-negative least squares.

    Parameters
    ----------
    data : array_like of shape (n, d), or Dissimilarity; 4 <= n <= 300
    n_marked : int, from 0 to 50
        With 0, the result is an additive tree.

    Examples
    --------
    >>> from cluster_ext import Dissimilarity
    >>> square = Dissimilarity([4, 3, 5, 5, 3, 4], names=["a", "b", "c", "d"])
    >>> tree = extended_tree(square)
    >>> tree.weights.round(6), tree.details["marked"], round(tree.fit, 6)
    (array([2., 1.]), array([False,  True]), 1.0)
    """
    n_marked, workers = as_count(n_marked, "n_marked", 0, MAX_MARKED), as_workers(workers)
    pairs = limited_pairs(data, metric, options, workers, "extended_tree", MAX_OBJECTS)
    if (n := pairs.n) < 4:
        raise ValueError(f"data must have at least 4 objects, got {n}")
    distances = pairs.square(workers)
    if distances.min() < 0:
        raise ValueError(
            f"data must not be negative to be read as path lengths, but the least is "
            f"{distances.min():g}: add a constant, which changes only the leaves' branches"
        )
    unit = distances.max() or 1.0
    distances /= unit
    with one_thread():
        sides = join_neighbors(distances)
        sets = sides.members[: 2 * n - 3]
        if n_marked:
            sets = _add_marked(sets, _candidates(sides, distances, n_marked), distances, n_marked)
        weights = nonnegative_weights(_split_by_both(sets, sets), _split_sums(sets, distances))
    weights[weights < _NEGLIGIBLE] = 0
    kept = n + np.flatnonzero(weights[n:])
    upper = ~np.tri(n, dtype=bool)
    apart = (sets.T * weights) @ ~sets
    errors, spread = np.square((apart + apart.T - distances)[upper]).mean(), distances[upper].var()
    return ExtendedTree(
        sets[kept].T,
        "extended tree",
        pairs.names,
        weights[kept] * unit,
        float(1 - errors / spread) if spread > _NEGLIGIBLE**2 else 1.0,
        details={"marked": kept >= 2 * n - 3},
        leaf_weights=weights[:n] * unit,
    )


def _candidates(sides: Sides, distances: np.ndarray, n_marked: int) -> np.ndarray:
    """The best-scored pairs of subtrees, and the cliques that they form as they are added."""
    scores = np.triu(crossing_scores(sides, distances), 1)
    best = np.argsort(-scores, axis=None, kind="stable")[: _PAIRS_PER_MARK * (n_marked + 2)]
    best = best[scores.flat[best] > _NEGLIGIBLE]
    subtrees, ends = np.unique(np.unravel_index(best, scores.shape), return_inverse=True)
    graph, members = unlinked(len(subtrees)), sides.members[subtrees]
    near = [{subtree} for subtree in range(len(subtrees))]
    found = []
    for x, y in ends.reshape(2, -1).T.tolist():
        link(graph, x, y)
        near[x].add(y)
        near[y].add(x)
        common = np.fromiter(near[x] & near[y], np.intp)
        cliques = [common[clique] for clique in Cliques(subgraph(graph, common))]
        found += [members[parts].any(axis=0) for parts in [[x, y], *cliques]]
    sets = np.array(found, bool).reshape(-1, len(distances))
    # A set and its complement split the same pairs. The smaller is the one that reads as a cluster.
    return np.unique(sets ^ (2 * sets.sum(axis=1, keepdims=True) > len(distances)), axis=0)


def _add_marked(
    sets: np.ndarray, candidates: np.ndarray, distances: np.ndarray, n_marked: int
) -> np.ndarray:
    """Forward selection: each time, the candidate that a positive weight would help the most."""
    sums, lengths = _split_sums(candidates, distances), _split_counts(candidates)
    for _ in range(n_marked if len(candidates) else 0):
        gram, cross = _split_by_both(sets, sets), _split_by_both(sets, candidates)
        weights = nonnegative_weights(gram, _split_sums(sets, distances))
        used = weights > 0
        slopes = sums - weights @ cross
        projected = np.linalg.solve(gram[used][:, used], cross[used])
        novelty = lengths - (cross[used] * projected).sum(axis=0)
        gains = slopes / np.sqrt(np.where(novelty > 1e-6, novelty, np.inf))
        if gains.max() <= _NEGLIGIBLE * len(distances):
            break
        sets = np.r_[sets, candidates[[gains.argmax()]]]
    return sets


def _split_counts(sets: np.ndarray) -> np.ndarray:
    return sets.sum(axis=1) * (~sets).sum(axis=1)


def _split_sums(sets: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """Σ d over the pairs that each set splits."""
    return (sets @ distances * ~sets).sum(axis=1)


def _split_by_both(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each set of `first` and each of `second`, the number of pairs that both split."""
    both = first.astype(np.float64) @ second.T
    only_first, only_second = first.sum(axis=1)[:, None] - both, second.sum(axis=1) - both
    neither = first.shape[1] - both - only_first - only_second
    return both * neither + only_first * only_second

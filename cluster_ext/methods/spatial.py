"""Linkages that search a k-d tree of the observations, in memory linear in n."""

from collections.abc import Callable

import numpy as np

from .._core.boruvka import spanning_tree
from .._core.centroids import Centroids
from .._core.clusters import merge_closest
from .._core.kd_tree import KdTree
from .._inputs.memory import require_memory
from ..measures.pairs import Computed
from .distinct import Distinct
from .stages import STAGES_FROM
from .unpruned import centroid_on_rows, ward_in_stages

# For each kernel, the norm that orders pairs as it does, and its value from that norm's square.
_NORMS: dict[tuple[str, str], tuple[str, Callable[[np.ndarray], np.ndarray]]] = {
    ("squared", "root"): ("euclidean", np.sqrt),
    ("squared", "sum"): ("euclidean", np.positive),
    ("product", "cosine"): ("euclidean", lambda chord: np.minimum(chord / 2, 2)),
    ("absolute", "sum"): ("cityblock", np.sqrt),
    ("largest", "sum"): ("chebyshev", np.sqrt),
}


def _distinct(X: np.ndarray) -> Distinct:
    n, d = X.shape
    require_memory(n * (30.0 * d + 250), f"linkage of {n:,} rows", "Use fewer rows or columns.")
    return Distinct(X)


def merge_centroids(
    X: np.ndarray, method: str, weights: np.ndarray | None, workers: int
) -> np.ndarray:
    """Ward, centroid or median merges (row, row, height, unused). Weights are positive.

    Ward's merges are in no order of height.
    """
    distinct = _distinct(X)
    sizes = distinct.sizes(weights)
    # The tree screens in float32, so it sees sizes relative to the largest.
    unit = 2.0 ** int(np.log2(sizes.max()))
    sizes /= unit
    tree = KdTree(distinct.points, "euclidean", sizes if method == "ward" else None, True, workers)
    heights = distinct.remaining[:, 2]
    way = _better_than(tree, method)
    if way and (merges := way(distinct.points, sizes, workers)) is not None:
        distinct.remaining[:] = merges
        distinct.name_rows(slice(None))
    else:
        merge_closest(Centroids(tree, sizes[tree.rows], method), distinct.remaining)
        distinct.name_rows(tree.rows)
        heights *= 2 if method == "ward" else 1
    np.sqrt(np.maximum(heights, 0) * (unit if method == "ward" else 1), out=heights)
    return distinct.merges


def _better_than(tree: KdTree, method: str) -> Callable[..., np.ndarray | None] | None:
    """Another way to link the tree's points, if its searches measure too many features."""
    features = tree.effort * 64 / tree.n * tree.d  # for each other point
    if tree.n <= STAGES_FROM:
        return None
    if method == "ward" and features > 2.5 + tree.d / 8:
        return ward_in_stages
    return centroid_on_rows if method == "centroid" and features > 35 + tree.d / 10 else None


def tree_beats_prim(tree: KdTree, n: int) -> bool:
    """Compare rough nanoseconds for one row against 64 others, a leaf's worth."""
    d, scanned = tree.d, tree.effort * 64 / tree.n
    # The last rounds search between far groups, which boxes prune less as d grows.
    boruvka = scanned * (10 + 3 * d) + min(1.0, 20 * scanned) * d * d / 60
    return boruvka * tree.n**2 < (19 + 0.64 * d) * n**2


def merge_by_boruvka(pairs: Computed, workers: int) -> np.ndarray | None:
    """Single linkage's edges, or None where a k-d tree cannot beat measuring every pair."""
    recipe = pairs.recipe
    if (recipe.term, recipe.finish) not in _NORMS:
        return None
    norm, from_square = _NORMS[recipe.term, recipe.finish]
    X = recipe.unweighted_points()
    distinct = _distinct(X)
    tree = KdTree(distinct.points, norm, None, False, workers)
    if not tree_beats_prim(tree, len(X)):
        return None
    if tree.n > 1:
        spanning_tree(tree, distinct.remaining)
    distinct.name_rows(tree.rows)
    distinct.remaining[:, 2] = from_square(distinct.remaining[:, 2])
    return distinct.merges

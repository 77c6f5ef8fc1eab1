"""Single linkage by searching a k-d tree of the observations, in memory linear in n."""

from collections.abc import Callable

import numpy as np

from .._core.boruvka import spanning_tree
from .._core.kd_tree import KdTree
from ..measures.pairs import Computed
from .distinct import distinct_points

# For each kernel, the norm that orders pairs as it does, and its value from that norm's square.
_NORMS: dict[tuple[str, str], tuple[str, Callable[[np.ndarray], np.ndarray]]] = {
    ("squared", "root"): ("euclidean", np.sqrt),
    ("squared", "sum"): ("euclidean", np.positive),
    ("product", "cosine"): ("euclidean", lambda chord: np.minimum(chord / 2, 2)),
    ("absolute", "sum"): ("cityblock", np.sqrt),
    ("largest", "sum"): ("chebyshev", np.sqrt),
}


def tree_beats_prim(tree: KdTree, n: int) -> bool:
    """Compare rough nanoseconds for one row against 64 others, a leaf's worth."""
    d, scanned = tree.d, tree.scanned_share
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
    distinct = distinct_points(X)
    tree = KdTree(distinct.points, norm, None, False, workers)
    if not tree_beats_prim(tree, len(X)):
        return None
    if tree.n > 1:
        spanning_tree(tree, distinct.remaining)
    distinct.name_rows(tree.rows)
    distinct.remaining[:, 2] = from_square(distinct.remaining[:, 2])
    return distinct.merges

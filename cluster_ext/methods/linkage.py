"""Lance-Williams linkages, and the choice of the algorithm that builds each tree."""

from functools import lru_cache

import numpy as np

from .._core.chain import Prim, RowChain
from .._core.clusters import merge_closest
from .._core.metrics import Kernel, Points
from .._core.numbering import linkage_matrix
from .._core.source import Source
from .._core.square import square_linkage
from .._inputs.arrays import is_plain_table
from ..measures.pairs import Computed, Pairs, Stored, is_plain_euclidean
from ..measures.recipes import Recipe
from .coordinates import points_behind, restore_heights
from .rows import Linkage, new_rows
from .spatial import merge_by_boruvka, merge_centroids
from .stages import STAGES_FROM, Stages

LINKAGES = {
    "single": Linkage("single", "prim"),
    "complete": Linkage("complete", "chain"),
    "average": Linkage("average", "chain"),
    "weighted": Linkage("weighted", "chain"),
    "ward": Linkage("ward", "chain", rooted=True),
    "centroid": Linkage("centroid", "queue", rooted=True),
    "median": Linkage("median", "queue", rooted=True),
}

# Up to this many rows, trees come from the square matrix, and ties fall as SciPy's do.
SQUARE_LIMIT = 500
_FEW_WIDE_ROWS, _WIDE = 4000, 32  # a tree prunes too little of such a table to beat making rows
_SKETCH_FROM = 6  # columns; with fewer, a distance costs little more than its bound
_POINTS_FROM = 2000  # objects; the matrix of fewer is in cache, and as quick as their points


def build_linkage(pairs: Pairs, method: Linkage, workers: int) -> np.ndarray:
    """SciPy's linkage matrix, by the quickest exact route."""
    Z = sketch = None
    if isinstance(pairs, Stored) and method.rooted:
        if pairs.has_negatives:
            raise ValueError(
                f"{method.update} linkage squares distances, so they must not be negative; "
                f"the least is {pairs.lowest:g}"
            )
        if method.driver == "queue" and pairs.n > _POINTS_FROM:
            Z = _from_points_behind(pairs, method, workers)
    elif isinstance(pairs, Computed) and pairs.n > SQUARE_LIMIT:
        n, d = pairs.X.shape
        if n > _FEW_WIDE_ROWS or d < _WIDE:
            Z = _from_tree(pairs, method, workers)
        if Z is None and method.driver == "chain" and n > STAGES_FROM and d >= _SKETCH_FROM:
            sketch = pairs.recipe.sketch()
    if Z is None:
        Z = linkage_of(pairs.source(scaled=True), method, None, pairs.unit, workers, sketch)
    return Z


def _from_tree(pairs: Computed, method: Linkage, workers: int) -> np.ndarray | None:
    if method.rooted and is_plain_euclidean(pairs):
        merges = merge_centroids(pairs.recipe.tables[0], method.update, None, workers)
        return linkage_matrix(merges, method.driver != "queue", pairs.unit)
    if method.driver == "prim" and (edges := merge_by_boruvka(pairs, workers)) is not None:
        return linkage_matrix(edges, True, pairs.unit)
    return None


def _from_points_behind(pairs: Stored, method: Linkage, workers: int) -> np.ndarray | None:
    if (points := points_behind(pairs, workers)) is None:
        return None
    Z = linkage_matrix(merge_centroids(points, method.update, None, workers), False, pairs.unit)
    restore_heights(Z, pairs)
    return Z


def linkage_of(
    source: Source,
    method: Linkage,
    weights: np.ndarray | None,
    unit: float,
    workers: int,
    sketch: Source | None = None,
) -> np.ndarray:
    """SciPy's linkage matrix from a Source alone, with its heights times `unit`."""
    n, (update, driver, rooted, coefficients) = source.n, method
    if n <= SQUARE_LIMIT:
        return square_linkage(source, False, update, driver, rooted, coefficients, weights, unit)
    # Prim's algorithm computes each distance once, so stages would gain it nothing.
    if n > STAGES_FROM and (driver == "chain" or (driver == "prim" and source.is_stored)):
        return linkage_matrix(Stages(source, sketch, method, weights, workers).run(), True, unit)
    # The rows get no name here, so that the traceback of a MemoryError does not keep them.
    merges = np.empty((n - 1, 4))
    if driver == "queue":
        merge_closest(new_rows(source, method, weights, workers), merges)
    else:
        chain = Prim if driver == "prim" else RowChain
        chain(new_rows(source, method, weights, workers)).run(merges)
    return linkage_matrix(merges, driver != "queue", unit)


def plain_small_linkage(y: object, method: Linkage) -> np.ndarray | None:
    """The Euclidean tree of a small table that needs nothing done to it; otherwise None.

    Reading the input in general would take as long as a tree of 40 rows.
    """
    if not is_plain_table(y) or len(y) > SQUARE_LIMIT or len(y) == y.shape[1]:
        return None
    update, driver, rooted, coefficients = method
    squared = driver == "queue"
    source = Points(_euclidean_kernel(y.shape[1], squared), y)
    return square_linkage(source, squared, update, driver, rooted, coefficients, None, 1.0)


@lru_cache(64)
def _euclidean_kernel(d: int, squared: bool) -> Kernel:
    return Recipe([np.empty((0, d))], "squared", "sum" if squared else "root").kernel()

"""Lance-Williams linkages, and the choice of the algorithm that builds each tree."""

from dataclasses import replace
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
from .centroids import merge_centroids
from .coordinates import points_behind, restore_heights
from .distinct import Distinct
from .rows import Linkage, new_rows
from .spatial import merge_by_boruvka
from .stages import FEW_OBJECTS, STAGES_FROM, Stages

LINKAGES = {
    "single": Linkage("single", "prim"),
    "complete": Linkage("complete", "chain"),
    "average": Linkage("average", "chain"),
    "weighted": Linkage("weighted", "chain"),
    "ward": Linkage("ward", "chain", rooted=True),
    "centroid": Linkage("centroid", "queue", rooted=True),
    "median": Linkage("median", "queue", rooted=True),
}
_BY_MEMBERS = ("single", "complete", "average", "weighted")  # equal rows join at no cost to these

# Up to this many rows, trees come from the square matrix, and ties fall as SciPy's do.
SQUARE_LIMIT = 500
_FEW_WIDE_ROWS, _WIDE = 4000, 32  # a tree prunes too little of such a table to beat making rows
_SKETCH_FROM = 6  # columns; with fewer, a distance costs little more than its bound
_POINTS_FROM = 2000  # objects; the matrix of fewer is in cache, and as quick as their points


def build_linkage(pairs: Pairs, method: Linkage, workers: int) -> np.ndarray:
    """SciPy's linkage matrix, by the quickest exact route."""
    Z = None
    if isinstance(pairs, Stored) and method.rooted:
        if pairs.has_negatives:
            raise ValueError(
                f"{method.update} linkage squares distances, so they must not be negative; "
                f"the least is {pairs.lowest:g}"
            )
        if method.driver == "queue" and pairs.n > _POINTS_FROM:
            Z = _from_points_behind(pairs, method, workers)
    elif isinstance(pairs, Computed) and pairs.n > SQUARE_LIMIT:
        if method.rooted and is_plain_euclidean(pairs) and pairs.n > pairs.X.shape[1]:
            merges = merge_centroids(pairs.recipe.tables[0], method.update, None, workers)
            return linkage_matrix(merges, method.driver != "queue", pairs.unit)
        if method.driver == "prim" and (pairs.n > _FEW_WIDE_ROWS or pairs.X.shape[1] < _WIDE):
            edges = merge_by_boruvka(pairs, workers)
            Z = None if edges is None else linkage_matrix(edges, True, pairs.unit)
        # Russell and Rao's is the one metric under which equal rows are not at 0.
        if Z is None and method.update in _BY_MEMBERS and pairs.metric != "russellrao":
            Z = _from_distinct_rows(pairs, method, workers)
    if Z is None:
        Z = linkage_of(pairs.source(scaled=True), method, None, pairs.unit, workers)
    return Z


def _from_points_behind(pairs: Stored, method: Linkage, workers: int) -> np.ndarray | None:
    if (points := points_behind(pairs, workers)) is None:
        return None
    Z = linkage_matrix(merge_centroids(points, method.update, None, workers), False, pairs.unit)
    restore_heights(Z, pairs)
    return Z


def _from_distinct_rows(pairs: Computed, method: Linkage, workers: int) -> np.ndarray:
    distinct, recipe = Distinct(pairs.X), pairs.recipe
    n, d = distinct.points.shape
    if n < pairs.n:
        recipe = replace(recipe, tables=[recipe.tables[0][distinct.rows]])
    if n > 1:
        sizes = distinct.sizes() if method.update == "average" else None
        is_large = n > STAGES_FROM or (n > FEW_OBJECTS and d >= _WIDE)
        wants_sketch = method.driver == "chain" and is_large and d >= _SKETCH_FROM
        sketch = recipe.sketch() if wants_sketch else None
        distinct.remaining[:] = _merge_rows(recipe.source(), sketch, method, sizes, workers)
        distinct.name_rows(slice(None))
    return linkage_matrix(distinct.merges, True, pairs.unit)


def linkage_of(
    source: Source, method: Linkage, weights: np.ndarray | None, unit: float, workers: int
) -> np.ndarray:
    """SciPy's linkage matrix from a Source alone, with its heights times `unit`."""
    update, driver, rooted, coefficients = method
    if source.n <= SQUARE_LIMIT:
        return square_linkage(source, False, update, rooted, coefficients, weights, unit)
    merges = _merge_rows(source, None, method, weights, workers)
    return linkage_matrix(merges, driver != "queue", unit)


def _merge_rows(
    source: Source, sketch: Source | None, method: Linkage, weights: np.ndarray | None, workers: int
) -> np.ndarray:
    n, driver = source.n, method.driver
    is_large = n > STAGES_FROM or (n > FEW_OBJECTS and (source.is_stored or sketch is not None))
    # Prim's algorithm computes each distance once, so stages would gain it nothing.
    if is_large and (driver == "chain" or (driver == "prim" and source.is_stored)):
        return Stages(source, sketch, method, weights, workers).run()
    # The rows get no name here, so that the traceback of a MemoryError does not keep them.
    merges = np.empty((n - 1, 4))
    if driver == "queue":
        merge_closest(new_rows(source, method, weights, workers), merges)
    else:
        chain = Prim if driver == "prim" else RowChain
        chain(new_rows(source, method, weights, workers)).run(merges)
    return merges


def plain_small_linkage(y: object, method: Linkage) -> np.ndarray | None:
    """The Euclidean tree of a small table that needs nothing done to it; otherwise None.

    Reading the input in general would take as long as a tree of 40 rows.
    """
    if not is_plain_table(y) or len(y) > SQUARE_LIMIT or len(y) == y.shape[1]:
        return None
    update, driver, rooted, coefficients = method
    squared = driver == "queue"
    source = Points(_euclidean_kernel(y.shape[1], squared), y)
    return square_linkage(source, squared, update, rooted, coefficients, None, 1.0)


@lru_cache(64)
def _euclidean_kernel(d: int, squared: bool) -> Kernel:
    return Recipe([np.empty((0, d))], "squared", "sum" if squared else "root").kernel()

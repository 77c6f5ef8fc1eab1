"""Ward, centroid and median linkage of points, from centroids, in memory linear in n."""

import numpy as np

from .._core.centroids import Centroids
from .._core.clusters import merge_closest
from .._core.kd_tree import KdTree
from .._core.sketched_centroids import SketchedCentroids, blurred_share
from .._core.tree_centroids import TreeCentroids
from ..measures.recipes import sketch_of
from .distinct import distinct_points

_FEW_POINTS = 3000  # no tree of fewer prunes enough to repay building it
_POINTS_PER_COLUMN = 250  # the same, for narrow tables
_WELL_PRUNED = 0.095  # a tree wins if a search scans less than this share of the points
_TOO_BLURRED = 0.01  # and if a sketch would leave this share of them to be measured
_WARD_EFFORT = 2.2  # a sketch takes about this many times as long for Ward's method


def merge_centroids(
    X: np.ndarray, method: str, weights: np.ndarray | None, workers: int
) -> np.ndarray:
    """Merges (row, row, height, unused). Weights are positive.

    Ward's merges are in no order of height.
    """
    distinct = distinct_points(X)
    sizes = distinct.sizes(weights)
    # Searches screen in float32, so they see sizes relative to the largest.
    unit = 2.0 ** int(np.log2(sizes.max()))
    sizes /= unit
    centroids, order = searchable(distinct.points, sizes, method, workers)
    merge_closest(centroids, distinct.remaining)
    distinct.name_rows(order)
    heights = distinct.remaining[:, 2]
    np.sqrt(heights * (2 * unit) if method == "ward" else heights, out=heights)
    return distinct.merges


def searchable(
    points: np.ndarray, sizes: np.ndarray, method: str, workers: int
) -> tuple[Centroids, np.ndarray | slice]:
    """The points as centroids with the quicker search, and the order in which those number them."""

    def new_tree() -> KdTree:
        return KdTree(points, "euclidean", sizes if method == "ward" else None, True, workers)

    n, d = points.shape
    effort = _WARD_EFFORT if method == "ward" else 1
    few = min(_FEW_POINTS, _POINTS_PER_COLUMN * (d + 2) / effort**2)  # shares fall about as √n
    tree = new_tree() if n > few else None
    if tree is None or tree.scanned_share > _WELL_PRUNED * effort:
        sketch = sketch_of(points)
        if blurred_share(sketch) < _TOO_BLURRED:
            del tree
            return SketchedCentroids(points, sketch, sizes, method, workers), slice(None)
    tree = tree or new_tree()
    return TreeCentroids(tree, sizes[tree.rows], method), tree.rows

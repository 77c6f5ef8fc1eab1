"""The points behind a matrix of Euclidean distances, where they have few dimensions.

Centroid and median linkage must merge in strict order, which reads a matrix down its columns.
Finding the points, checking them against every distance and searching a k-d tree is far quicker.
"""

import numpy as np

from .._core.mismatch import distances_agree
from ..measures.pairs import Stored
from ..measures.recipes import Recipe

_MOST_DIMENSIONS = 20  # beyond this, a tree of the points is no quicker than the matrix
_TOLERANCE = 1e-11  # relative, on every distance
_NOISE = 1e-13  # a squared residual below this share of the largest distance's square is rounding
_FINEST = 1e-5  # of the largest distance: rounding in the points would swamp a smaller one


def points_behind(pairs: Stored, workers: int) -> np.ndarray | None:
    """Points that reproduce every scaled distance, by pivoted Cholesky factoring; or None.

    Only elementwise arithmetic is used, so equal objects get equal points on every processor.
    """
    lowest, highest, finest = pairs.extent[1:]
    if pairs.values.itemsize == 4 or lowest < 0 or not highest >= finest >= _FINEST * highest:
        return None
    from_origin = _squares_from(pairs, 0)
    residuals, axes = from_origin, list[np.ndarray]()
    while residuals[pivot := int(residuals.argmax())] > _NOISE * (highest / pairs.unit) ** 2:
        if len(axes) == _MOST_DIMENSIONS:
            return None
        products = (from_origin + from_origin[pivot] - _squares_from(pairs, pivot)) / 2
        for axis in axes:
            products -= axis * axis[pivot]
        axes.append(products / np.sqrt(residuals[pivot]))
        residuals = residuals - axes[-1] ** 2
    if not axes:
        return None
    points = np.stack(axes, axis=1)
    rebuilt = Recipe([points], "squared", "root").source()
    agree = distances_agree(pairs.source(scaled=True), rebuilt, _TOLERANCE, workers)
    return points if agree else None


def restore_heights(Z: np.ndarray, pairs: Stored) -> None:
    """Give each merge of two objects their distance to the last bit."""
    leaves = Z[:, 1] < pairs.n
    Z[leaves, 2] = pairs.between(*Z[leaves, :2].astype(np.intp).T)


def _squares_from(pairs: Stored, item: int) -> np.ndarray:
    others = np.delete(np.arange(pairs.n), item)
    return np.insert((pairs.between(item, others) / pairs.unit) ** 2, item, 0)

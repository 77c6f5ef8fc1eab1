"""The points behind a matrix of Euclidean distances, where they have few dimensions.

Centroid and median linkage must merge in strict order, which reads a matrix down its columns.
Finding the points, checking them against every distance and linking them is far quicker.
"""

import numpy as np

from .._core.mismatch import distances_agree
from ..measures.pairs import Stored
from ..measures.recipes import Recipe

_MOST_DIMENSIONS = 32  # beyond this, the points are no quicker than the matrix
_TOLERANCE = 1e-11  # relative, on every distance
_NOISE = 1e-13  # a squared residual below this share of the largest distance's square is rounding
_FINEST = 1e-5  # of the largest distance: rounding in the points would swamp a smaller one


def points_behind(pairs: Stored, workers: int) -> np.ndarray | None:
    """Points that reproduce every scaled distance, or None."""
    lowest, highest, finest = pairs.extent[1:]
    if pairs.values.itemsize == 4 or lowest < 0 or not highest >= finest >= _FINEST * highest:
        return None
    noise = _NOISE * (highest / pairs.unit) ** 2
    # A sample shows most matrices to have too many dimensions, for a small share of the cost.
    objects = np.arange(pairs.n)
    if _axes_of(pairs, objects[:: 1 + pairs.n // (2 * _MOST_DIMENSIONS)], noise) is None:
        return None
    if (axes := _axes_of(pairs, objects, noise)) is None or not len(axes):
        return None
    points = np.ascontiguousarray(axes.T)
    rebuilt = Recipe([points], "squared", "root").source()
    agree = distances_agree(pairs.source(scaled=True), rebuilt, _TOLERANCE, workers)
    return points if agree else None


def restore_heights(Z: np.ndarray, pairs: Stored) -> None:
    """Give each merge of two objects their distance to the last bit."""
    leaves = Z[:, 1] < pairs.n
    Z[leaves, 2] = pairs.between(*Z[leaves, :2].astype(np.intp).T)


def _axes_of(pairs: Stored, objects: np.ndarray, noise: float) -> np.ndarray | None:
    """The objects' coordinates, an axis to a row, by pivoted Cholesky factoring.

    Only elementwise arithmetic is used, so equal objects get equal points on every processor.
    """

    def squares_from(place: int) -> np.ndarray:
        distances = pairs.between(objects[place], np.delete(objects, place))
        return np.insert((distances / pairs.unit) ** 2, place, 0)

    residuals = from_origin = squares_from(0)
    axes, d = np.empty((_MOST_DIMENSIONS, len(objects))), 0
    while residuals[pivot := int(residuals.argmax())] > noise:
        if d == _MOST_DIMENSIONS:
            return None
        products = (from_origin + from_origin[pivot] - squares_from(pivot)) / 2
        products -= (axes[:d] * axes[:d, pivot, None]).sum(axis=0)
        axes[d] = products / np.sqrt(residuals[pivot])
        residuals, d = residuals - axes[d] ** 2, d + 1
    return axes[:d]

"""Rows against given centres: labels, distances and means."""

import numpy as np

from ..._core.assignment import Assignment
from ..._core.cluster_totals import cluster_means, column_squares
from ..._core.codebook import Codebook
from ..._core.lloyd import start_clusters
from ..._core.observations import Observations
from ..._core.residuals import residuals
from ..._inputs.arrays import Names, describe_position
from ..._inputs.memory import require_memory
from ..._inputs.partitions import VALUE_LIMIT, Sample, check_magnitude

_TINY = 1 / VALUE_LIMIT


def track_clusters(sample: Sample, centers: np.ndarray, workers: int) -> Assignment:
    """An `Assignment` that keeps bounds and totals, and has made no pass yet."""
    require_memory(
        32.0 * (sample.data.n + centers.size), "K-means", "A Dask array needs none for each row."
    )
    book = Codebook(centers)
    return Assignment(sample.data, book, max(sample.magnitude, book.magnitude), True, workers)


def assign_once(sample: Sample, book: Codebook, workers: int) -> Assignment:
    """One pass. The rows need not have been checked: it notices values that are not finite."""
    tiny = book.magnitude < _TINY
    state = Assignment(sample.data, book, _TINY if tiny else book.magnitude, False, workers)
    state.assign()
    if state.out_of_range or tiny:
        check_magnitude(max(book.magnitude, sample.magnitude), sample.name)
    return state


def nearest_labels(sample: Sample, centers: np.ndarray, workers: int) -> np.ndarray:
    """Each row's nearest centre, as int32. Ties go to the lowest index."""
    return assign_once(sample, Codebook(centers), workers).labels


def seeded_labels(sample: Sample, seeds: np.ndarray, workers: int) -> np.ndarray:
    """Labels by the nearest seed, once any seed that attracts no row has been moved."""
    state = track_clusters(sample, seeds, workers)
    start_clusters(state)
    return state.labels.astype(np.intp)


def own_distances(
    data: Observations, centers: np.ndarray, labels: np.ndarray | None, rooted: bool, workers: int
) -> np.ndarray:
    """Each row's distance, or else squared distance, from its centre: centre 0 without labels."""
    out = np.empty(data.n)
    residuals(data, centers, labels, rooted, out, workers)
    return out


def sum_of_squares(
    data: Observations, centers: np.ndarray, labels: np.ndarray, workers: int
) -> float:
    return residuals(data, centers, labels.astype(np.int32, copy=False), False, None, workers)


def column_moments(data: Observations) -> tuple[np.ndarray, np.ndarray]:
    """The means and variances of unweighted columns. A constant one has variance exactly 0."""
    together = np.zeros(data.n, np.intp)
    means = cluster_means(data, together, 1)[0]
    return means[0], column_squares(data, together, means)[0] / data.n


def check_columns_vary(variances: np.ndarray, names: Names, method: str) -> None:
    if not variances.all():
        column = describe_position(int(variances.argmin()), names.columns)
        raise ValueError(
            f"{method} needs nonsingular scatter, but column {column} of X is constant"
        )

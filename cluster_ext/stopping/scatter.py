"""Sums of squares and scatter matrices of several partitions, from one pass over the rows."""

from functools import cached_property

import numpy as np

from .._core.atoms import group_moments
from .._inputs.memory import require_memory
from .._interruptible import eigvalsh, product
from .partitions import Partitions

# A correlation matrix with an eigenvalue below this is singular but for rounding.
_SINGULAR = 1e-11


class Scatter:
    """The scatter of `X`, a checked float64 matrix whose squares are safe, in each partition.

    Every sum is of squared deviations, never a difference of sums, so nothing cancels.
    """

    def __init__(self, X: np.ndarray, partitions: Partitions) -> None:
        self.X, self.partitions = X, partitions
        self.n, self.d = X.shape
        weights, n_clusters = partitions.atom_sizes, partitions.offsets[-1]
        require_memory(
            16.0 * n_clusters * self.d, "the centroids of every partition", "Try fewer ks."
        )
        self._atom_centers, inner = group_moments(
            X, None, None, partitions.atoms[None], len(weights)
        )
        # By cluster and variable: the centroid, and the sum of squares about it.
        self.centers, self.squares = group_moments(
            self._atom_centers, weights, inner, partitions.clusters, n_clusters
        )
        whole = np.zeros((1, len(weights)), np.intp)
        (self.mean,), (self.total_squares,) = group_moments(
            self._atom_centers, weights, inner, whole, 1
        )

    @property
    def total(self) -> float:
        """tr T, the sum of squares about the mean."""
        return self.total_squares.sum()

    @cached_property
    def within(self) -> np.ndarray:
        """tr W for each partition."""
        return self.partitions.total(self.squares.sum(axis=1))

    @property
    def r_squared(self) -> np.ndarray:
        """1 - tr W / tr T for each partition; 0 if the rows are all equal."""
        return 1 - self.within / self.total if self.total else np.zeros(self.partitions.m)

    @cached_property
    def _matrices(self) -> np.ndarray:
        """T, then each partition's W: the scatter inside atoms, plus that of their centroids."""
        partitions, d = self.partitions, self.d
        require_memory(
            32.0 * (partitions.m + 1) * d * max(d, len(self._atom_centers)),
            "the scatter matrices",
            "Use fewer variables or fewer ks.",
        )
        residuals = self.X - self._atom_centers.take(partitions.atoms, axis=0)
        gaps = np.empty((partitions.m + 1, *self._atom_centers.shape))
        gaps[0], gaps[1:] = self.mean, self.centers[partitions.clusters]
        gaps -= self._atom_centers
        gaps *= np.sqrt(partitions.atom_sizes)[:, None]
        return product(residuals.T, residuals) + product(gaps.transpose(0, 2, 1), gaps)

    @property
    def total_matrix(self) -> np.ndarray:
        return self._matrices[0]

    @property
    def within_matrices(self) -> np.ndarray:
        return self._matrices[1:]

    @cached_property
    def _log_dets(self) -> np.ndarray:
        if self.d >= self.n:
            return np.full(self.partitions.m + 1, np.nan)
        return log_determinants(self._matrices)

    @property
    def log_det_within(self) -> np.ndarray:
        """ln det W for each partition; NaN where W is singular."""
        return self._log_dets[1:]

    @property
    def log_det_ratio(self) -> np.ndarray:
        """ln(det T / det W) for each partition; NaN where W is singular."""
        return self._log_dets[0] - self._log_dets[1:]


def centroids(X: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The mean of each cluster that has rows, in the order of the labels."""
    return Scatter(np.ascontiguousarray(X), Partitions(labels[None])).centers


def log_determinants(matrices: np.ndarray) -> np.ndarray:
    """Of a stack of scatter matrices; NaN for a singular one, whatever the variables' scales."""
    scales = np.sqrt(matrices.diagonal(axis1=1, axis2=2))
    scales[scales == 0] = 1
    roots = eigvalsh(matrices / scales[:, None] / scales[:, :, None])
    roots[roots < _SINGULAR] = np.nan
    return np.log(roots).sum(axis=1) + 2 * np.log(scales).sum(axis=1)

"""Null models that keep the ranges, the columns or the covariance of the data."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
lazy from scipy.optimize import isotonic_regression

from ..._interruptible import thin_svd

type Sampler = Callable[[Generator], np.ndarray]

_MOST_HOLLOW_DIMENSIONS = 10  # in more, every cloud is a shell, and powers of radii overflow


def sphere(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Scores (n, r) of covariance I and loadings (r, d), whose product is the centred X."""
    left, singular, right = thin_svd(X - X.mean(axis=0))
    rank = max(1, min(np.count_nonzero(singular > 1e-12 * singular[0]), len(X) - 1))
    root = np.sqrt(len(X) - 1)
    return left[:, :rank] * root, singular[:rank, None] * right[:rank] / root


def _whitened(draws: np.ndarray) -> np.ndarray:
    """The draws with mean 0 and covariance I exactly. The first column is only rescaled."""
    draws -= draws.mean(axis=0)
    return draws @ np.linalg.inv(np.linalg.cholesky(draws.T @ draws / (len(draws) - 1))).T


class Permutation:
    """Each column shuffled on its own."""

    def __init__(self, X: np.ndarray) -> None:
        self.X = X

    def __call__(self, rng: Generator) -> np.ndarray:
        return rng.permuted(self.X, axis=0)


class Uniform:
    """Uniform over the range of each variable."""

    def __init__(self, X: np.ndarray) -> None:
        self.n, self.low, self.width = len(X), X.min(axis=0), np.ptp(X, axis=0)

    def __call__(self, rng: Generator) -> np.ndarray:
        return self.low + self.width * rng.random((self.n, len(self.low)))


class Normal:
    """One normal distribution, with the mean and covariance of the data."""

    def __init__(self, X: np.ndarray) -> None:
        self.n, self.mean, self.loadings = len(X), X.mean(axis=0), sphere(X)[1]

    def __call__(self, rng: Generator) -> np.ndarray:
        return self.mean + rng.standard_normal((self.n, len(self.loadings))) @ self.loadings


class Box(Normal):
    """Uniform in a box along the principal axes. Each draw has exactly the data's covariance."""

    def __call__(self, rng: Generator) -> np.ndarray:
        return self.mean + _whitened(rng.random((self.n, len(self.loadings)))) @ self.loadings


class Elliptical:
    """The rows' robust Mahalanobis distances, in random directions, with the data's covariance.

    Each draw is stretched along its own principal axes, so that, as in heavy-tailed data, the
    furthest rows lie along the longest axes.
    """

    def __init__(self, X: np.ndarray) -> None:
        scores, loadings = sphere(X)
        self.mean, self.loadings = X.mean(axis=0), loadings[::-1].copy()  # rising, as eigh's are
        self.radii = _filled_in(np.sort(_robust_radii(scores)), len(loadings))

    def __call__(self, rng: Generator) -> np.ndarray:
        draws = rng.standard_normal((len(self.radii), len(self.loadings)))
        draws *= (self.radii / np.sqrt(np.einsum("ij,ij->i", draws, draws)))[:, None]
        draws -= draws.mean(axis=0)
        variances, axes = np.linalg.eigh(draws.T @ draws / (len(draws) - 1))
        axes /= np.sqrt(np.maximum(variances, 1e-14 * variances[-1]) + 1e-300)
        return self.mean + draws @ (axes @ self.loadings)


def _robust_radii(scores: np.ndarray) -> np.ndarray:
    """Mahalanobis distances under a multivariate t with 2 degrees of freedom, fitted by EM."""
    n, rank = scores.shape
    weights = np.ones(n)
    for _ in range(20):
        offsets = scores - weights @ scores / weights.sum()
        scatter = (offsets.T * weights) @ offsets / weights.sum()
        root = np.linalg.cholesky(scatter + 1e-10 * np.eye(rank))
        squares = np.square(offsets @ np.linalg.inv(root).T).sum(axis=1)
        weights = (2 + rank) / (2 + squares)
    return np.sqrt(squares)


def _filled_in(radii: np.ndarray, rank: int) -> np.ndarray:
    """Rising radii, moved so that the density falls outwards: each row takes up more volume."""
    if rank > _MOST_HOLLOW_DIMENSIONS:
        return radii
    return isotonic_regression(np.diff(radii**rank, prepend=0)).x.cumsum() ** (1 / rank)

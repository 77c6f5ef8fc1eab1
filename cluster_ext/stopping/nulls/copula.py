"""The unimodal copula: each variable keeps its skew, tails and rounding, but has one mode."""

import numpy as np
from numpy.random import Generator
lazy from scipy.special import ndtr, ndtri

from ..._inputs.memory import require_memory
from ..._interruptible import eigh, product
from .clouds import sphere
from .unimodal import Levels, levels_of, unimodal_quantiles

_REACH = 4.0  # the tables of quantiles span normal scores from -4 to 4
_STEPS = 1024
_HERMITE_TERMS = 24


class Copula:
    """Correlated normals, mapped to the nearest unimodal distribution of each variable."""

    def __init__(self, X: np.ndarray) -> None:
        self.n, d = X.shape
        require_memory(16.0 * d * _STEPS, "the copula null", "Use fewer columns.")
        columns = [levels_of(column) for column in X.T]
        self.factor = _latent_factor(X, columns) * (_STEPS / (2 * _REACH))
        shares = ndtr(np.linspace(-_REACH, _REACH, _STEPS + 1))
        self.values, self.slopes = np.empty((2, d, _STEPS))
        for j, levels in enumerate(columns):
            quantiles, rounded = unimodal_quantiles(levels, shares)
            self.values[j] = quantiles[:-1]
            self.slopes[j] = np.where(rounded[:-1], 0, np.diff(quantiles))

    def __call__(self, rng: Generator) -> np.ndarray:
        places = rng.standard_normal((self.n, len(self.factor))) @ self.factor
        places += _STEPS / 2
        places.clip(0, _STEPS - 1, out=places)
        steps = places.astype(np.intp)
        places -= steps
        steps += np.arange(0, self.values.size, _STEPS)
        places *= self.slopes.take(steps)
        places += self.values.take(steps)
        return places


def _latent_factor(X: np.ndarray, columns: list[Levels]) -> np.ndarray:
    """F such that FᵀF is the correlation matrix of the normals behind the variables."""
    n, d = X.shape
    scores, series = np.zeros((n, d)), np.zeros((_HERMITE_TERMS, d))
    for j, (values, counts, *_) in enumerate(columns):
        if len(values) == 1:
            continue
        cuts = ndtri(counts.cumsum()[:-1] / n)
        density = np.exp(-(cuts**2) / 2) / np.sqrt(2 * np.pi)
        means = -np.diff(np.r_[0, density, 0]) * n / counts  # of the normal between two cuts
        means /= np.sqrt(means**2 @ counts / n)
        scores[:, j] = means[np.searchsorted(values, X[:, j])]
        # The score, a step function of the normal, in orthonormal Hermite polynomials.
        jumps, previous, hermite = np.diff(means) * density, 0 * cuts, np.ones_like(cuts)
        for m in range(1, _HERMITE_TERMS + 1):
            series[m - 1, j] = jumps @ hermite / np.sqrt(m)
            previous, hermite = hermite, (cuts * hermite - np.sqrt(m - 1) * previous) / np.sqrt(m)
    if not any(levels.coarse and len(levels.values) > 1 for levels in columns):
        return sphere(scores)[1]
    require_memory(80.0 * d * d, "the copula null", "Use fewer columns.")
    variances, axes = eigh(_undo_rounding(product(scores.T, scores) / n, series))
    factor = (axes * np.sqrt(np.maximum(variances, 0))).T[variances > 1e-12]
    return factor / np.maximum(np.linalg.norm(factor, axis=0), 1e-12)


def _undo_rounding(observed: np.ndarray, series: np.ndarray) -> np.ndarray:
    """Rounding weakens a correlation ρ to Σ aₘbₘρᵐ (Mehler's formula). Solve for ρ by bisection."""
    latent = np.zeros_like(observed)
    for halving in range(1, 11):
        implied = np.zeros_like(observed)
        for coefficients in series[::-1]:
            implied += np.outer(coefficients, coefficients)
            implied *= latent
        latent += np.sign(observed - implied) / 2**halving
    np.fill_diagonal(latent, 1)
    return latent

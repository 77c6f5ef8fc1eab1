"""Non-negative least squares from its normal equations."""

import numpy as np
lazy from scipy.optimize import nnls


def nonnegative_weights(gram: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """The w >= 0 that minimises |Aw − b|², given AᵀA and Aᵀb. A has a row for every pair."""
    values, vectors = np.linalg.eigh(gram)
    real = values > 1e-12 * values[-1]
    if not real.any():
        return np.zeros(len(gram))
    roots, vectors = np.sqrt(values[real]), vectors[:, real]
    return nnls((vectors * roots).T, moments @ vectors / roots, maxiter=30 * len(gram))[0]

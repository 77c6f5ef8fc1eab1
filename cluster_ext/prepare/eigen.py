"""The leading eigenvectors of a symmetric matrix."""

import numpy as np

from .._interruptible import eigh

_DENSE_BLOCKS = 50  # a matrix no wider than this many blocks is quicker to factor whole
_BASIS_BLOCKS = 12  # the search restarts from its best vectors once it holds this many blocks
_RESIDUAL = 1e-12  # relative to the largest eigenvalue


def leading_eigenpairs(matrix: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The `count` greatest eigenvalues, falling, and their vectors in columns.

    A block Krylov search. ARPACK follows one vector, so it can miss the second copy of a repeated
    eigenvalue, which any symmetric design has.
    """
    n, block = len(matrix), count + 2
    if n > _DENSE_BLOCKS * block:
        basis = np.linalg.qr(np.random.default_rng(0).normal(size=(n, block))).Q
        images = matrix @ basis
        for _ in range(n // block):  # by then, factoring would have been as quick
            values, rotation = np.linalg.eigh(basis.T @ images)
            values, rotation = values[::-1], rotation[:, ::-1]
            vectors = basis @ rotation[:, :block]
            residuals = images @ rotation[:, :block] - vectors * values[:block]
            if np.linalg.norm(residuals[:, :count]) <= _RESIDUAL * abs(values).max():
                return values[:count], vectors[:, :count]
            if len(values) >= _BASIS_BLOCKS * block:
                best = rotation[:, : len(values) // 3]
                basis, images = basis @ best, images @ best
            fresh = np.linalg.qr(np.c_[basis, residuals]).Q[:, -block:]
            basis, images = np.c_[basis, fresh], np.c_[images, matrix @ fresh]
    values, vectors = eigh(matrix)
    return values[::-1][:count], vectors[:, ::-1][:, :count]

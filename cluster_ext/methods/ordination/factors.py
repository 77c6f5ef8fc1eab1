"""Q-factor analysis: the principal components of the correlations between rows."""

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
lazy import pandas as pd

from ..._core.rotation import varimax_sweep
from ..._inputs.arrays import as_matrix, describe_position, names_of
from ..._inputs.options import as_count, as_number, look_up
from ..._interruptible import interruptibly
from ...measures.recipes import cosine
from ...prepare import standardization
from .axes import axis_signs, principal_axes


@dataclass(frozen=True, eq=False, repr=False)
class QFactors:
    """Factors that stand for types of rows.

    Attributes
    ----------
    loadings : ndarray of shape (n, k)
        Each row's correlation with each factor. `coordinates` is the same array.
    labels : ndarray of shape (n,)
        The factor on which each row loads most in absolute value; -1 below the threshold.
    signs : ndarray of shape (n,)
        The sign of that loading, or 0 below the threshold. A factor's two signs are opposite types.
    eigenvalues : ndarray of shape (k,)
        The leading eigenvalues of the rows' correlation matrix, which rotation does not change.
    explained : ndarray of shape (k,)
        Each factor's share of the variance, after rotation, in falling order.
    """

    loadings: np.ndarray
    labels: np.ndarray
    signs: np.ndarray
    eigenvalues: np.ndarray
    explained: np.ndarray
    names: Sequence[Hashable] | None = None

    @property
    def coordinates(self) -> np.ndarray:
        return self.loadings

    def to_frame(self) -> pd.DataFrame:
        """Each row's loadings, label and sign."""
        columns = [f"factor{factor}" for factor in range(len(self.explained))]
        frame = pd.DataFrame(self.loadings, index=self.names, columns=columns)
        return frame.assign(label=self.labels, sign=self.signs)

    def __repr__(self) -> str:
        n, k = self.loadings.shape
        return f"QFactors(n={n}, k={k}, explained={self.explained.sum():.4f})"


def q_factor(
    X: Any,
    k: int = 2,
    *,
    standardize: str = "zscore",
    rotation: str = "varimax",
    threshold: float = 0.0,
) -> QFactors:
    """Correlate the rows across the columns, and extract `k` factors from those correlations.

    Rows are grouped by the shape of their profile, whatever its level and spread. The n by n
    matrix is never formed unless there are more columns than rows.

    Parameters
    ----------
    X : array_like of shape (n, d)
    k : int, at most the rank of the correlations, which is below d
    standardize : str
        A method of `cluster_ext.standardize`, applied to the columns first.
    rotation : {"varimax", "none"}
    threshold : float, from 0 to 1
        A row with no loading this large in absolute value gets the label -1.

    Examples
    --------
    >>> X = [[1, 2, 3, 4], [2, 4, 6, 9], [9, 6, 4, 1], [1, 5, 5, 1], [0, 3, 4, 0]]
    >>> types = q_factor(X, 2, standardize="none")
    >>> types.labels, types.signs * types.signs[0]
    (array([0, 0, 0, 1, 1]), array([ 1,  1, -1, ...]))
    """
    rotate = look_up({"varimax": True, "none": False}, rotation, "rotation")
    look_up(standardization.FORMS, standardize, "standardize")
    threshold, names = as_number(threshold, "threshold", 0, 1), names_of(X).rows
    n, d = as_matrix(X, min_rows=2).shape
    if d < 2:
        raise ValueError("X must have at least two columns for its rows to be correlated")
    k = as_count(k, "k", 1, min(n, d - 1))
    table = as_matrix(standardization.standardize(X, standardize).values)
    recipe = interruptibly(20 * table.size, partial(cosine, centered=True), [table])
    if (flat := recipe.undefined["is constant"][0]).any():
        row = describe_position(int(flat.argmax()), names)
        raise ValueError(
            f"row {row} of X is constant under standardize={standardize!r}, so it has no "
            "correlation with the others"
        )
    loadings, eigenvalues, _ = principal_axes(recipe.tables[0], k, center=False)
    if (rank := np.count_nonzero(eigenvalues > 0)) < k:
        raise ValueError(f"k must be at most {rank}, the rank of the rows' correlations, got {k}")
    if rotate:
        loadings = varimax(loadings)
    explained = np.square(loadings).mean(axis=0)
    order = np.argsort(-explained, kind="stable")
    loadings = (loadings * axis_signs(loadings))[:, order]
    labels = abs(loadings).argmax(axis=1)
    largest = loadings[np.arange(n), labels]
    signs = np.where(abs(largest) >= threshold, np.sign(largest), 0).astype(np.intp)
    return QFactors(
        loadings, np.where(signs == 0, -1, labels), signs, eigenvalues, explained[order], names
    )


def varimax(
    loadings: Any, *, normalize: bool = True, max_iter: int = 1000, tol: float = 1e-12
) -> np.ndarray:
    """Rotate loadings to maximise the variance of their squares within each column.

    `normalize` is Kaiser's: rows count equally, whatever their lengths. The search ends when a
    sweep raises the criterion by no more than `tol`.

    Examples
    --------
    >>> abs(varimax([[0.6, 0.8], [0.8, -0.6], [0.3, 0.4]])).round(6)
    array([[0. , 1. ],
           [1. , 0. ],
           [0. , 0.5]])
    """
    matrix = as_matrix(loadings, "loadings")
    max_iter, tol = as_count(max_iter, "max_iter"), as_number(tol, "tol", 0)
    unit = abs(matrix).max() or 1.0
    factors = np.array(matrix.T / unit, order="C")
    lengths = np.linalg.norm(factors, axis=0) if normalize else np.ones(len(matrix))
    factors /= np.where(lengths > 0, lengths, 1)
    for _ in range(max_iter):
        if varimax_sweep(factors) <= tol:
            break
    else:
        warnings.warn(f"varimax did not converge in {max_iter} sweeps", RuntimeWarning, 2)
    return np.ascontiguousarray((factors * lengths * unit).T)

"""Principal components as input to clustering, in the variants compared by Kaufman (1985)."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._inputs.arrays import Names, as_matrix, check_same_columns, names_of
from .._inputs.options import as_count, as_number
from .._interruptible import interruptibly, product
from .eigen import leading_eigenpairs
from .standardization import Standardized, standardize
from .table import Table

_ROUNDING = 1e-12  # an eigenvalue below this share of the largest is zero


@dataclass(frozen=True, eq=False, repr=False)
class Components(Table):
    """Component scores, which also hold the rule that made them. Pass this wherever data are taken.

    Attributes
    ----------
    eigenvalues : (m,) array
        Of the correlation matrix, for the components kept, largest first.
    explained : (m,) array
        Each component's share of the total variance.
    axes : (d, m) array
        Unit eigenvectors, each with its largest entry positive.
    """

    eigenvalues: np.ndarray
    explained: np.ndarray
    axes: np.ndarray
    exponent: float
    _zscores: Standardized  # with no rows

    @property
    def loadings(self) -> Table:
        """The correlation of each variable with each component."""
        names = Names(self._zscores.names.columns, self.names.columns)
        return Table(self.axes * np.sqrt(self.eigenvalues), names)

    @property
    def _stretch(self) -> np.ndarray:
        return self.eigenvalues ** (self.exponent - 0.5)

    def transform(self, X: Any) -> Components:
        """The scores of new rows."""
        scores = np.asarray(self._zscores.transform(X)) @ (self.axes * self._stretch)
        return replace(self, values=scores, names=Names(names_of(X).rows, self.names.columns))

    def inverse_transform(self, X: Any = None) -> np.ndarray:
        """Scores (by default these) in the original units, less any components left out."""
        scores = self.values if X is None else as_matrix(X)
        check_same_columns(X, scores, len(self.eigenvalues), self.names)
        return self._zscores.inverse_transform(scores @ (self.axes / self._stretch).T)

    def _heading(self) -> str:
        return (
            f"Components({len(self.eigenvalues)} of {len(self.axes)}, "
            f"{self.explained.sum():.1%} of the variance, exponent={self.exponent:g})"
        )


def principal_components(X: Any, keep: int | str = "all", *, exponent: float = 0.5) -> Components:
    """Scores on the principal components of the correlation matrix.

    Parameters
    ----------
    X : array_like or frame of shape (n, d)
    keep : int, "all" or "kaiser"
        How many components: "kaiser" is those with an eigenvalue above 1, and at least the first.
        Components with no variance are never kept.
    exponent : float from 0 to 2
        Scores are scaled to unit variance, then multiplied by their eigenvalue to this power.
        With all components, 0 gives Mahalanobis distances and 0.5 the distances of z-scores;
        1 weights the leading components further.

    Examples
    --------
    >>> principal_components([[1, 2], [2, 1], [3, 4], [4, 3]]).eigenvalues
    array([1.6, 0.4])
    """
    exponent = as_number(exponent, "exponent", 0, 2)
    if isinstance(keep, str) and keep not in ("all", "kaiser"):
        raise ValueError(f"keep must be 'all', 'kaiser' or an integer, got {keep!r}")
    zscores = standardize(Table(as_matrix(X, min_rows=2), names_of(X)), "zscore")
    Z = zscores.values
    n, d = Z.shape
    products = product(Z.T, Z) if n >= d else product(Z, Z.T)
    wanted = len(products) if isinstance(keep, str) else as_count(keep, "keep")
    squares, axes = leading_eigenpairs(products, wanted)
    eigenvalues = squares / (n - 1)
    count = int((eigenvalues > _ROUNDING * eigenvalues[0]).sum())
    if not count:
        raise ValueError("X must have a column that varies, but all its rows are equal")
    if keep == "kaiser":
        count = max(int((eigenvalues > 1 + _ROUNDING).sum()), 1)
    elif keep != "all":
        as_count(keep, f"keep (X has rank {count})", 1, count)
    kept, axes = eigenvalues[:count], axes[:, :count]
    if n < d:  # from the rows' eigenvectors; QR clears the lesser axes of the greater's rounding
        axes = interruptibly(d * count**2, np.linalg.qr, product(Z.T, axes)).Q
    axes = axes * np.sign(axes[abs(axes).round(12).argmax(axis=0), np.arange(count)])
    labels = None if zscores.names.columns is None else [f"PC{j + 1}" for j in range(count)]
    return Components(
        product(Z, axes * kept ** (exponent - 0.5)),
        Names(zscores.names.rows, labels),
        kept,
        squares[:count] / products.trace(),
        axes,
        exponent,
        replace(zscores, values=np.empty((0, d)), names=Names(None, zscores.names.columns)),
    )

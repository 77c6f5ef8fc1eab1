"""Dissimilarities that the user supplies."""

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from math import isqrt
from typing import Any

import numpy as np
lazy from scipy.cluster.hierarchy import ClusterWarning

from .arrays import Extent, as_floats, check_finite, extent_of, names_of
from .lists import as_list

_BAND = 256  # rows of a square matrix compared with their transpose at a time


def rounding_level(values: np.ndarray, magnitude: float) -> float:
    """Departures from symmetry, a zero diagonal or non-negativity up to this are rounding."""
    return magnitude * (1e-5 if values.itemsize == 4 else 1e-10)


def row_offsets(n: int, rows: np.ndarray) -> np.ndarray:
    """Pair (i, j), i < j, lies at i's offset plus j in a condensed matrix of n objects."""
    return rows * (2 * n - rows - 3) // 2 - 1


def condensed_size(values: np.ndarray, name: str) -> int:
    """The number of objects behind a condensed vector."""
    n = (1 + isqrt(1 + 8 * len(values))) // 2
    if n * (n - 1) // 2 != len(values):
        raise ValueError(
            f"{name} is read as a condensed matrix, but its length {len(values)} is not "
            f"n(n - 1)/2 for any n. For observations of one variable, pass a column: np.c_[{name}]"
        )
    if n < 2:
        raise ValueError(f"{name} is empty: it must hold the distances between at least two rows")
    return n


def finite_extent(values: np.ndarray, n: int, name: str, workers: int) -> Extent:
    """The extent of a condensed vector, which must be finite."""
    extent = extent_of(values, workers)
    if not extent.finite:
        start = 0
        for i in range(n - 1):
            row = values[start : start + n - 1 - i]
            if not np.isfinite(row).all():
                j = int(np.isfinite(row).argmin())
                raise ValueError(
                    f"{name} must contain only finite values, but the dissimilarity "
                    f"between rows {i} and {i + 1 + j} is {row[j]}"
                )
            start += len(row)
    return extent


def warn_if_distance_matrix(X: np.ndarray, name: str, stacklevel: int) -> None:
    """Observations that form a distance matrix were probably meant as one."""
    if X.shape[0] != X.shape[1] or not np.allclose(X.diagonal(), 0):
        return
    if (X >= -1e-8).all() and np.allclose(X, X.T):
        warnings.warn(
            f"{name} looks suspiciously like an uncondensed distance matrix, but is read as "
            f"observations. If it holds distances, pass cluster_ext.Dissimilarity({name}).",
            ClusterWarning,
            stacklevel=stacklevel + 1,
        )


def _upper_triangle(square: np.ndarray, source: Any) -> np.ndarray:
    n = len(square)
    extent = extent_of(square)
    if not extent.finite:
        check_finite(square, "values", names_of(source))
    tolerance = rounding_level(square, extent.magnitude)
    i = int(abs(square.diagonal()).argmax())
    if abs(square[i, i]) > tolerance:
        raise ValueError(
            f"values must have a zero diagonal, but row {i} has {square[i, i]:g} there. "
            "For similarities s, pass 1 - s or max(s) - s"
        )
    for top in range(0, n, _BAND):
        gaps = abs(square[top : top + _BAND, top:] - square[top:, top : top + _BAND].T)
        if gaps.max() > tolerance:
            i, j = top + np.array(np.unravel_index(gaps.argmax(), gaps.shape))
            raise ValueError(
                f"values must be symmetric, but [{i}, {j}] and [{j}, {i}] differ by {gaps.max():g}"
            )
    return np.concatenate([square[i, i + 1 :] for i in range(n - 1)])


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Dissimilarity:
    """Marks a condensed vector or a square matrix as dissimilarities, rather than observations.

    A condensed float32 or float64 vector is used as it is, with no copy. A square matrix must be
    symmetric with a zero diagonal, up to rounding.

    Parameters
    ----------
    values : array_like of shape (n * (n - 1) / 2,) or (n, n)
    names : sequence of n row names, optional
        By default, a frame's column names.

    Examples
    --------
    >>> Dissimilarity([[0, 3, 4], [3, 0, 5], [4, 5, 0]]).values
    array([3., 4., 5.])
    """

    values: np.ndarray  # condensed
    n: int
    names: Sequence[Hashable] | None

    def __init__(self, values: Any, names: Sequence[Hashable] | None = None) -> None:
        array = as_floats(values, "values", keep_float32=True)
        if array.ndim == 2 and array.shape[0] == array.shape[1] >= 2:
            array = _upper_triangle(array, values)
        elif array.ndim != 1:
            raise ValueError(
                "values must be a condensed vector or a square matrix of at least two rows, "
                f"got shape {array.shape}"
            )
        n = condensed_size(array, "values")
        finite_extent(array, n, "values", 1)
        names = names_of(values).columns if names is None else as_list(names)
        if names is not None and len(names) != n:
            raise ValueError(f"names must have one entry for each of {n} rows, got {len(names)}")
        self.__dict__.update(values=array, n=n, names=names)

    def __len__(self) -> int:
        return self.n

    def __repr__(self) -> str:
        return f"Dissimilarity(n={self.n})"

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        raise TypeError("this function needs observations (rows of numbers), not a Dissimilarity")

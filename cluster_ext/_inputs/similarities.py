"""Similarities that the user supplies."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
lazy from scipy.spatial.distance import squareform

from .arrays import as_floats, check_finite, names_of
from .dissimilarity import Dissimilarity, rounding_level


def check_size_limit(n: int, limit: int, method: str) -> None:
    if n > limit:
        raise ValueError(
            f"{method} is limited to {limit:,} objects, got {n:,}: "
            "use a sample of them, or the centres from kmeans"
        )


def as_similarities(
    values: Any, method: str, min_rows: int, max_rows: int
) -> tuple[np.ndarray, Sequence[Hashable] | None]:
    """A new symmetric float64 matrix with a zero diagonal, and the objects' names.

    The given diagonal is never read. A `Dissimilarity` d stands for the similarities max(d) − d.
    """
    if isinstance(values, Dissimilarity):
        check_size_limit(values.n, max_rows, method)
        distances = values.values.astype(np.float64)
        square, names = squareform(distances.max() - distances), values.names
    else:
        square, names = (
            as_floats(values, "similarities", keep_float32=True),
            names_of(values).columns,
        )
        if square.ndim != 2 or square.shape[0] != square.shape[1]:
            raise ValueError(
                f"similarities must be a square matrix, got shape {square.shape}. For "
                "observations X, pass cluster_ext.Dissimilarity(cluster_ext.distance.pdist(X))"
            )
        check_size_limit(len(square), max_rows, method)
        square = square.copy()
    if len(square) < min_rows:
        raise ValueError(f"similarities must have at least {min_rows} rows, got {len(square)}")
    np.fill_diagonal(square, 0)
    check_finite(square, "similarities", names_of(values))
    gaps = abs(square - square.T)
    if gaps.max() > rounding_level(square, abs(square).max()):
        i, j = np.unravel_index(gaps.argmax(), gaps.shape)
        raise ValueError(
            f"similarities must be symmetric, but [{i}, {j}] and [{j}, {i}] differ by "
            f"{gaps.max():g}. To average the two, pass (S + S.T) / 2"
        )
    upper = np.triu(square).astype(np.float64)
    return upper + upper.T, names

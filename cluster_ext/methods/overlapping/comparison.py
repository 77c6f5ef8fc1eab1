"""Collins and Dent's omega index."""

from typing import Any

import numpy as np
lazy from scipy.sparse import csr_array, eye_array

from ..._inputs.arrays import as_floats, check_finite, describe_position, names_of
from ..._inputs.options import as_labels
from .result import OverlappingClusters, as_keys

_CELLS = 2**21  # pairs of membership patterns compared at a time


def omega(a: Any, b: Any) -> float:
    """Agreement of two overlapping solutions: 1 if they are the same, about 0 by chance.

    A pair of objects agrees if it shares as many clusters in one solution as in the other. For two
    partitions, omega is the adjusted Rand index.

    Parameters
    ----------
    a, b : OverlappingClusters, 0/1 matrix of shape (n, clusters), or n labels
        The label -1 is "in no cluster".

    Examples
    --------
    >>> omega([[1, 0], [1, 0], [1, 1], [0, 1]], [0, 0, 0, 1])
    0.6666666666666666
    """
    (codes_a, patterns_a), (codes_b, patterns_b) = _patterns(a, "a"), _patterns(b, "b")
    n = len(codes_a)
    if n != len(codes_b) or n < 2:
        raise ValueError(
            f"a and b must cover the same two or more objects, got {n} and {len(codes_b)}"
        )
    # Objects with the same memberships in both solutions are counted together.
    joint = codes_a * patterns_b.shape[0] + codes_b
    _, examples, counts = np.unique(joint, return_index=True, return_counts=True)
    rows_a, rows_b = patterns_a[codes_a[examples]], patterns_b[codes_b[examples]]
    columns_a, columns_b = rows_a.T.tocsr(), rows_b.T.tocsr()
    most = int(max(rows_a.sum(axis=1).max(), rows_b.sum(axis=1).max()))

    # Ordered pairs by clusters shared in a, in b, and by the gap between the two. Zeros come later.
    tallies = np.zeros((3, most + 1), np.int64)
    reach = rows_a @ rows_a.sum(axis=0) + rows_b @ rows_b.sum(axis=0)
    blocks = np.minimum(reach, len(counts)).cumsum() // _CELLS
    for block in np.split(np.arange(len(counts)), np.flatnonzero(np.diff(blocks)) + 1):
        shared_a, shared_b = rows_a[block] @ columns_a, rows_b[block] @ columns_b
        for tally, shared in zip(tallies, (shared_a, shared_b, shared_a - shared_b), strict=True):
            cells = shared.tocoo()
            own, other = block[cells.row], cells.col
            np.add.at(tally, abs(cells.data), counts[own] * (counts[other] - (own == other)))
    total = n * (n - 1)
    tallies[:, 0] = total - tallies[:, 1:].sum(axis=1)
    in_a, in_b, gaps = tallies.tolist()  # Python's integers keep the products exact
    chance = sum(x * y for x, y in zip(in_a, in_b, strict=True))
    return 1.0 if chance == total**2 else (gaps[0] * total - chance) / (total**2 - chance)


def _patterns(solution: Any, name: str) -> tuple[np.ndarray, Any]:
    """The distinct rows of the membership matrix, as a sparse array, and which is each object's."""
    if isinstance(solution, OverlappingClusters):
        membership = solution.membership
    elif np.ndim(solution) == 1:
        codes, classes = as_labels(solution, name=name)
        k = len(classes)
        return codes + 1, eye_array(k + 1, k + 1, k=-1, dtype=np.int64, format="csr")
    else:
        membership = _as_membership(solution, name)
    _, examples, codes = np.unique(as_keys(membership), return_index=True, return_inverse=True)
    rows, columns = np.divmod(np.flatnonzero(membership[examples]), max(membership.shape[1], 1))
    shape = len(examples), membership.shape[1]
    return codes, csr_array((np.ones(len(rows), np.int64), (rows, columns)), shape)


def _as_membership(solution: Any, name: str) -> np.ndarray:
    matrix, names = as_floats(solution, name), names_of(solution)
    if matrix.ndim != 2:
        raise ValueError(f"{name} must be labels or a membership matrix, got shape {matrix.shape}")
    check_finite(matrix, name, names)
    if (wrong := (matrix != 0) & (matrix != 1)).any():
        row, column = np.argwhere(wrong)[0].tolist()
        raise ValueError(
            f"{name} must hold only 0 and 1, but row {describe_position(row, names.rows)}, column "
            f"{describe_position(column, names.columns)} is {matrix[row, column]:g}"
        )
    return matrix == 1

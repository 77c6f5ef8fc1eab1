"""Equal rows, which a linkage can join before it measures anything."""

import numpy as np

from .._core.duplicates import first_equal_rows
from .._inputs.memory import require_memory


class Distinct:
    """The distinct rows of X, and merges that begin by joining each copy to its first, at 0."""

    def __init__(self, X: np.ndarray) -> None:
        n = len(X)
        self.first = np.empty(n, np.intp)
        n_copies = n - first_equal_rows(X, self.first)
        self.merges = np.zeros((n - 1, 4))
        self.remaining = self.merges[n_copies:]
        self.rows, self.points = self.first, X
        if n_copies:
            is_copy = self.first != np.arange(n)
            self.merges[:n_copies, 0] = self.first[is_copy]
            self.merges[:n_copies, 1] = np.flatnonzero(is_copy)
            self.rows = np.flatnonzero(~is_copy)
            self.points = X[self.rows]

    def sizes(self, weights: np.ndarray | None = None) -> np.ndarray:
        """The number or weight of the rows that each distinct one stands for."""
        return np.bincount(self.first, weights)[self.rows].astype(float)

    def name_rows(self, order: np.ndarray | slice) -> None:
        """Turn the items in the remaining merges, which are `points[order]`, into rows of X."""
        rows = self.rows[order]
        for side in (0, 1):
            self.remaining[:, side] = rows[self.remaining[:, side].astype(np.intp)]


def distinct_points(X: np.ndarray) -> Distinct:
    """The distinct rows, if they and an index that searches them would fit in memory."""
    n, d = X.shape
    require_memory(n * (30.0 * d + 250), f"linkage of {n:,} rows", "Use fewer rows or columns.")
    return Distinct(X)

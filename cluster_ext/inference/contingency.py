"""The cross-table of two partitions, and what can be read from it."""

from functools import cached_property
from math import nan, sqrt
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.optimize import linear_sum_assignment

from .._inputs.memory import require_memory
from .._inputs.options import as_labels, look_up
from .._interruptible import interruptibly


def _codes(labels: Any, length: int | None, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Codes from 1, or 0 for no cluster, and the label of each code from 1. Some may be unused."""
    plain = type(labels) is np.ndarray and labels.dtype.kind in "iu" and labels.ndim == 1
    if plain and len(labels) and length in (None, len(labels)):
        highest = int(labels.max())
        if labels.min() >= -1 and highest <= len(labels):  # small integers need no sorting
            return np.add(labels, 1, dtype=np.intp, casting="unsafe"), np.arange(highest + 1)
    codes, classes = as_labels(labels, length, name)
    return codes + 1, classes


def _sum_of_squares(counts: np.ndarray) -> int:
    return int(counts @ counts)


def _ratio(numerator: float, denominator: float) -> float:
    """Where an index is 0/0, the partitions are the same trivial one."""
    return numerator / denominator if denominator else 1.0


class Contingency:
    """The occupied cells of a cross-table. Counts of pairs are Python integers: none overflows."""

    def __init__(self, a: ArrayLike, b: ArrayLike, unclustered: str) -> None:
        omit = look_up({"omit": True, "group": False}, unclustered, "unclustered")
        first, self.a_labels = _codes(a, None, "a")
        second, self.b_labels = _codes(b, len(first), "b")
        width = len(self.b_labels) + 1
        keys = first * width + second
        if (len(self.a_labels) + 1) * width <= 4 * len(keys) + 1000:
            counts = np.bincount(keys)
            keys = np.flatnonzero(counts)
            counts = counts[keys]
        else:
            keys, counts = np.unique(keys, return_counts=True)
        rows, columns = np.divmod(keys, width)
        kept = (rows > 0) & (columns > 0) if omit else slice(None)
        self.rows, self.columns, self.counts = rows[kept], columns[kept], counts[kept]
        self.n = int(self.counts.sum())
        if not self.n:
            raise ValueError("a and b must have at least one row that is in a cluster in both")
        self.row_sums = np.bincount(self.rows, self.counts).astype(np.int64)
        self.column_sums = np.bincount(self.columns, self.counts).astype(np.int64)
        self.squares = [*map(_sum_of_squares, (self.counts, self.row_sums, self.column_sums))]
        self.both, self.in_a, self.in_b = ((total - self.n) // 2 for total in self.squares)
        self.pairs = self.n * (self.n - 1) // 2

    def dense(self) -> np.ndarray:
        """The table without its empty rows and columns."""
        row_of, column_of = (self.row_sums > 0).cumsum(), (self.column_sums > 0).cumsum()
        shape = int(row_of[-1]), int(column_of[-1])
        require_memory(
            32.0 * shape[0] * shape[1],
            f"a table of {shape[0]:,} by {shape[1]:,} clusters",
            "The indices that count pairs, such as adjusted_rand, need no table.",
        )
        table = np.zeros(shape, np.int64)
        table[row_of[self.rows] - 1, column_of[self.columns] - 1] = self.counts
        return table

    @cached_property
    def matching(self) -> tuple[int, int]:
        """Σ n_ij and Σ r_i c_j over the best matching; of equals, that with the least Σ r_i c_j."""
        table = self.dense()
        chance = np.outer(table.sum(axis=1), table.sum(axis=0))
        costs = chance / (2.0 * self.n**2) - table
        cells = interruptibly(costs.size * min(costs.shape), linear_sum_assignment, costs)
        return int(table[cells].sum()), int(chance[cells].sum())

    def rand(self) -> float:
        return _ratio(self.pairs + 2 * self.both - self.in_a - self.in_b, self.pairs)

    def adjusted_rand(self) -> float:
        return self._corrected(self.both, self.in_a, self.in_b, self.pairs)

    def morey_agresti(self) -> float:
        both, in_a, in_b = self.squares
        return self._corrected(both, in_a, in_b, self.n**2)

    @staticmethod
    def _corrected(both: int, in_a: int, in_b: int, total: int) -> float:
        return _ratio(2 * (both * total - in_a * in_b), (in_a + in_b) * total - 2 * in_a * in_b)

    def jaccard(self) -> float:
        return _ratio(self.both, self.in_a + self.in_b - self.both)

    def fowlkes_mallows(self) -> float:
        if not (self.in_a and self.in_b):
            return float(self.in_a == self.in_b)
        return sqrt(self.both**2 / (self.in_a * self.in_b))

    def kappa(self) -> float:
        matched, chance = self.matching
        return _ratio(matched * self.n - chance, self.n**2 - chance)

    def matched_accuracy(self) -> float:
        return self.matching[0] / self.n

    @cached_property
    def phi_squared(self) -> float:
        """χ²/n from the occupied cells; an empty one adds its expected share. Nothing cancels."""
        chance = self.row_sums[self.rows] * self.column_sums[self.columns]
        occupied = ((self.counts * self.n - chance) / self.n) ** 2 @ (1 / chance)
        return float(occupied + (self.n**2 - int(chance.sum())) / self.n**2)

    def cramers_v(self) -> float:
        degrees = min(np.count_nonzero(self.row_sums), np.count_nonzero(self.column_sums)) - 1
        return sqrt(min(self.phi_squared / degrees, 1.0)) if degrees else nan

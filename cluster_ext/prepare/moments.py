"""Column statistics gathered a block of rows at a time, so that no table is ever copied whole."""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np

_CELLS_PER_BLOCK = 2**16  # stays in cache for the several passes made over it


def row_blocks(n: int, d: int) -> Iterator[slice]:
    step = 64 * max(_CELLS_PER_BLOCK // d // 64, 1)
    return (slice(start, start + step) for start in range(0, n, step))


class Moments(NamedTuple):
    """Per column, over the values that are not NaN."""

    n_rows: int
    present: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray
    mean: np.ndarray
    scatter: np.ndarray  # root of the sum of squared deviations: the sum itself could overflow

    @property
    def sd(self) -> np.ndarray:
        return self.scatter / np.sqrt(np.maximum(self.present - 1, 1))

    def merged(self, other: Moments) -> Moments:
        """The statistics of two blocks together (Chan, Golub and LeVeque)."""
        present = self.present + other.present
        share = other.present / np.maximum(present, 1)
        with np.errstate(all="ignore"):  # infinite cells are reported by the caller
            gap = other.mean - self.mean
            between = gap * np.sqrt(self.present * share)
            return Moments(
                self.n_rows + other.n_rows,
                present,
                np.minimum(self.lowest, other.lowest),
                np.maximum(self.highest, other.highest),
                self.mean + gap * share,
                np.hypot(np.hypot(self.scatter, other.scatter), between),
            )


def _block_moments(block: np.ndarray, spread: bool) -> Moments:
    # NumPy is quick when the longer axis is the contiguous one.
    columns = np.array(block.T, np.float64, order="C" if len(block) > block.shape[1] else "F")
    d, n = columns.shape
    lowest, highest = columns.min(axis=1, initial=np.inf), columns.max(axis=1, initial=-np.inf)
    present = np.full(d, n)
    known: np.ndarray | bool = True
    if np.isnan(lowest).any():
        known = ~np.isnan(columns)
        present = known.sum(axis=1)
        lowest = columns.min(axis=1, initial=np.inf, where=known)
        highest = columns.max(axis=1, initial=-np.inf, where=known)
    if not spread:
        return Moments(n, present, lowest, highest, np.zeros(d), np.zeros(d))
    with np.errstate(all="ignore"):
        # From the least value, in a power of two near the range: sums neither cancel nor overflow.
        origin = np.where(present > 0, lowest, 0.0)
        unit = np.ldexp(1.0, np.frexp(highest - lowest)[1].clip(-1000, 1000))
        columns -= origin[:, None]
        columns *= 1 / unit[:, None]
        mean = columns.sum(axis=1, where=known) / np.maximum(present, 1)
        columns -= mean[:, None]
        squares = np.square(columns, out=columns).sum(axis=1, where=known)
        return Moments(n, present, lowest, highest, origin + mean * unit, np.sqrt(squares) * unit)


def column_moments(X: np.ndarray, spread: bool = True) -> Moments:
    """The statistics of a real matrix. Without `spread`, `mean` and `scatter` are left at 0."""
    blocks = row_blocks(max(len(X), 1), X.shape[1])
    return reduce(Moments.merged, (_block_moments(X[rows], spread) for rows in blocks))

"""Sneath's (1977) index of how distinct two clusters are."""

from dataclasses import dataclass
from math import erfc, inf, nan, sqrt

import numpy as np
lazy from scipy.special import nctdtr

HALVED_UNIFORM = sqrt(3)  # the index of the two halves of a uniform distribution


@dataclass(frozen=True)
class Disjunction:
    index: float  # W; NaN if a cluster has one row, inf if neither spreads along the line
    df: float  # Welch's degrees of freedom
    size: int  # rows in the two clusters

    @property
    def overlap(self) -> float:
        """V = 2 Φ(-W): the overlap of two normal clusters this far apart."""
        return erfc(self.index / sqrt(2))

    def pvalue(self, null_index: float = HALVED_UNIFORM) -> float:
        """The chance of so large an index if the true one is `null_index`, by noncentral t."""
        if self.index == inf:
            return 0.0
        root = sqrt(self.size)
        return float(nctdtr(self.df, -null_index * root, -self.index * root))


def disjunction(first: np.ndarray, second: np.ndarray) -> Disjunction:
    """Compare two clusters' rows, projected on the line through their centroids."""
    sizes = np.array([len(first), len(second)])
    size = int(sizes.sum())
    if sizes.min() < 2:
        return Disjunction(nan, nan, size)
    # Measured from a member, equal rows have no spread at all.
    parts = first - first[0], second - second[0]
    line = (second[0] - first[0]) + (parts[1].mean(axis=0) - parts[0].mean(axis=0))
    reach = abs(line).max()
    if reach == 0:
        return Disjunction(0.0, size - 2.0, size)
    line /= reach
    errors = np.array([(part @ line / reach).var(ddof=1) for part in parts]) / sizes
    if not errors.any():
        return Disjunction(inf, size - 2.0, size)
    df = 1 / ((errors / errors.sum()) ** 2 / (sizes - 1)).sum()
    return Disjunction(float(line @ line / sqrt(size * errors.sum())), float(df), size)

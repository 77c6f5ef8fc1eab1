"""Sneath's (1977) test of whether two clusters are distinct."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from ..._inputs.arrays import as_matrix, extent_of, safe_shift
from ..._inputs.lists import as_list
from ..._inputs.options import as_labels, as_number
from ...methods.dispatch import labels_of
from ...stopping.disjunction import HALVED_UNIFORM, disjunction
from .printing import one_line


@dataclass(frozen=True)
class Sneath:
    """`statistic` is the index of disjunction W, and `overlap` is 2 Φ(−W)."""

    statistic: float
    pvalue: float
    overlap: float
    df: float

    def __repr__(self) -> str:
        return one_line(self, statistic=".4g", pvalue=".4g", overlap=".4g", df=".4g")


def sneath(
    X: Any, labels: Any, clusters: Sequence[Hashable] | None = None, *, overlap: float | None = None
) -> Sneath:
    """Test whether two clusters overlap less than a given amount, along the line of centroids.

    The formula is our reading of the method.

    Parameters
    ----------
    X : array_like or frame of shape (n, d)
    labels : vector of n labels
    clusters : two labels, optional
        Needed where there are more than two clusters.
    overlap : float, optional
        The overlap under the null. By default 0.083, that of a uniform distribution cut in two,
        which allows for the clusters having been found in these data.

    Examples
    --------
    >>> sneath([[0], [1], [2], [3], [20], [21], [22], [23]], [0] * 4 + [1] * 4).pvalue < 0.01
    True
    """
    X = as_matrix(X, "X", min_rows=4)
    shift = safe_shift(extent_of(X), "X")
    codes, classes = as_labels(labels_of(labels), len(X))
    known = classes.tolist()
    pair = known if clusters is None else as_list(clusters)
    if len(pair) != 2 or pair[0] == pair[1] or not all(label in known for label in pair):
        raise ValueError(f"clusters must name two of the labels {known!r:.200}, got {clusters!r}")
    null_index = HALVED_UNIFORM
    if overlap is not None:
        if not as_number(overlap, "overlap", 0, 1):
            raise ValueError("overlap must be above 0")
        null_index = -NormalDist().inv_cdf(overlap / 2)
    parts = [np.ldexp(X[codes == known.index(label)], shift) for label in pair]
    for label, part in zip(pair, parts, strict=True):
        if len(part) < 2:
            raise ValueError(f"each cluster must have at least two rows, but {label!r} has one")
    found = disjunction(*parts)
    return Sneath(found.index, found.pvalue(null_index), found.overlap, found.df)

"""How far two partitions of the same rows agree.

Each function takes two vectors of labels, of any one type each, matched by position. The number -1
means "in no cluster". By default (``unclustered="omit"``) a row with -1 in either vector is left
out; ``unclustered="group"`` treats those rows as one more cluster, as scikit-learn does.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
lazy import pandas as pd

from .._inputs.lists import as_list
from .._inputs.options import look_up
from .contingency import Contingency

__all__ = [
    "adjusted_rand",
    "cramers_v",
    "cross_table",
    "fowlkes_mallows",
    "indices",
    "jaccard",
    "kappa",
    "matched_accuracy",
    "morey_agresti",
    "rand",
]


_INDICES: dict[str, Callable[[Contingency], float]] = {
    "adjusted_rand": Contingency.adjusted_rand,
    "rand": Contingency.rand,
    "morey_agresti": Contingency.morey_agresti,
    "jaccard": Contingency.jaccard,
    "fowlkes_mallows": Contingency.fowlkes_mallows,
    "kappa": Contingency.kappa,
    "matched_accuracy": Contingency.matched_accuracy,
    "cramers_v": Contingency.cramers_v,
}


def rand(a: ArrayLike, b: ArrayLike, *, unclustered: str = "omit") -> float:
    """The share of pairs of rows that both partitions join, or both separate.

    >>> rand([0, 0, 1, 1], [0, 0, 0, 1])
    0.5
    """
    return Contingency(a, b, unclustered).rand()


def adjusted_rand(a: ArrayLike, b: ArrayLike, *, unclustered: str = "omit") -> float:
    """Hubert and Arabie's adjusted Rand index: 1 for equal partitions, 0 expected by chance.

    >>> adjusted_rand([0, 0, 1, 1], ["y", "y", "x", "x"])
    1.0
    """
    return Contingency(a, b, unclustered).adjusted_rand()


def morey_agresti(a: ArrayLike, b: ArrayLike, *, unclustered: str = "omit") -> float:
    """Morey and Agresti's adjusted Rand index, for comparison with studies that used it.

    Its correction for chance is too small in small samples: prefer `adjusted_rand`.
    """
    return Contingency(a, b, unclustered).morey_agresti()


def jaccard(a: ArrayLike, b: ArrayLike, *, unclustered: str = "omit") -> float:
    """Pairs joined in both partitions, as a share of those joined in either."""
    return Contingency(a, b, unclustered).jaccard()


def fowlkes_mallows(a: ArrayLike, b: ArrayLike, *, unclustered: str = "omit") -> float:
    """Pairs joined in both partitions, over the geometric mean of the pairs joined in each."""
    return Contingency(a, b, unclustered).fowlkes_mallows()


def kappa(a: ArrayLike, b: ArrayLike, *, unclustered: str = "omit") -> float:
    """Cohen's kappa, after matching clusters one to one so that the most rows agree.

    Of equally good matchings, the one with the least chance agreement is used, so that the result
    does not depend on the clusters' names.
    """
    return Contingency(a, b, unclustered).kappa()


def matched_accuracy(a: ArrayLike, b: ArrayLike, *, unclustered: str = "omit") -> float:
    """The share of rows that agree under the best one-to-one matching of clusters.

    >>> matched_accuracy([0, 0, 1, 1], [1, 1, 1, 0])
    0.75
    """
    return Contingency(a, b, unclustered).matched_accuracy()


def cramers_v(a: ArrayLike, b: ArrayLike, *, unclustered: str = "omit") -> float:
    """Cramér's V, with no continuity correction. NaN if either partition has one cluster."""
    return Contingency(a, b, unclustered).cramers_v()


def indices(
    a: ArrayLike, b: ArrayLike, names: Any = None, *, unclustered: str = "omit"
) -> dict[str, float]:
    """Several indices by name (by default all eight), from one count of the rows.

    >>> indices([0, 0, 1, 1], [0, 0, 0, 1], ["rand", "jaccard"])
    {'rand': 0.5, 'jaccard': 0.25}
    """
    names = _INDICES if names is None else as_list(names)
    table = Contingency(a, b, unclustered)
    return {name: look_up(_INDICES, name, "each index")(table) for name in names}


def cross_table(a: ArrayLike, b: ArrayLike, *, unclustered: str = "group") -> pd.DataFrame:
    """Counts of rows, with the labels of `a` down the side and those of `b` along the top.

    Unlike the indices, this by default shows the rows that are in no cluster, under -1.

    >>> cross_table(["x", "x", "y"], [0, 1, 1])
       0  1
    x  1  1
    y  0  1
    """
    table = Contingency(a, b, unclustered)

    def axis(labels: np.ndarray, sums: np.ndarray, source: Any) -> pd.Index:
        every = [-1, *labels]
        used = [every[code] for code in np.flatnonzero(sums)]
        return pd.Index(used, name=getattr(source, "name", None) or None)

    return pd.DataFrame(
        table.dense(),
        axis(table.a_labels, table.row_sums, a),
        axis(table.b_labels, table.column_sums, b),
    )

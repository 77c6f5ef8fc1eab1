"""Rank cases by their distance to the nearest cluster of past hits."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np

from .._core.scaled_centers import scaled_nearest
from .._inputs.options import as_count, as_workers, look_up
from ..methods.agglomerative import agglomerate
from ..prepare.standardization import FORMS, standardize
from .cases import Cases, FitError, Scorer, as_cases

# What a distance is multiplied by, from its cluster's mean distance and mean amount.
_RATIOS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "inverse": lambda distance, amount: 1 / (distance * amount),
    "paper": lambda distance, amount: amount / distance,
    "even": lambda distance, amount: 1 / distance,
    "none": lambda distance, amount: np.ones_like(distance),
}


@dataclass(eq=False)
class ClusterScorer(Scorer):
    """Cluster the past hits, and score a case by minus its adjusted distance to the nearest one.

    The distance is √Σ((x − mean)/SD)², with the cluster's own means and SDs. An SD of zero is
    replaced by max(|mean|, 1).

    Parameters
    ----------
    method, square, beta
        The linkage, as in `agglomerate`.
    k, min_size : int
        The tree is cut at the first level with `k` clusters of at least `min_size` hits. Smaller
        clusters are left out.
    ratio : {"inverse", "paper", "even", "none"}
        How the distance is adjusted by the cluster's mean distance D and mean amount A: divided by
        D·A, multiplied by A/D, divided by D, or left alone. The default promotes cases near the
        clusters with the largest amounts, and ranked best on public data; "paper" demotes them.
    standardize : str
        A method of `standardize`, applied to the hits before building the tree.
    workers : int, optional

    Attributes
    ----------
    labels_ : (n,) array
        Each past case's cluster; -1 for those that were not hits, or were left out.
    sizes_, mean_distances_, mean_amounts_ : (k,) arrays
    centers_, sds_ : (k, d) arrays
    zero_sd_share_ : float
        How often an SD was replaced. The replacement depends on the variable's units.

    Examples
    --------
    >>> X = [[0], [1], [5], [6], [10], [11]]
    >>> scorer = ClusterScorer("ward", k=2).fit(X, [1, 1, 0, 0, 1, 1], [9, 9, 0, 0, 3, 3])
    >>> scorer.decision_function([[2], [5], [9]]).round(2)
    array([-0.33, -1.  , -1.  ])
    """

    method: str = "ward"
    k: int = 8
    min_size: int = 2
    _: KW_ONLY
    square: bool | None = None
    beta: float | None = None
    ratio: str = "inverse"
    standardize: str = "none"
    workers: int | None = None

    def __post_init__(self) -> None:
        as_count(self.k, "k")
        as_count(self.min_size, "min_size")
        look_up(_RATIOS, self.ratio, "ratio")
        look_up(FORMS, self.standardize, "standardize")

    def fit(self, X: Any, hit: Any, amount: Any = None) -> Self:
        """Learn from past cases. Only the hits' amounts are read; by default all are 1."""
        return self._fit(as_cases(X, hit, amount))

    def _fit(self, cases: Cases) -> Self:
        self.__post_init__()
        hits = cases.X[cases.hit]
        labels = self._cluster(hits)
        members = np.argsort(labels, kind="stable")[np.count_nonzero(labels < 0) :]
        rows, sizes = hits[members], np.bincount(labels[members])
        amounts = _means(cases.amount[cases.hit][members, None], sizes)[:, 0]
        if self.ratio in ("inverse", "paper") and amounts.min() <= 0:
            raise FitError(
                f"ratio={self.ratio!r} needs a positive mean amount in every cluster, but one has "
                f"{amounts.min():g}: use ratio='even' or 'none'"
            )
        self.n_features_in_, self._names = hits.shape[1], cases.names
        self.labels_ = np.full(len(cases.hit), -1)
        self.labels_[cases.hit] = labels
        self.sizes_, self.mean_amounts_ = sizes, amounts
        self.centers_, sds = _means_and_sds(rows, sizes)
        self.zero_sd_share_ = float((sds == 0).mean())
        self.sds_ = np.where(sds == 0, np.maximum(abs(self.centers_), 1), sds)
        self.mean_distances_ = _means(self._nearest(rows)[1][:, None], sizes)[:, 0]
        self.mean_distances_[self.mean_distances_ == 0] = 1
        self._ratios = _RATIOS[self.ratio](self.mean_distances_, amounts)
        return self

    def _cluster(self, hits: np.ndarray) -> np.ndarray:
        problem = (
            f"cannot form k={self.k} clusters of at least min_size={self.min_size} "
            f"from {len(hits)} hits"
        )
        if len(hits) < self.k * self.min_size:
            raise FitError(f"{problem}: lower k or min_size")
        if self.k == 1:
            return np.zeros(len(hits), np.intp)
        if self.standardize != "none" and (varies := np.ptp(hits, axis=0) > 0).any():
            hits = standardize(hits[:, varies], self.standardize).values
        tree = agglomerate(
            hits, self.method, square=self.square, beta=self.beta, workers=self.workers
        )
        try:
            return np.asarray(tree.cut(self.k, self.min_size))
        except ValueError as error:
            advice = "lower k or min_size, or use another linkage"
            raise FitError(f"{self.method} linkage {problem}: {advice}") from error

    def nearest(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """Each row's nearest cluster, and its standardised distance before any adjustment."""
        return self._nearest(self._new_rows(X))

    def _nearest(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return scaled_nearest(X, self.centers_, self.sds_, as_workers(self.workers))

    def _score(self, X: np.ndarray) -> np.ndarray:
        labels, distances = self._nearest(X)
        return -distances * self._ratios[labels]


def _means(rows: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Of each run of consecutive rows."""
    return np.add.reduceat(rows, sizes.cumsum() - sizes) / sizes[:, None]


def _means_and_sds(rows: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Measured from each run's first row, so that a constant's SD is exactly 0."""
    starts = sizes.cumsum() - sizes
    gaps = rows - rows[starts].repeat(sizes, axis=0)
    units = np.maximum.reduceat(abs(gaps), starts)
    gaps /= np.where(units > 0, units, 1).repeat(sizes, axis=0)
    means = _means(gaps, sizes)
    variances = _means((gaps - means.repeat(sizes, axis=0)) ** 2, sizes)
    variances *= (sizes / np.maximum(sizes - 1, 1))[:, None]
    return rows[starts] + means * units, np.sqrt(variances) * units

"""The procedure that a structure test repeats: standardise, cluster, and score each partition."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._core.ward_costs import ward_costs
from .._inputs.dissimilarity import Dissimilarity
from .._inputs.options import Seed, look_up
from ..measures.pairs import Pairs, as_pairs, is_plain_euclidean
from ..methods.dispatch import Clusterer
from ..methods.linkage import LINKAGES, build_linkage
from ..prepare.standardization import FORMS, standardize
from .pair_ranks import PairRanks
from .pair_sums import PairSums, sums_of_squares
from .partitions import Partitions
from .scatter import Scatter


def ward_r_squared(X: np.ndarray, ks: Sequence[int], rng: Seed = None) -> np.ndarray:
    """R² of Ward's partitions, from the sums of squares that the last merges add."""
    n, d = X.shape
    if n <= 2000 and d <= 64:  # beyond these, a k-d tree or stored distances are quicker
        costs = np.empty(n - 1)
        ward_costs(np.ascontiguousarray(X), costs)
        costs.sort()
    else:
        heights = build_linkage(as_pairs(X), LINKAGES["ward"], 1)[:, 2]
        highest = float(heights[-1]) or 1.0
        costs = np.square(heights / highest)
    between = costs[::-1].cumsum()
    return between[np.subtract(ks, 2)] / (between[-1] or np.nan)


def _r_squared(pairs: Pairs, partitions: Partitions) -> np.ndarray:
    if is_plain_euclidean(pairs):
        return Scatter(pairs.recipe.tables[0], partitions).r_squared
    by_cluster, total = sums_of_squares(pairs, partitions)
    return 1 - partitions.total(by_cluster) / (total or np.nan)


def _arnold(pairs: Pairs, partitions: Partitions) -> np.ndarray:
    if not is_plain_euclidean(pairs):
        raise ValueError("statistic='arnold' needs observations and the Euclidean metric")
    return Scatter(pairs.recipe.tables[0], partitions).log_det_ratio


STATISTICS: dict[str, Callable[[Pairs, Partitions], np.ndarray]] = {
    "r_squared": _r_squared,
    "point_biserial": lambda pairs, partitions: PairSums(pairs, partitions).point_biserial,
    "gamma": lambda pairs, partitions: PairRanks(pairs, partitions).gamma,
    "arnold": _arnold,
}


@dataclass(frozen=True, eq=False)
class Procedure:
    """A `Score` for any method and statistic. `statistic` is a name or ``f(data, labels)``."""

    clusterer: Clusterer
    statistic: str | Callable[[Any, np.ndarray], float] = "r_squared"
    standardization: str = "none"

    def __post_init__(self) -> None:
        look_up(FORMS, self.standardization, "standardize")
        if not callable(self.statistic):
            look_up(STATISTICS, self.statistic, "statistic")

    def prepare(self, data: Any) -> Any:
        if self.standardization == "none":
            return data
        varies, scaled = np.ptp(data, axis=0) > 0, np.array(data)
        if varies.any():  # a draw of a rare category may be constant, and deserves no warning
            scaled[:, varies] = standardize(scaled[:, varies], self.standardization).values
        return scaled

    def __call__(self, data: Any, ks: Sequence[int], rng: Seed = None) -> np.ndarray:
        data, clusterer = self.prepare(data), self.clusterer
        plain = (clusterer.method, clusterer.metric, self.statistic, len(clusterer.options))
        if plain == ("ward", "euclidean", "r_squared", 0) and not isinstance(data, Dissimilarity):
            return ward_r_squared(data, ks)
        labels = clusterer(data, ks, rng, keep_tree=False).labels
        if callable(self.statistic):
            return np.array([float(self.statistic(data, row)) for row in labels])
        return STATISTICS[self.statistic](clusterer.pairs(data), Partitions(labels))

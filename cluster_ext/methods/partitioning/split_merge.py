"""ISODATA, in Tou and Gonzalez's form: K-means that drops, splits and merges clusters."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.spatial import KDTree

from ..._core.cluster_totals import cluster_means, column_squares
from ..._core.observations import Observations
from ..._inputs.options import Seed, as_count, as_number, as_workers
from ..._inputs.partitions import Sample, as_centers, as_passes, as_sample
from .k_means import fit_lloyd
from .nearest import nearest_labels, own_distances, sum_of_squares
from .partition import Partition
from .seeds import as_cluster_count


@dataclass
class _Clusters:
    data: Observations  # the rows that are not in the pool
    rows: np.ndarray  # their numbers
    centers: np.ndarray
    labels: np.ndarray
    sizes: np.ndarray
    workers: int

    def reassign(self, min_size: int, pool: bool) -> None:
        """Assign the rows, drop the small clusters, and take means. The largest always stays."""
        labels = nearest_labels(Sample(self.data), self.centers, self.workers)
        sizes = np.bincount(labels, minlength=len(self.centers))
        kept = sizes >= min_size
        kept[sizes.argmax()] = True
        if not kept.all():
            if pool:
                self.data, self.rows = (
                    Observations(self.data.X[kept[labels]]),
                    self.rows[kept[labels]],
                )
            labels = nearest_labels(Sample(self.data), self.centers[kept], self.workers)
        self.labels = labels.astype(np.intp)
        self.centers, self.sizes = cluster_means(self.data, self.labels, int(kept.sum()))

    def split(self, max_sd: float, min_size: int, too_few: bool) -> bool:
        variances = column_squares(self.data, self.labels, self.centers) / self.sizes[:, None]
        deviations = np.sqrt(variances)
        wide = deviations.max(axis=1) > max_sd
        if not too_few:
            labels = self.labels.astype(np.int32)
            distances = own_distances(self.data, self.centers, labels, True, self.workers)
            wide &= np.bincount(self.labels, distances) / self.sizes > distances.mean()
            wide &= self.sizes > 2 * (min_size + 1)
        steps = np.zeros_like(self.centers)
        steps[wide, deviations[wide].argmax(axis=1)] = deviations[wide].max(axis=1) / 2
        self.centers = np.r_[self.centers - steps, (self.centers + steps)[wide]]
        return bool(wide.any())

    def merge(self, min_distance: float, max_merges: int) -> bool:
        pairs = KDTree(self.centers).query_pairs(min_distance, output_type="ndarray")
        gaps = np.linalg.norm(self.centers[pairs[:, 0]] - self.centers[pairs[:, 1]], axis=1)
        used: set[int] = set()
        absorbed: list[int] = []
        for index in np.lexsort((pairs[:, 1], pairs[:, 0], gaps)):
            a, b = pairs[index]
            if gaps[index] < min_distance and len(absorbed) < max_merges and not used & {a, b}:
                share = self.sizes[b] / (self.sizes[a] + self.sizes[b])
                self.centers[a] += (self.centers[b] - self.centers[a]) * share
                used |= {a, b}
                absorbed.append(b)
        self.centers = np.delete(self.centers, absorbed, axis=0)
        return bool(absorbed)


def isodata(
    X: ArrayLike,
    k: int,
    *,
    min_size: int = 1,
    max_sd: float | None = None,
    min_distance: float | None = None,
    max_merges: int = 2,
    pool: bool = False,
    init: str | ArrayLike = "k-means++",
    max_iter: int = 300,
    rng: Seed = None,
    workers: int | None = None,
) -> Partition:
    """Aim at about k clusters, dropping small ones, splitting wide ones and merging close ones.

    Parameters
    ----------
    min_size : int
        Smaller clusters are dropped.
    max_sd : float, optional
        A cluster may be split if a column's standard deviation in it is greater. By default 1.5 s,
        where s is the greatest pooled within-cluster standard deviation of a K-means fit.
    min_distance : float, optional
        Centres that are closer may be merged. By default 2 s.
    max_merges : int
        In one pass.
    pool : bool
        Whether the rows of dropped clusters are set aside for good, with label -1, rather than
        given to the other clusters.
    init : str or array_like
        As for `kmeans`, but there may be any number of centres. Named seeds are first improved by
        K-means.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [10.0], [11.0], [12.0], [50.0]]
    >>> isodata(X, 3, min_size=2, pool=True, init="ward").labels
    array([ 0,  0,  0,  1,  1,  1, -1])
    """
    workers, max_iter = as_workers(workers), as_passes(max_iter)
    sample = as_sample(X, workers)
    n, k = sample.data.n, as_cluster_count(k, sample.data.n)
    min_size, max_merges = (
        as_count(min_size, "min_size", 1, n),
        as_count(max_merges, "max_merges", 0),
    )
    seeds = init if isinstance(init, str) else as_centers(init, "init", None, sample.data.d)
    count = k if isinstance(seeds, str) else len(seeds)
    if isinstance(seeds, str) or max_sd is None or min_distance is None:
        start = fit_lloyd(sample, count, seeds, rng, workers)
        labels = start.labels.astype(np.intp)
        spread = (column_squares(sample.data, labels, start.centers).sum(axis=0).max() / n) ** 0.5
        seeds = start.centers if isinstance(seeds, str) else seeds
        max_sd = 1.5 * spread if max_sd is None else max_sd
        min_distance = 2 * spread if min_distance is None else min_distance
    max_sd, min_distance = (
        as_number(max_sd, "max_sd", 0),
        as_number(min_distance, "min_distance", 0),
    )

    state = _Clusters(sample.data, np.arange(n), seeds, np.empty(0), np.empty(0), workers)
    calm = 0  # passes in a row that changed nothing: an odd and an even one end the run
    for n_iter in range(1, max_iter + 1):
        before = state.centers
        state.reassign(min_size, pool)
        if n_iter == max_iter or calm == 2:
            break
        count = len(state.centers)
        too_few = 2 * count <= k
        may_split = too_few or (n_iter % 2 == 1 and count < 2 * k)
        changed = may_split and state.split(max_sd, min_size, too_few)
        changed = changed or state.merge(min_distance, max_merges)
        calm = 0 if changed or not np.array_equal(before, state.centers) else calm + 1

    labels = np.full(n, -1, np.intp)
    labels[state.rows] = state.labels
    sse = sum_of_squares(state.data, state.centers, state.labels, workers)
    return Partition(labels, state.centers, sse, n_iter, calm == 2, "isodata", sample.names)

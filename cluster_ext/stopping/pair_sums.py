"""Sums of dissimilarities within and between clusters, in memory linear in n."""

from functools import cached_property

import numpy as np

from .._core.adjusted import Adjusted
from .._core.pair_sweep import sweep_pairs
from .._inputs.memory import require_memory
from ..measures.pairs import Pairs
from .among import check_non_negative, is_stored
from .partitions import Partitions

_TABLE_BYTES = 2**26  # the sums from 100,000 rows to 80 atoms; more are taken in bands
_CONSTANT = 1e-13  # a variance below this share of the mean square is rounding


class PairSums:
    """One sweep over all pairs, for every partition. Sums are in units of ``pairs.unit``.

    Ratios are NaN where they are undefined: with one cluster, or with n. `links` are a (k, k)
    matrix for each partition; `linked` is then the sum of dissimilarity times link.
    """

    def __init__(
        self,
        pairs: Pairs,
        partitions: Partitions,
        workers: int = 1,
        *,
        extremes: bool = False,
        squared: bool = False,
        links: list[np.ndarray] | None = None,
    ) -> None:
        check_non_negative(pairs)
        self.partitions = partitions
        m, n = partitions.m, partitions.n
        require_memory(48.0 * m * n, "each row's sums in every partition", "Try fewer ks.")
        self.own, self._nearest = np.empty((2, m, n))
        self.row_totals = np.empty(n)
        self.extremes = np.full((m, 2), np.nan)  # the least between, the greatest within
        source, flat_links, link_rows = pairs.source(scaled=True), None, None
        if links is not None:
            flat_links, widths = np.concatenate(links, axis=None), partitions.k.repeat(partitions.k)
            link_rows = widths.cumsum() - widths - partitions.offsets[:-1].repeat(partitions.k)
        order, starts = partitions.order, partitions.starts
        # A matrix is best read in its own order, but extremes cost m steps for each pair of runs.
        if is_stored(pairs) and not (extremes and m > 2):
            order = np.arange(n)
            starts = np.flatnonzero(np.diff(partitions.atoms, prepend=-1, append=-1))
        firsts = order[starts[:-1]]
        self._sum_of_squares, self.linked = sweep_pairs(
            Adjusted(source, True, None, False) if squared else source,
            order,
            starts,
            partitions.atoms[firsts],
            partitions.clusters,
            partitions.clusters.argsort(axis=1, kind="stable"),
            partitions.sizes,
            flat_links,
            link_rows,
            _TABLE_BYTES,
            self.own,
            self._nearest,
            self.row_totals,
            self.extremes if extremes else None,
            workers,
        )
        self.within = self.own.sum(axis=1) / 2
        self.total = self.row_totals.sum() / 2

    @property
    def mean_within(self) -> np.ndarray:
        return ratio(self.within, self.partitions.n_within)

    @property
    def mean_between(self) -> np.ndarray:
        return ratio(self.total - self.within, self.partitions.n_between)

    @property
    def deviation(self) -> float:
        """The standard deviation of all dissimilarities; NaN if they are all equal."""
        mean_square = self._sum_of_squares / self.partitions.n_pairs
        variance = mean_square - (self.total / self.partitions.n_pairs) ** 2
        return np.sqrt(variance) if variance > _CONSTANT * mean_square else np.nan

    @property
    def point_biserial(self) -> np.ndarray:
        """The correlation over pairs of dissimilarity with being in different clusters."""
        partitions = self.partitions
        balance = np.sqrt(partitions.n_within * partitions.n_between) / partitions.n_pairs
        return (self.mean_between - self.mean_within) * balance / self.deviation

    @cached_property
    def silhouettes(self) -> np.ndarray:
        """(m, n): each row's silhouette. A row alone in its cluster scores 0."""
        partitions = self.partitions
        others = partitions.sizes[partitions.of_rows()] - 1
        with np.errstate(invalid="ignore"):
            inside = self.own / others
            widths = (self._nearest - inside) / np.maximum(self._nearest, inside)
        widths[np.isnan(widths)] = 0
        widths[(partitions.k == 1) | (partitions.k == partitions.n)] = np.nan
        return widths


def sums_of_squares(
    pairs: Pairs, partitions: Partitions, workers: int = 1
) -> tuple[np.ndarray, float]:
    """Each cluster's sum of squares and that of all rows, from dissimilarities: Σ d² / size."""
    sums = PairSums(pairs, partitions, workers, squared=True)
    by_cluster = np.bincount(partitions.of_rows().ravel(), sums.own.ravel())
    return by_cluster / (2 * partitions.sizes), sums.total / pairs.n


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """top / bottom, and NaN where bottom is 0."""
    return top / np.where(bottom == 0, np.nan, bottom)

"""Everything that stopping rules read about some partitions, each part computed at most once."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from enum import Flag, auto
from functools import cached_property
from typing import Any, NamedTuple, TypeGuard

import numpy as np

from .._core.metrics import cross_distances
from .._core.observations import Observations
from .._inputs.options import Seed
from ..measures.pairs import Computed, Pairs, empty_distances
from ..measures.recipes import Recipe
from ..methods.dispatch import Clusterer, Solutions
from ..methods.leaves import Leaves
from ..methods.partitioning.nearest import own_distances
from .among import Among
from .pair_ranks import PairRanks
from .pair_sums import PairSums, sums_of_squares
from .partitions import Partitions
from .scatter import Scatter

N_RESAMPLES = 199  # by default


class Undefined(ValueError):
    """A rule cannot be applied to these data. The message is the reason."""


class Needs(Flag):
    """What must be known about a rule before any work is done for it."""

    NOTHING = 0
    NEIGHBOURS = auto()  # the partitions at k - 1 and k + 1
    SUMS = auto()  # a sweep over all pairs
    EXTREMES = auto()  # with their least and greatest
    LINKS = auto()  # with their products with distances between centroids
    RANKS = auto()  # a sort of all pairs, or work as costly


class Reading(NamedTuple):
    """An index at each k, where the rule decides on something other than the value reported."""

    values: np.ndarray
    key: np.ndarray


class Resampling(NamedTuple):
    """The caller's arguments of these names, for whatever simulates."""

    n_resamples: int
    executor: Executor | None
    progress: bool


class Rerun(NamedTuple):
    """How a rule that resamples is to cluster its new data."""

    clusterer: Clusterer
    resampling: Resampling


@dataclass(eq=False)
class Evidence:
    """Partitions of one data set. Lengths are in units of ``pairs.unit``."""

    pairs: Pairs
    points: np.ndarray | None  # coordinates whose Euclidean distances are the dissimilarities
    ks: np.ndarray  # (m,) rising
    labels: np.ndarray  # (m, n)
    workers: int
    heights: np.ndarray | None = None  # of a tree's merges, in order
    wanted: tuple[int, ...] | None = None  # the ks that may be answered, if not all
    needs: Needs = Needs.NOTHING
    rng: Seed = None
    rerun: Rerun | None = None

    @classmethod
    def of(cls, leaves: Leaves, solutions: Solutions, workers: int, **rest: Any) -> Evidence:
        labels, Z = solutions.labels, solutions.linkage
        return cls(
            leaves.pairs,
            leaves.coordinates() if leaves.is_euclidean else None,
            np.array(solutions.ks),
            labels if labels.shape[1] == leaves.pairs.n else labels[:, leaves.rows],
            workers,
            None if Z is None else Z[:, 2],
            **rest,
        )

    def among(self, rows: np.ndarray) -> Evidence:
        """The same partitions, of some of the rows."""
        points = None if self.points is None else self.points[rows]
        pairs, labels = Among(self.pairs, rows), self.labels[:, rows]
        return replace(self, pairs=pairs, points=points, labels=labels)

    @property
    def n(self) -> int:
        return self.pairs.n

    @cached_property
    def searched(self) -> np.ndarray:
        """Which of `ks` are possible answers, and not only the neighbours of one."""
        return np.array([self.wanted is None or k in self.wanted for k in self.ks.tolist()])

    @property
    def answers(self) -> tuple[int, ...]:
        """The ks searched."""
        return tuple(self.ks[self.searched].tolist())

    @property
    def X(self) -> np.ndarray:
        if self.points is None:
            raise Undefined("it needs coordinates and a Euclidean metric")
        return self.points

    @property
    def observations(self) -> np.ndarray:
        """The rows as they were given."""
        if not has_numeric_rows(self.pairs):
            raise Undefined("it needs numeric observations and a built-in metric")
        return self.pairs.X

    @cached_property
    def partitions(self) -> Partitions:
        return Partitions(self.labels)

    @cached_property
    def k(self) -> np.ndarray:
        """The number of clusters found, or NaN for 1 and n, which most indices cannot judge."""
        k = self.partitions.k
        return np.where((k > 1) & (k < self.n), k, np.nan)

    @cached_property
    def scatter(self) -> Scatter:
        return Scatter(self.X, self.partitions)

    @cached_property
    def dims(self) -> int:
        """The number of variables that vary."""
        if not self.scatter.total:
            raise Undefined("all rows are equal")
        return int(np.count_nonzero(self.scatter.total_squares))

    @cached_property
    def _squares(self) -> tuple[np.ndarray, float]:
        if self.points is not None:
            return self.scatter.squares.sum(axis=1), self.scatter.total
        return sums_of_squares(self.pairs, self.partitions, self.workers)

    @property
    def cluster_squares(self) -> np.ndarray:
        """Each cluster's sum of squares: Σ d² / size, where there are no coordinates."""
        return self._squares[0]

    @cached_property
    def within(self) -> np.ndarray:
        """tr W."""
        return self.partitions.total(self.cluster_squares)

    @property
    def total(self) -> float:
        """tr T."""
        return self._squares[1]

    @cached_property
    def center_distances(self) -> list[np.ndarray]:
        """For each partition, the (k, k) distances between its centroids."""
        centers = [self.scatter.centers[self.partitions.span(p)] for p in range(len(self.ks))]
        return [self.distances(each, each) for each in centers]

    @cached_property
    def radii(self) -> np.ndarray:
        """(m, n): each row's distance from its centroid."""
        rows, centers = Observations(self.X, None), self.scatter.centers
        clusters = self.partitions.of_rows().astype(np.int32)
        return np.array([own_distances(rows, centers, c, True, self.workers) for c in clusters])

    @cached_property
    def sums(self) -> PairSums:
        linked = Needs.LINKS in self.needs and self.points is not None
        return PairSums(
            self.pairs,
            self.partitions,
            self.workers,
            extremes=Needs.EXTREMES in self.needs,
            links=self.center_distances if linked else None,
        )

    @cached_property
    def ranks(self) -> PairRanks:
        return PairRanks(self.pairs, self.partitions, self.workers)

    @cached_property
    def splits(self) -> list[tuple[int, int, int, int]]:
        """For each k that has k + 1 beside it: its place, the cluster split, and the parts."""
        partitions, found = self.partitions, []
        if not partitions.nested:
            raise Undefined("it needs nested partitions, as from a tree")
        parents = partitions.parents
        for p in np.flatnonzero((np.diff(self.ks) == 1) & (np.diff(partitions.k) == 1)).tolist():
            span = partitions.span(p + 1)
            parent = int(np.bincount(parents[span]).argmax())
            first, second = span.start + np.flatnonzero(parents[span] == parent)
            found.append((p, parent, first, second))
        return found

    def members(self, p: int, cluster: int) -> np.ndarray:
        """The coordinates of the rows in a cluster of partition p."""
        return self.X.compress(self.partitions.of_rows(p) == cluster, axis=0)

    def distances(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        out = empty_distances(len(A), len(B))
        cross_distances(Recipe([A, B], "squared", "root").kernel(), A, B, out, self.workers)
        return out

    def previous(self, values: np.ndarray) -> np.ndarray:
        """At each k, the value at k - 1; NaN if there is none."""
        return np.r_[np.nan, np.where(self._adjacent, values[:-1], np.nan)]

    def following(self, values: np.ndarray) -> np.ndarray:
        """At each k, the value at k + 1; NaN if there is none."""
        return np.r_[np.where(self._adjacent, values[1:], np.nan), np.nan]

    @cached_property
    def _adjacent(self) -> np.ndarray:
        return np.diff(self.ks) == 1

    def in_units(self, values: np.ndarray, degree: int) -> Reading:
        """Report lengths, or squares, in the data's units; decide on them as they are."""
        return Reading(np.ldexp(values, degree * int(np.log2(self.pairs.unit))), values)


def has_numeric_rows(pairs: Pairs) -> TypeGuard[Computed]:
    """Gower's measure keeps categories as codes, which are no quantities."""
    return isinstance(pairs, Computed) and pairs.metric != "gower"

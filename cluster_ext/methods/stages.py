"""Reducible linkage in stages. The clusters of each stage are the objects of the next.

A value read down a column of a large matrix costs twenty times one read along a row. So a stage
sweeps the rows once for each object's nearest few, makes every merge that those prove, and sweeps
them again to store the far smaller matrix of the clusters. If even that is too large, the next
stage measures the clusters from their members. The chain on rows finishes the tree, and takes over
wherever the lists prove too little.
"""

from math import inf

import numpy as np

from .._core.chain import Prim, RowChain
from .._core.contraction import store_groups
from .._core.grouped import Grouped
from .._core.numbering import trace_merges
from .._core.pairwise import write_condensed
from .._core.shortlist_chain import ShortlistChain, join_nearest
from .._core.shortlists import Shortlists
from .._core.source import Condensed, Source
from .._inputs.memory import memory_allowance, require_memory
from .rows import ALTERNATIVE, Linkage, budgeted_rows, new_rows, spare_bytes

STAGES_FROM = 4000  # objects; the chain is as quick for fewer, on rows that are cheap to make
FEW_OBJECTS = 2000  # their rows stay in cache, so no further stage pays
_LIST_BYTES = 700  # for each object
# The share of the objects that a stage must merge away, to be quicker than the chain on rows.
_SHARE, _SKETCHED_SHARE = 0.12, 0.06
_COPIED_SHARE = 0.19  # of a caller's matrix: the clusters' is then under two thirds of its size


def allowance_for(n: int) -> float:
    """Bytes for the stored matrix, and for the chain's rows, when the distances are computed."""
    return max(2**28, 10_000 * n)


class Stages:
    """One tree in the making. `sketch` gives lower bounds on `source`, sooner than its values."""

    def __init__(
        self,
        source: Source,
        sketch: Source | None,
        method: Linkage,
        weights: np.ndarray | None,
        workers: int,
    ) -> None:
        self.n, self.method, self.workers = source.n, method, workers
        self.merges, self.n_merges = np.empty((source.n - 1, 4)), 0
        self.stored: np.ndarray | None = None
        # By object of the current stage. `names` are objects of the first.
        self.names, self.heights = np.arange(source.n), np.full(source.n, -inf)
        self.sizes = np.ones(source.n) if weights is None else weights
        self.start_from(source, sketch)

    def start_from(self, base: Source, sketch: Source | None) -> None:
        """Make the objects of `base` the stage's, and the members of later stages' objects."""
        self.base = self.source = base
        self.base_sketch = self.sketch = sketch
        self.owners, self.masses = np.arange(base.n), self.sizes  # by member
        self.spreads: np.ndarray = np.zeros(base.n)

    def run(self) -> np.ndarray:
        """Merges (object, object, height, unused), in no order of height."""
        require_memory(self.bytes_needed(), f"linkage of {self.n:,} rows", ALTERNATIVE)
        while True:
            made = self.merges[self.n_merges :]
            count = self.merge_by_lists(made)
            if not count and self.sketch:  # its bounds may be too loose for these data
                self.sketch = self.base_sketch = None
                continue
            count = count or self.merge_by_rows(made)
            self.n_merges += count
            if count == len(made):
                made[:, :2] = self.names[made[:, :2].astype(np.intp)]
                return self.merges
            self.regroup(made[:count])

    def bytes_needed(self) -> float:
        """The most that any data can take; for a stored matrix, only what every route needs."""
        if self.base.is_stored:
            return _LIST_BYTES * self.n
        # The chain's rows come to at most two thirds of the matrix that they are made from.
        matrix = min(allowance_for(self.n), 4 * self.n**2)
        return _LIST_BYTES * self.n + matrix * 5 / 3 + spare_bytes(self.n)

    def merge_by_lists(self, merges: np.ndarray) -> int:
        """The number of merges made; 0 unless they are enough to repay a new stage."""
        n, (update, _, rooted, _) = self.source.n, self.method
        if n <= FEW_OBJECTS:
            return 0
        lists = Shortlists(self.sketch or self.source, self.workers)
        if update == "single":
            count = join_nearest(lists, merges)
        else:
            chain = ShortlistChain(lists, self.source, update, rooted, self.sizes, self.heights)
            count = chain.run(merges)
        if self.source is self.base and update in ("average", "weighted") and self.sketch:
            self.base.hasten(lists.floors())  # a mean rounds anyway
        if self.stored is not None or not self.base.is_stored:
            return count if count >= (_SKETCHED_SHARE if self.sketch else _SHARE) * n else 0
        wanted = 8 * (n - count) ** 2  # twice the matrix
        return count if count >= _COPIED_SHARE * n and memory_allowance(wanted) == wanted else 0

    def merge_by_rows(self, merges: np.ndarray) -> int:
        """Finish the tree, or go on until the rows reach the allowance."""
        chain = Prim if self.method.driver == "prim" else RowChain
        # Measuring clusters from their members would read a stored matrix down its columns.
        make, allowance = new_rows, inf
        if not self.base.is_stored:
            make, allowance = budgeted_rows, allowance_for(self.n)
        return chain(
            make(self.source, self.method, self.sizes, self.workers), self.heights, allowance
        ).run(merges)

    def regroup(self, made: np.ndarray) -> None:
        """Begin a stage with the clusters that these merges of a into b leave."""
        clusters, roots, halves = trace_merges(made, self.source.n)
        joined, heights = made[:, :2].astype(np.intp), made[:, 2]
        made[:, :2] = self.names[joined]
        np.maximum.at(self.heights, joined[:, 1], heights)
        self.names, self.heights = self.names[roots], self.heights[roots]
        if self.method.update == "weighted":
            self.masses, self.sizes = self.masses * halves[self.owners], self.sizes[roots]
        else:
            self.sizes = np.bincount(clusters, self.sizes)
        if self.method.update == "ward":
            np.add.at(self.spreads, joined[:, 1], heights**2 if self.method.rooted else heights)
        self.spreads, self.owners = np.bincount(clusters, self.spreads), clusters[self.owners]
        self.measure_groups()

    def measure_groups(self) -> None:
        """Set the sources of the stage whose objects are the groups in `owners`."""
        update, _, rooted, _ = self.method
        groups = update, rooted, self.owners, self.masses, self.sizes, self.spreads
        self.source = grouped = Grouped(self.base, *groups)
        n_pairs = grouped.n * (grouped.n - 1) // 2
        if self.base.is_stored or 8 * n_pairs <= allowance_for(self.n):
            self.stored = np.empty(n_pairs) if self.stored is None else self.stored[:n_pairs]
            write = store_groups if self.base.is_stored else write_condensed
            write(grouped, self.stored, self.workers)
            self.start_from(Condensed(self.stored, grouped.n), None)
        elif self.base_sketch:
            self.sketch = Grouped(self.base_sketch, *groups)

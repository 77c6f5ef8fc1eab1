"""Several partitions of the same rows, arranged so that they share their sums."""

from functools import cached_property

import numpy as np

from .._core.atoms import find_atoms, number_clusters


class Partitions:
    """An (m, n) array of labels from 0, such as `Solutions.labels`, reduced to its atoms.

    An atom is a group of rows that no partition divides. The clusters of all m partitions are
    numbered in one series: partition p has those from ``offsets[p]`` to before ``offsets[p + 1]``.
    """

    def __init__(self, labels: np.ndarray) -> None:
        labels = np.ascontiguousarray(labels, np.intp)
        self.m, self.n = labels.shape
        if labels.min() < 0:
            raise ValueError(
                "the method must put every row in a cluster, "
                f"but leaves out row {(labels < 0).any(axis=0).argmax()}"
            )
        bound = int(labels.max()) + 1
        self.order, self.starts, self.atoms = find_atoms(labels, bound)
        begins = self.starts[:-1]
        firsts = self.order[begins]
        self.clusters = labels.take(firsts, axis=1)  # (m, atoms)
        self.offsets = number_clusters(self.clusters, bound)
        self.k = self.offsets[1:] - self.offsets[:-1]
        self.atom_sizes = (self.starts[1:] - begins).astype(float)

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of rows in each cluster."""
        return np.bincount(self.clusters.ravel(), np.tile(self.atom_sizes, self.m))

    @cached_property
    def n_within(self) -> np.ndarray:
        """The number of pairs of rows that share a cluster, in each partition."""
        return self.total(self.sizes * (self.sizes - 1) / 2)

    @property
    def n_pairs(self) -> int:
        return self.n * (self.n - 1) // 2

    @property
    def n_between(self) -> np.ndarray:
        return self.n_pairs - self.n_within

    @cached_property
    def parents(self) -> np.ndarray:
        """For each cluster, one in the partition before that it overlaps; -1 in the first."""
        parents = np.full(self.offsets[-1], -1)
        parents[self.clusters[1:]] = self.clusters[:-1]
        return parents

    @cached_property
    def nested(self) -> bool:
        """Whether each partition only divides clusters of the one before."""
        return bool((self.parents[self.clusters[1:]] == self.clusters[:-1]).all())

    def total(self, by_cluster: np.ndarray) -> np.ndarray:
        """Sum over the clusters of each partition."""
        return np.add.reduceat(by_cluster, self.offsets[:-1])

    def span(self, p: int) -> slice:
        """The numbers of partition p's clusters."""
        return slice(self.offsets[p], self.offsets[p + 1])

    def of_rows(self, p: int | slice = slice(None)) -> np.ndarray:
        """The number of each row's cluster."""
        return self.clusters[p].take(self.atoms, axis=-1)

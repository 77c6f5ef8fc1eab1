"""The result of a hierarchical method."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
lazy import pandas as pd

from .._inputs.options import as_count, as_workers
from .cuts import cophenetic_correlation, cut_labels
from .history import first_leaves, merge_statistics, subtree_sums, typical_dissimilarity
from .leaves import Leaves

_PLAIN_LABEL = re.compile(r"[A-Za-z0-9.\-]+")  # Newick reads a bare underscore as a space


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """A hierarchy of clusters, from `agglomerate` or `divide`.

    Attributes
    ----------
    linkage : ndarray of shape (n_leaves - 1, 4)
        SciPy's linkage matrix, in the order of merging. Where the method squared its input,
        heights are roots. Leaf i is the caller's row ``rows[i]``.
    method : str
    squared : bool
        Whether the method worked on squared dissimilarities.
    max_clusters : int
        The largest k that `cut` takes: the number of leaves, or of the hybrid's first clusters.
    n_modes : int or None
        The number of modal clusters, for the density methods.
    notes : tuple of str
        Anything approximate or added in the making of this tree.
    """

    linkage: np.ndarray
    method: str
    _leaves: Leaves
    squared: bool = False
    _nosquare: bool = False  # in the history's sums of squares, d stands for d²
    _columns: Mapping[str, np.ndarray] = field(default_factory=dict)  # the method's own, by merge
    _n_preliminary: int | None = None
    n_modes: int | None = None
    notes: tuple[str, ...] = ()

    @property
    def n_leaves(self) -> int:
        """The number of rows in the tree."""
        return len(self.linkage) + 1

    @property
    def max_clusters(self) -> int:
        return self._n_preliminary or self.n_leaves

    @property
    def n_rows(self) -> int:
        """The number of rows given, dropped ones included."""
        return self._leaves.n_rows

    @property
    def rows(self) -> np.ndarray:
        """Each leaf's position among the rows given."""
        return self._leaves.rows

    @property
    def weights(self) -> np.ndarray | None:
        """Each leaf's weight, if weights were given."""
        return self._leaves.weights

    @property
    def names(self) -> Sequence[Hashable] | None:
        """The names of all the rows given, if they had any."""
        return self._leaves.names

    @property
    def leaf_names(self) -> list[Hashable]:
        """Each leaf's row name, or else its position among the rows given."""
        return self._name(self.rows)

    @property
    def dropped(self) -> list[Hashable]:
        """The names, or else positions, of the rows left out as incomplete or of zero weight."""
        return self._name(np.delete(np.arange(self.n_rows), self.rows))

    def _name(self, rows: np.ndarray) -> list[Hashable]:
        if self.names is None:
            return rows.tolist()
        names = list(self.names)
        return [names[row] for row in rows.tolist()]

    def __repr__(self) -> str:
        parts = [f"method={self.method!r}", f"n_leaves={self.n_leaves}"]
        if dropped := self.dropped:
            shown = [
                *map(repr, dropped[:5]),
                *[f"and {len(dropped) - 5} more"] * (len(dropped) > 5),
            ]
            parts.append(f"dropped=[{', '.join(shown)}]")
        if self.n_modes is not None:
            parts.append(f"n_modes={self.n_modes}")
        return "\n".join([f"Tree({', '.join(parts)})", *self.notes])

    def cut(self, k: int, min_size: int = 1) -> np.ndarray:
        """Labels 0 to k - 1 for the rows given, numbered by first appearance; -1 if in no cluster.

        The cut undoes the last merges, whatever their heights, so it has exactly k clusters.
        With `min_size`, it undoes as few as leave k clusters of at least that size (the sum of
        the weights, if any), and rows of smaller clusters get -1.

        Examples
        --------
        >>> from cluster_ext import agglomerate
        >>> tree = agglomerate([[0], [1], [5], [6], [40]])
        >>> tree.cut(2), tree.cut(2, min_size=2)
        (array([0, 0, 0, 0, 1]), array([ 0,  0,  1,  1, -1]))
        """
        k, min_size = as_count(k, "k", 1, self.max_clusters), as_count(min_size, "min_size")
        found = cut_labels(self.linkage, [k])[0] if min_size == 1 else self._cut_large(k, min_size)
        if self.n_rows == self.n_leaves:
            return found
        labels = np.full(self.n_rows, -1, found.dtype)
        labels[self.rows] = found
        return labels

    def _cut_large(self, k: int, min_size: int) -> np.ndarray:
        Z, masses, least = self.linkage, self._leaves.masses, min_size * (1 - 1e-12)
        large = (subtree_sums(Z, masses) >= least).astype(np.intp)
        gains = large[Z[:, :2].astype(np.intp)].sum(axis=1) - large[self.n_leaves :]
        counts = np.concatenate([large[-1:], gains[::-1]]).cumsum()[: self.max_clusters]
        if counts.max() < k:
            raise ValueError(
                f"no level of this tree has k={k} clusters of min_size={min_size} or more; "
                f"the most is {counts.max()}"
            )
        labels = cut_labels(Z, [int((counts == k).argmax()) + 1])[0]
        kept = np.bincount(labels, masses) >= least
        return np.where(kept, kept.cumsum() - 1, -1)[labels]

    def history(self, *, normalize: bool = False, workers: int | None = None) -> pd.DataFrame:
        """One row for each merge, with the statistics of SAS's PROC CLUSTER.

        `left` and `right` are row names, or ``CLg`` for the cluster made when g remained.
        `tie` is known only for ``ties="sas"``. It takes O(n) time from Euclidean observations,
        and one pass over the pairs otherwise.

        Parameters
        ----------
        normalize : bool
            Divide `height` by the mean dissimilarity, or by the root mean square if the method
            squared them, as SAS does unless told NONORM.
        """
        Z, n, workers = self.linkage, self.n_leaves, as_workers(workers)
        children = Z[:, :2].astype(np.intp)
        first_rows = first_leaves(Z)[children]
        children = np.take_along_axis(children, first_rows.argsort(axis=1), axis=1)
        titles = np.fromiter(
            [*self.leaf_names, *(f"CL{g}" for g in range(n - 1, 0, -1))], object, 2 * n - 1
        )
        heights = Z[:, 2]
        if normalize:
            with np.errstate(divide="ignore", invalid="ignore"):
                heights = heights / typical_dissimilarity(Z, self._leaves, self.squared, workers)
        columns: dict[str, Any] = {
            "n_clusters": np.arange(n - 1, 0, -1),
            "left": titles[children[:, 0]],
            "right": titles[children[:, 1]],
            "size": Z[:, 3].astype(int)
            if self.weights is None
            else subtree_sums(Z, self.weights)[n:],
            "height": heights,
            **merge_statistics(Z, self._leaves, self._nosquare, workers),
            "tie": pd.arrays.BooleanArray(np.zeros(n - 1, bool), np.ones(n - 1, bool)),
            **self._columns,
        }
        return pd.DataFrame(columns).iloc[n - self.max_clusters :].reset_index(drop=True)

    def cophenetic_correlation(self, *, workers: int | None = None) -> float:
        """The correlation, over pairs of leaves, of dissimilarity with the height of joining.

        It is NaN if either is constant.
        """
        return cophenetic_correlation(self.linkage, self._leaves.pairs, as_workers(workers))

    def coefficient(self) -> float:
        """Kaufman and Rousseeuw's agglomerative or divisive coefficient.

        It is the mean over leaves of 1 - (height at which it joins) / (height of the last merge),
        and NaN if all heights are 0.
        """
        Z = self.linkage
        with np.errstate(divide="ignore", invalid="ignore"):
            return float(1 - (Z[:, :2] < self.n_leaves).sum(1) @ Z[:, 2] / Z[-1, 2] / self.n_leaves)

    def to_newick(self) -> str:
        """The tree in Newick format. A branch's length is the difference of its ends' heights.

        Examples
        --------
        >>> from cluster_ext import Dissimilarity, agglomerate
        >>> print(agglomerate(Dissimilarity([1, 4, 3], ["a", "b c", "d's"]), "single").to_newick())
        ('d''s':3.0,(a:1.0,'b c':1.0):2.0);
        """
        n, names = self.n_leaves, self.leaf_names
        children = self.linkage[:, :2].astype(np.intp).tolist()
        heights = [0.0] * n + self.linkage[:, 2].tolist()
        pieces: list[str] = []
        pending: list[int | str] = [";", 2 * n - 2]
        while pending:
            node = pending.pop()
            if isinstance(node, str):
                pieces.append(node)
            elif node < n:
                pieces.append(_quoted(str(names[node])))
            else:
                (a, b), height = children[node - n], heights[node]
                pending += f":{height - heights[b]})", b, f":{height - heights[a]},", a, "("
        return "".join(pieces)


def _quoted(label: str) -> str:
    return label if _PLAIN_LABEL.fullmatch(label) else "'" + label.replace("'", "''") + "'"

"""What `choose_k` returns."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
lazy import pandas as pd

from ..methods.tree import Tree
from .monte_carlo import StructureTest


@dataclass(frozen=True, eq=False, repr=False)
class Choice:
    """A number of clusters, and the grounds for it.

    Attributes
    ----------
    k : int or None
        None only if no rule could vote.
    labels : ndarray or None
        The partition into `k` clusters.
    ks : tuple of int
        The numbers searched.
    picks : dict
        Each rule's own answer.
    skipped : dict
        For each rule that has no answer, the reason. A test that could not run is "structure_test".
    sampled : dict
        For each rule, and for "structure_test", that used a sample of the rows: how many.
    structure : StructureTest or None
        The test behind the answer 1, if it was run.
    tentative : bool
        Whether `k` exceeds 1 although that test's p-value is above 0.05. With up to 100 rows the
        test has little power, so p up to 0.25 will do if the uniform box is rejected at 0.05 and
        every cluster has at least 4 rows. This needs observations, and no `alpha` given.
    tree : Tree or None
    """

    k: int | None
    labels: np.ndarray | None
    ks: tuple[int, ...]
    picks: dict[str, int]
    skipped: dict[str, str]
    sampled: dict[str, int]
    structure: StructureTest | None
    tentative: bool
    tree: Tree | None
    _columns: dict[str, np.ndarray]

    @cached_property
    def values(self) -> pd.DataFrame:
        """Each rule's index, k by rule; NaN where it is undefined."""
        return pd.DataFrame(self._columns, pd.Index(self.ks, name="k"))

    @property
    def votes(self) -> dict[int, int]:
        """How many rules picked each k, from the most to the fewest."""
        return dict(Counter(self.picks.values()).most_common())

    @property
    def at_edge(self) -> bool:
        """Whether `k` is at an end of the range, so that a better one may lie beyond it."""
        return self._is_edge(self.k)

    @property
    def rules_at_edge(self) -> list[str]:
        return [name for name, k in self.picks.items() if self._is_edge(k)]

    def _is_edge(self, k: int | None) -> bool:
        return k != 1 and k in (self.ks[0], self.ks[-1])

    def __repr__(self) -> str:
        lines = [f"Choice(k={self.k}, searched {self.ks[0]} to {self.ks[-1]})"]
        if self.at_edge:
            lines.append("k is at the edge of the range searched: widen ks.")
        if self.structure is not None:
            lines.append(f"Test of one cluster: p = {self.structure.pvalue:.3g}")
        if self.tentative:
            lines.append("The evidence of more than one cluster is weak: k is tentative.")
        for k in self.votes:
            names = ", ".join(name for name, pick in self.picks.items() if pick == k)
            lines.append(f"k = {k}{' (edge)' * self._is_edge(k)}: {names}")
        lines += [f"{name} used a sample of {n:,} rows" for name, n in self.sampled.items()]
        lines += [f"{name} skipped: {reason}" for name, reason in self.skipped.items()]
        return "\n".join(lines)

"""What `analyze` returns."""

from dataclasses import dataclass
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd

from .._inputs.options import as_workers
from .._inputs.tables import read_new_rows
from ..inference.replication import Replication
from ..inference.structure import StructureTest
from ..interpret.description import Description
from ..interpret.wording import counted
from ..methods.partitioning import Partition
from ..methods.tree import Tree
from ..prepare.outliers import Outliers
from ..prepare.standardization import Standardized
from ..stopping.choice import Choice
from .clustering import Classifier
from .preparation import Prepared
lazy from .report import render


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """A cluster analysis, with each step's result and the reason for each decision.

    `labels` and `outliers` line up with the rows given. The other steps' results cover only the
    rows that were clustered, whose positions are `rows`. A step that did not run is None.

    Attributes
    ----------
    k : int
    labels : ndarray of shape (n,)
        From 0; -1 for a row that was left out.
    decisions : dict
        For each step, what was done and why. `methods` joins them.
    cautions : tuple of str
        What could make the result misleading.
    data : DataFrame
        The rows as they were clustered: filled, standardised and weighted.
    measure : dict
        The metric and its options, as keyword arguments for other functions.
    description : Description
    choice : Choice
    structure : StructureTest or None
    partition : Partition or None
        The K-means refinement.
    replication : Replication or None
    """

    k: int
    labels: np.ndarray
    decisions: dict[str, str]
    cautions: tuple[str, ...]
    data: pd.DataFrame
    measure: dict[str, Any]
    alpha: float
    description: Description
    choice: Choice
    structure: StructureTest | None
    partition: Partition | None
    replication: Replication | None
    _prepared: Prepared
    _classifier: Classifier

    @property
    def rows(self) -> np.ndarray:
        return self._prepared.rows

    @property
    def set_aside(self) -> dict[Any, str]:
        """Each column that was not clustered, and why."""
        return self._prepared.table.set_aside

    @property
    def outliers(self) -> Outliers | None:
        return self._prepared.outliers

    @property
    def standardized(self) -> Standardized:
        return self._prepared.standardized

    @property
    def variable_weights(self) -> pd.Series | None:
        """The weights of the standardised variables' squared differences."""
        weights = self._prepared.weights
        return None if weights is None else pd.Series(weights, self.data.columns)

    @property
    def tree(self) -> Tree | None:
        """The hierarchy, before any refinement."""
        return self.choice.tree

    @property
    def centers(self) -> pd.DataFrame:
        """Each cluster's means, in the original units."""
        return self.description.means

    @property
    def methods(self) -> str:
        """The decisions as paragraphs, for a methods section."""
        return "\n\n".join(self.decisions.values())

    @property
    def verdict(self) -> str:
        """The finding, in two or three sentences."""
        n, d = self.data.shape
        rows = f"{n:,} of {len(self.labels):,} rows" if n < len(self.labels) else f"{n:,} rows"
        text = f"{counted(self.k, 'cluster')} in {rows}, on {counted(d, 'variable')}."
        if self.structure is not None:
            p = self.structure.pvalue
            finding = (
                "The structure is significant"
                if p <= self.alpha
                else "There is no significant structure"
            )
            text += f" {finding} (p = {p:.2g})."
        if self.replication is not None:
            index = self.replication.adjusted_rand
            text += f" Split halves agree with an adjusted Rand index of {index:.2f}."
        if self.k == 1 and self.choice.ks[-1] > 1:
            text += " To divide the rows into segments regardless, pass k."
        return text

    def predict(self, X: Any, *, workers: int | None = None) -> np.ndarray:
        """Label new rows, given in the original units. A frame's columns are found by name.

        A row takes the nearest centroid, or the label of the nearest clustered row if the
        clusters are not those of their centroids. A missing value gives -1, unless
        ``missing="median"`` fills it. No row is refused as an outlier.
        """
        values = read_new_rows(X, self._prepared.table)
        labels = np.full(len(values), -1, np.intp)
        if len(values):
            points = self._prepared.transform(values)
            usable = ~np.isnan(points).any(axis=1) & ~np.isnan(values).all(axis=1)
            labels[usable] = self._classifier(points[usable], as_workers(workers))
        return labels

    def summary(self) -> str:
        """The finding, cautions, profiles and decisions, as text for a terminal."""

        def paragraph(text: str) -> str:
            return fill(text, 100, subsequent_indent="  ", break_on_hyphens=False)

        cautions = [paragraph(f"Caution: {caution}") for caution in self.cautions]
        steps = [paragraph(f"{step.capitalize()}: {text}") for step, text in self.decisions.items()]
        head = "\n".join([paragraph(self.verdict), *cautions])
        return "\n\n".join([head, self.description.summary(), "\n".join(steps)])

    def to_html(
        self, path: str | PathLike[str] | None = None, *, title: str = "Cluster analysis"
    ) -> str | None:
        """Write one self-contained page, or return it if there is no `path`."""
        page = render(self, title, whole_page=True)
        if path is None:
            return page
        Path(path).write_text(page, encoding="utf-8", errors="replace")
        return None

    def _repr_html_(self) -> str | None:
        if not (find_spec("matplotlib") and find_spec("jinja2")):
            return None  # the notebook then shows the text
        return render(self, "", whole_page=False)

    def __repr__(self) -> str:
        return self.summary()

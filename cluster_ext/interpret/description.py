"""What each cluster is like, in the variables' own units."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd

from .._inputs.options import as_count, as_labels
from .._inputs.tables import MAX_CATEGORIES, Table, read_table
from ..methods.dispatch import labels_of
from .wording import counted, listing, number, variable_name

_NOTABLE = 0.5  # Cohen's "medium" difference, in standard deviations
_MAX_CODES = 10  # a numeric outside variable with no more whole values than this is cross-tabulated


@dataclass(frozen=True, eq=False, repr=False)
class Description:
    """Profiles of clusters. Frames have a row for each cluster and a column for each variable.

    Nothing here is a test: the clusters were made to differ on these variables.
    """

    sizes: pd.Series
    means: pd.DataFrame
    medians: pd.DataFrame
    sds: pd.DataFrame
    overall: pd.Series  # the means over all clustered rows
    deviations: pd.DataFrame  # (cluster mean - overall mean) / overall standard deviation
    separation: pd.Series  # each variable's share of variance between clusters, greatest first
    distinctive: dict[Hashable, pd.Series]  # by cluster: gaps to the other rows, in overall SDs
    typical: dict[Hashable, list[Hashable]]  # by cluster: the rows nearest its centroid
    crosstabs: dict[Hashable, pd.DataFrame]  # by outside variable: counts, cluster by category
    outside_means: pd.DataFrame  # of the numeric outside variables
    set_aside: dict[Hashable, str]  # columns that were not profiled, and why
    n_unclustered: int

    def traits(self, cluster: Hashable, limit: int = 3) -> str:
        """What sets a cluster apart, such as ``high proline and low hue``."""
        gaps = self.distinctive[cluster].iloc[:limit]
        words = [f"{'high' if gap > 0 else 'low'} {variable_name(v)}" for v, gap in gaps.items()]
        return listing(words) or "near the average on every variable"

    def profile_table(self) -> pd.DataFrame:
        """Means as text, a row for each variable, those that separate best first."""
        if len(self.sizes) == 1:
            columns = {"mean": self.means, "median": self.medians, "SD": self.sds}
            table = pd.DataFrame({name: frame.iloc[0] for name, frame in columns.items()})
            return table.map(number).rename(index=variable_name)
        order = self.separation.index
        table = self.means[order].T.map(number)
        table["all"] = self.overall[order].map(number)
        table["R²"] = self.separation.map("{:.2f}".format)
        return table.rename(index=variable_name).rename_axis(columns="cluster")

    def summary(self, max_variables: int = 20) -> str:
        """Sizes, traits, typical members, means and cross-tables, as text."""
        lines = []
        for cluster, size in self.sizes.items():
            traits = f": {self.traits(cluster)}" * (len(self.sizes) > 1)
            typical = f" Typical rows: {listing(self.typical[cluster])}."
            line = f"Cluster {cluster} ({counted(size, 'row')}, {size / self.sizes.sum():.0%})"
            line += f"{traits}.{typical * bool(self.typical[cluster])}"
            lines.append(fill(line, 100, subsequent_indent="  "))
        if self.n_unclustered:
            lines.append(f"In no cluster: {counted(self.n_unclustered, 'row')}.")
        table = self.profile_table()
        heading = ["Means (R²: share of variance between clusters)"] * (len(self.sizes) > 1)
        lines += ["", *heading, table.iloc[:max_variables].to_string()]
        if len(table) > max_variables:
            lines.append(f"and {counted(len(table) - max_variables, 'more variable')}")
        if len(self.sizes) == 1:
            return "\n".join(lines)
        if self.outside_means.size:
            lines += [
                "",
                "Means of outside variables",
                self.outside_means.T.map(number).to_string(),
            ]
        for name, counts in self.crosstabs.items():
            lines += ["", f"Rows by {name}", counts.T.rename_axis(index=None).to_string()]
        return "\n".join(lines)

    def __repr__(self) -> str:
        aside = [f"{name} ({reason})" for name, reason in self.set_aside.items()]
        return self.summary() + f"\n\n{fill(f'Not profiled: {listing(aside)}.', 100)}" * bool(aside)


def describe(
    X: Any, labels: Any, *, columns: Any = None, outside: Any = None, n_typical: int = 3
) -> Description:
    """Sizes, profiles, distinctive variables and typical members of clusters.

    Parameters
    ----------
    X : frame or array of shape (n, d)
        In the original units. Missing cells are skipped. Text columns of up to 20 categories
        are cross-tabulated; identifiers, dates and constants are listed in ``set_aside``.
    labels : array_like of shape (n,), or a result that has ``labels``
        Numbers or text; -1 is "in no cluster".
    columns : list of names, optional
        The variables to profile.
    outside : names of columns of X, or a frame, mapping or vector, optional
        Variables that were not clustered, to compare with the clusters.
    n_typical : int
        How many rows to name in each cluster: those nearest its centroid, on variables
        divided by their ranges.

    Examples
    --------
    >>> X = {"age": [20, 22, 24, 60, 62, 64], "pet": ["cat"] * 2 + ["dog"] * 4}
    >>> found = describe(X, [0, 0, 0, 1, 1, 1])
    >>> found.means["age"].tolist(), found.traits(1), found.typical[1][0]
    ([22.0, 62.0], 'high age', 4)
    """
    table = read_table(X, columns, outside)
    codes, classes = as_labels(labels_of(labels), len(table.variables))
    if not len(classes):
        raise ValueError("labels must put at least one row in a cluster, but all are -1")
    values = table.variables
    space = ((values - values.min()) / (values.max() - values.min())).to_numpy()
    return describe_table(table, codes, classes, space, as_count(n_typical, "n_typical", 0))


def describe_table(
    table: Table, codes: np.ndarray, classes: np.ndarray, space: np.ndarray, n_typical: int = 3
) -> Description:
    """`codes` index `classes`; `space` holds the rows as clustered, to find the typical ones."""
    member = codes >= 0
    values, codes = table.variables[member], codes[member]
    clusters = pd.Index(classes, name="cluster")
    # Powers of two scale exactly, and keep the squares of extreme values inside float64.
    units = np.ldexp(0.5, np.frexp(values.abs().max().fillna(0).to_numpy())[1])
    values = values / units
    groups = values.groupby(codes)
    counts, means, medians, sds = (
        groups.agg(how).set_axis(clusters) for how in ("count", "mean", "median", "std")
    )
    overall, total = values.mean(), counts.sum()
    deviations = ((means - overall) / values.std().where(values.max() > values.min())).fillna(0.0)
    separation = (counts * deviations**2).sum() / (total - 1).clip(lower=1)
    gaps = deviations * total / (total - counts).clip(lower=1)
    distinctive = {
        cluster: row[row.abs() >= _NOTABLE].sort_values(key=abs, ascending=False, kind="stable")
        for cluster, row in gaps.iterrows()
    }
    typical = _nearest_to_centroids(space[member], codes, n_typical)
    outside = {name: series[member] for name, series in table.outside.items()}
    return Description(
        pd.Series(np.bincount(codes), clusters, name="size"),
        means * units,
        medians * units,
        sds * units,
        overall * units,
        deviations,
        separation.sort_values(ascending=False, kind="stable"),
        distinctive,
        {c: values.index[rows].tolist() for c, rows in zip(clusters, typical, strict=True)},
        *_compare(outside, codes, clusters),
        table.set_aside,
        int((~member).sum()),
    )


def _nearest_to_centroids(space: np.ndarray, codes: np.ndarray, count: int) -> list[np.ndarray]:
    """Rows with missing cells come last."""
    space = np.ldexp(space, -np.frexp(np.fmax.reduce(abs(space), None, initial=0))[1])  # squarable
    centroids = pd.DataFrame(space).groupby(codes).mean().to_numpy()
    order = np.lexsort((((space - centroids[codes]) ** 2).sum(axis=1), codes))
    return [rows[:count] for rows in np.split(order, np.bincount(codes).cumsum()[:-1])]


def is_measurement(series: pd.Series) -> bool:
    """Whether an outside variable is better averaged than cross-tabulated."""
    if series.dtype.kind != "f":
        return False
    return series.nunique() > _MAX_CODES or bool((series.dropna() % 1).any())


def _compare(
    outside: Mapping[Hashable, pd.Series], codes: np.ndarray, clusters: pd.Index
) -> tuple[dict[Hashable, pd.DataFrame], pd.DataFrame]:
    crosstabs, means = {}, {}
    for name, series in outside.items():
        if is_measurement(series):
            means[name] = series.groupby(codes).mean().to_numpy()
            continue
        series = series.astype("Int64") if series.dtype.kind == "f" else series
        categories, levels = pd.factorize(series, sort=True)
        counts = np.zeros((len(clusters), len(levels) + 1), int)
        np.add.at(counts, (codes, categories), 1)  # a missing value's -1 is the last column
        table = pd.DataFrame(counts[:, :-1], clusters, pd.Index(levels.tolist(), name=name))
        if len(levels) > MAX_CATEGORIES:
            common = table.sum().nlargest(MAX_CATEGORIES - 1).index
            table = table[common].assign(**{"(other)": table.drop(columns=common).sum(axis=1)})
        crosstabs[name] = (
            table.assign(**{"(missing)": counts[:, -1]}) if counts[:, -1].any() else table
        )
    return crosstabs, pd.DataFrame(means, clusters)

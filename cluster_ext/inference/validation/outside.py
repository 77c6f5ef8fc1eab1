"""Do the clusters differ on variables that were not clustered?"""

from dataclasses import dataclass
from math import exp, expm1, inf, nan, sqrt
from typing import Any

import numpy as np
lazy import pandas as pd
lazy from pandas import factorize
lazy from scipy.special import chdtrc, fdtrc

from ..._inputs.dissimilarity import Dissimilarity
from ..._inputs.lists import as_list
from ..._inputs.options import as_labels
from ...methods.dispatch import labels_of
from ...stopping.partitions import Partitions
from ...stopping.scatter import Scatter
from ..contingency import Contingency
from .circularity import refuse_clustered
from .printing import one_line
from .variables import Variable, by_rows_present, read_variables

_COLUMNS = "test n statistic df df_error pvalue adjusted_pvalue effect sparse"


def outside_variables(
    labels: Any, variables: Any, *, clustered: Any, categorical: Any = ()
) -> pd.DataFrame:
    """Test each outside variable: numbers by one-way ANOVA, and categories by chi-square.

    Parameters
    ----------
    labels : vector of n cluster labels
        Rows labelled -1 are left out, as is each variable's missing values.
    variables : vector, array, frame or mapping of names to vectors
    clustered : the data that were clustered
        A variable that is among them is refused: by name, or as a linear combination of them or a
        monotone function of one. A `Dissimilarity` cannot be checked.
    categorical : names, optional
        Variables whose numbers are codes. Text, booleans and categorical types need no mention.

    Returns
    -------
    DataFrame
        By variable: `test`, `n`, `statistic`, `df`, `df_error`, `pvalue`, Holm's `adjusted_pvalue`,
        the `effect` (η² or Cramér's V) and `sparse`: whether expected counts are too small to trust
        chi-square, by Cochran's rule. A constant variable has NaN.

    Examples
    --------
    >>> X, labels = [[0], [1], [2], [7], [8], [9]], [0, 0, 0, 1, 1, 1]
    >>> table = outside_variables(labels, {"age": [31, 25, 28, 52, 47, 60]}, clustered=X)
    >>> table[["test", "statistic", "pvalue"]].round(3)
               test  statistic  pvalue
    variable
    age       anova     36.058   0.004
    """
    codes, read = _read(labels, variables, clustered)
    coded = as_list(categorical)
    if unknown := [name for name in coded if name not in [v.name for v in read]]:
        raise ValueError(f"categorical must name columns of variables, but {unknown[0]!r} is none")
    return _table(codes, [v._replace(numeric=False) if v.name in coded else v for v in read])


def anova(labels: Any, variables: Any, *, clustered: Any) -> pd.DataFrame:
    """`outside_variables`, for variables that must all be numbers."""
    codes, read = _read(labels, variables, clustered)
    return _table(codes, _all_numeric(read))


def chi_square(labels: Any, variables: Any, *, clustered: Any) -> pd.DataFrame:
    """`outside_variables`, with every variable read as categories."""
    codes, read = _read(labels, variables, clustered)
    return _table(codes, [variable._replace(numeric=False) for variable in read])


@dataclass(frozen=True)
class Manova:
    """Wilks's lambda, and Rao's F for it as `statistic`, on `n` complete rows."""

    wilks_lambda: float
    statistic: float
    pvalue: float
    df: int
    df_error: float
    n: int

    def __repr__(self) -> str:
        decimals = dict.fromkeys(["wilks_lambda", "statistic", "pvalue"], ".6g")
        return one_line(self, **decimals, df="d", df_error=".6g", n="d")


def manova(labels: Any, variables: Any, *, clustered: Any) -> Manova:
    """One test of all the numeric outside variables together. See `outside_variables`."""
    codes, read = _read(labels, variables, clustered)
    Y = np.column_stack([variable.values for variable in _all_numeric(read)])
    used = (codes >= 0) & ~np.isnan(Y).any(axis=1)
    n, p, q = int(used.sum()), Y.shape[1], len(np.unique(codes[used])) - 1
    if q < 1 or n - q <= p:
        raise ValueError(
            f"MANOVA of {p} variables needs two clusters, and {p} more complete rows than "
            f"clusters; got {n} rows in {q + 1}"
        )
    log_ratio = float(Scatter(Y[used], Partitions(codes[None, used])).log_det_ratio[0])
    if np.isnan(log_ratio):
        raise ValueError("variables must not be constant or collinear within the clusters")
    s = sqrt((p * p * q * q - 4) / (p * p + q * q - 5)) if p * q > 2 else 1
    df_error = s * (n - 1 - (p + q + 1) / 2) - p * q / 2 + 1
    F = max(expm1(log_ratio / s), 0) * df_error / (p * q)
    return Manova(exp(-log_ratio), F, float(fdtrc(p * q, df_error, F)), p * q, df_error, n)


def _table(codes: np.ndarray, variables: list[Variable]) -> pd.DataFrame:
    rows: list[dict[str, Any]] = [{} for _ in variables]
    for used, positions in by_rows_present(variables, codes >= 0):
        present = codes[used]
        partition = Partitions(present[None]) if len(used) and np.ptp(present) else None
        for position in positions:
            values, numeric = variables[position].values[used], variables[position].numeric
            row = {"test": "anova" if numeric else "chi-square", "n": len(used), "sparse": False}
            if partition and np.ptp(values):
                row |= _anova(partition, values) if numeric else _chi_square(present, values)
            rows[position] = row
    p = np.array([row.get("pvalue", nan) for row in rows])
    order = p.argsort()  # NaN sorts last
    holm = np.maximum.accumulate(p[order] * (np.isfinite(p).sum() - np.arange(len(p))))
    for position, adjusted in zip(order, holm.clip(max=1), strict=True):
        rows[position]["adjusted_pvalue"] = adjusted
    names = pd.Index([v.name for v in variables], name="variable", tupleize_cols=False)
    return pd.DataFrame(rows, names, _COLUMNS.split())


def _anova(partition: Partitions, values: np.ndarray) -> dict[str, Any]:
    scatter = Scatter(values[:, None], partition)
    df, df_error = int(partition.k[0]) - 1, len(values) - int(partition.k[0])
    between = partition.sizes @ (scatter.centers - scatter.mean)[:, 0] ** 2
    within = scatter.within[0]
    F = between / df / (within / df_error) if within else inf if df_error else nan
    found = {"statistic": F, "df": df, "df_error": df_error, "pvalue": fdtrc(df, df_error, F)}
    return found | {"effect": scatter.r_squared[0]}


def _chi_square(codes: np.ndarray, values: np.ndarray) -> dict[str, Any]:
    table = Contingency(codes, factorize(values)[0], "omit")
    rows, columns = (np.sort(sums[sums > 0]) for sums in (table.row_sums, table.column_sums))
    statistic, df = table.n * table.phi_squared, (len(rows) - 1) * (len(columns) - 1)
    n_small = columns.searchsorted(5 * table.n / rows).sum()  # cells that expect fewer than 5
    return {
        "statistic": statistic,
        "df": df,
        "pvalue": chdtrc(df, statistic),
        "effect": table.cramers_v(),
        "sparse": rows[0] * columns[0] < table.n or 5 * n_small > len(rows) * len(columns),
    }


def _all_numeric(variables: list[Variable]) -> list[Variable]:
    for variable in variables:
        if not variable.numeric:
            raise TypeError(
                f"variables must hold numbers, but {variable.name!r} holds categories: "
                "use chi_square or outside_variables"
            )
    return variables


def _read(labels: Any, variables: Any, clustered: Any) -> tuple[np.ndarray, list[Variable]]:
    codes, classes = as_labels(labels_of(labels))
    if len(classes) < 2:
        raise ValueError(f"labels must hold at least two clusters, got {len(classes)}")
    outside = read_variables(variables, len(codes), "variables")
    if not isinstance(clustered, Dissimilarity):
        refuse_clustered(outside, read_variables(clustered, len(codes), "clustered"))
    return codes, outside

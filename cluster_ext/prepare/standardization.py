"""The eight standardisations compared by Milligan and Cooper (1988)."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from math import gcd
from typing import Any, NamedTuple

import numpy as np

from .._inputs.arrays import Names, check_same_columns, describe_position, is_lazy, names_of
from .._inputs.memory import require_memory
from .._inputs.options import look_up
from .blockwise import as_real_table, checked_moments, checked_out, map_rows
from .moments import Moments
from .table import Table

_RANKED_TOGETHER = 2**13  # cells: enough to hide the cost of calling NumPy


class Form(NamedTuple):
    """(x − center) / scale."""

    center: Callable[[Moments], np.ndarray]
    scale: Callable[[Moments], np.ndarray]
    spread: bool = False  # it needs the mean or the standard deviation


def _zeros(moments: Moments) -> np.ndarray:
    return np.zeros(len(moments.present))


FORMS: dict[str, Form | None] = {
    "none": Form(_zeros, lambda m: _zeros(m) + 1),
    "zscore": Form(lambda m: m.mean, lambda m: m.sd, spread=True),
    "sd": Form(_zeros, lambda m: m.sd, spread=True),
    "max": Form(_zeros, lambda m: m.highest),
    "range": Form(_zeros, lambda m: m.highest - m.lowest),
    "minmax": Form(lambda m: m.lowest, lambda m: m.highest - m.lowest),
    "sum": Form(_zeros, lambda m: m.mean * m.present, spread=True),
    "rank": None,
}


@dataclass(frozen=True, eq=False)
class _Linear:
    center: np.ndarray
    scale: np.ndarray

    def forward(self, block: np.ndarray, out: np.ndarray) -> None:
        block, out, center, scale = self._folded(block, out)
        np.divide(block - center if self.center.any() else block, scale, out=out)

    def backward(self, block: np.ndarray, out: np.ndarray) -> None:
        block, out, center, scale = self._folded(block, out)
        np.add(block * scale, center, out=out)

    def _folded(self, block: np.ndarray, out: np.ndarray) -> tuple[np.ndarray, ...]:
        """Many rows laid end to end, where they can be: NumPy is slow along a short last axis."""
        if len(block) < 512 or not (block.flags.c_contiguous and out.flags.c_contiguous):
            return block, out, self.center, self.scale
        fold = gcd(len(block), 64)
        shape = len(block) // fold, -1
        statistics = np.tile([self.center, self.scale], fold)
        return block.reshape(shape), out.reshape(shape), *statistics


@dataclass(frozen=True, eq=False)
class _Ranks:
    """Each column's distinct values and their mean ranks, joined by straight lines."""

    levels: list[np.ndarray]
    ranks: list[np.ndarray]

    def forward(self, block: np.ndarray, out: np.ndarray) -> None:
        self._interpolate(block, self.levels, self.ranks, out)

    def backward(self, block: np.ndarray, out: np.ndarray) -> None:
        self._interpolate(block, self.ranks, self.levels, out)

    @staticmethod
    def _interpolate(
        block: np.ndarray, sources: list[np.ndarray], targets: list[np.ndarray], out: np.ndarray
    ) -> None:
        for j, column in enumerate(block.T):
            order = column.argsort()  # a search for sorted values stays in cache
            out[order, j] = np.interp(column[order], sources[j], targets[j])
        out[np.isnan(block)] = np.nan  # interp does not see to this when there is one level


@dataclass(frozen=True, eq=False, repr=False)
class Standardized(Table):
    """Standardised data, which also hold the rule that made them.

    Pass this wherever data are taken. `values` is the array, and `to_frame()` a pandas frame.
    """

    method: str
    missing: str
    _rule: _Linear | _Ranks

    @property
    def center(self) -> np.ndarray | None:
        """What was subtracted from each column; None for ranks."""
        return self._rule.center if isinstance(self._rule, _Linear) else None

    @property
    def scale(self) -> np.ndarray | None:
        """What each column was then divided by; None for ranks."""
        return self._rule.scale if isinstance(self._rule, _Linear) else None

    def transform(self, X: Any, *, out: np.ndarray | None = None) -> Standardized:
        """Standardise new rows by the statistics of the original ones.

        A new value's rank lies between those of its neighbours, and never beyond the first or last.
        """
        values = self._apply(self._rule.forward, X, out)
        names = Names(names_of(X).rows, self.names.columns)
        return replace(self, values=values, names=names)

    def inverse_transform(self, X: Any = None, *, out: np.ndarray | None = None) -> Any:
        """An array in the original units: of `X` (cluster centres, say), or of these data."""
        return self._apply(self._rule.backward, self if X is None else X, out)

    def _apply(self, step: Callable[..., None], X: Any, out: np.ndarray | None) -> Any:
        rows = as_real_table(X)
        check_same_columns(X, rows, self.values.shape[1], self.names)
        return map_rows(step, rows, out, names_of(X), self.missing == "keep")

    def _heading(self) -> str:
        return f"Standardized(method={self.method!r})"


def standardize(
    X: Any, method: str = "range", *, missing: str = "raise", out: np.ndarray | None = None
) -> Standardized:
    """Put the columns on comparable scales.

    Parameters
    ----------
    X : array_like, frame, memory-mapped array or Dask array of shape (n, d)
        A Dask array is read once for its statistics, and the result's `values` is a lazy one.
    method : str
        "range" x/(max − min), "minmax" (x − min)/(max − min), "zscore" (x − mean)/sd, "sd" x/sd,
        "max" x/max, "sum" x/Σx, "rank" (ties share their mean rank) or "none". The standard
        deviation has divisor n − 1. A column with nothing to divide by is left unscaled, with a
        warning.
    missing : {"raise", "keep"}
        "keep" takes the statistics from the values present, and leaves the others NaN.
    out : writable floating-point array of shape (n, d), optional
        Where to put the result: a memory-mapped array, for data larger than memory.

    Examples
    --------
    >>> Z = standardize([[0, 10], [1, 30], [4, 50]], "minmax")
    >>> Z
    Standardized(method='minmax')
    [[0.   0.  ]
     [0.25 0.5 ]
     [1.   1.  ]]
    >>> Z.transform([[2, 70]]).values
    array([[0.5, 1.5]])
    >>> Z.inverse_transform([[0.5, 0.5]])
    array([[ 2., 30.]])
    """
    form = look_up(FORMS, method, "method")
    allow_missing = look_up({"raise": False, "keep": True}, missing, "missing")
    rows, names = as_real_table(X), names_of(X)
    if form is None and is_lazy(rows):
        raise ValueError(
            "method='rank' needs each whole column in memory, so it cannot run on a Dask array: "
            "use another method, or pass X.compute()"
        )
    moments = checked_moments(rows, names, form is not None and form.spread, allow_missing)
    if form is None:
        out = checked_out(out, rows)
        return Standardized(out, names, method, missing, _rank(rows, moments.present, out))
    rule = _fit_linear(form, method, moments, names)
    return Standardized(map_rows(rule.forward, rows, out), names, method, missing, rule)


def _fit_linear(form: Form, method: str, moments: Moments, names: Names) -> _Linear:
    def first(columns: np.ndarray) -> str:
        return f"column {describe_position(int(columns.argmax()), names.columns)}"

    with np.errstate(over="ignore"):
        center, scale = form.center(moments), form.scale(moments)
    if not (finite := np.isfinite(scale)).all():
        raise ValueError(f"the magnitudes in {first(~finite)} of X are too large for float64")
    flat = (scale == 0) & (moments.lowest == moments.highest)
    if method in ("max", "sum"):
        # The sum of centred data is rounding error, of either sign.
        unusable = ~flat & (scale <= np.maximum(-moments.lowest, 0) * 1e-14 * moments.present)
        if unusable.any():
            raise ValueError(
                f"method={method!r} is for non-negative data and needs a positive {method}, but "
                f"that of {first(unusable)} of X is {scale[unusable.argmax()]:.3g}: use 'range'"
            )
    if flat.any():
        others = f" (as are {flat.sum() - 1} more)" if flat.sum() > 1 else ""
        warnings.warn(
            f"{first(flat)} of X is constant{others}, so it is left unscaled",
            RuntimeWarning,
            stacklevel=3,
        )
    return _Linear(center, np.where(flat, 1.0, scale))


def _rank(X: np.ndarray, present: np.ndarray, out: np.ndarray) -> _Ranks:
    """Write the ranks to `out`, with one sort of each column. Short ones are taken together."""
    require_memory(16.0 * X.size, "ranking X", "The other methods need no extra memory.")
    rule, n = _Ranks([], []), len(X)
    step = 1 + _RANKED_TOGETHER // n
    for first in range(0, X.shape[1], step):
        columns = np.array(X[:, first : first + step].T, np.float64, order="C")
        cells, tops = columns.ravel(), np.arange(0, columns.size + 1, n)
        order = (columns.argsort() + tops[:-1, None]).ravel()  # NaN sorts last
        ordered = cells[order]
        starts = np.concatenate([[True], ordered[1:] != ordered[:-1], [True]])
        starts[tops] = True
        edges = starts.nonzero()[0]
        levels, counts = ordered[edges[:-1]], edges[1:] - edges[:-1]
        ranks = edges[:-1] + (counts + 1) / 2
        bounds = edges.searchsorted(tops)
        ranks -= tops[:-1].repeat(bounds[1:] - bounds[:-1])
        ranks[np.isnan(levels)] = np.nan
        cells[order] = ranks.repeat(counts)
        out[:, first : first + step] = columns.T
        ends = edges.searchsorted(tops[:-1] + present[first : first + step])
        for start, stop in zip(bounds.tolist(), ends.tolist(), strict=False):
            rule.levels.append(levels[start:stop])
            rule.ranks.append(ranks[start:stop])
    return rule

"""Users' numbers, in whatever container, as C-contiguous floating-point arrays."""

import sys
from collections.abc import Hashable, Sequence
from math import frexp, inf
from typing import Any, NamedTuple, TypeGuard

import numpy as np
lazy import pandas as pd

from .._core.survey import survey

_FLOAT64 = np.dtype(np.float64)
_NUMERIC_KINDS = "biuf"
_KIND_NAMES = {"c": "complex numbers", "M": "dates", "m": "durations", "V": "records"}
# Magnitudes within 2^±400 can be squared, and summed over any table, without leaving float64.
_SAFE_EXPONENT = 400
_SAFE_LOW, _SAFE_HIGH = 2.0**-_SAFE_EXPONENT, 2.0**_SAFE_EXPONENT


class Names(NamedTuple):
    """A frame's row and column names; None where the input has none."""

    rows: Sequence[Hashable] | None = None
    columns: Sequence[Hashable] | None = None


_NO_NAMES = Names()


class Extent(NamedTuple):
    """The range of an array's values, NaN apart."""

    finite: bool
    lowest: float
    highest: float
    finest: float  # the least nonzero magnitude

    @property
    def magnitude(self) -> float:
        return max(self.highest, -self.lowest, 0.0)


def is_frame(data: Any) -> bool:
    """Whether this is a pandas or Polars frame, without importing either."""
    return hasattr(data, "columns") and hasattr(data, "dtypes") and hasattr(data, "shape")


def is_lazy(data: Any) -> bool:
    """Whether this is a Dask array, without importing Dask."""
    return hasattr(data, "__dask_graph__") and hasattr(data, "chunks")


def frame_columns(frame: Any) -> list[tuple[Hashable, Any]]:
    """The (name, series) pairs of a pandas or Polars frame."""
    if hasattr(frame, "items"):
        return list(frame.items())
    return [(series.name, series) for series in frame.iter_columns()]


def names_of(data: Any) -> Names:
    if not is_frame(data):
        return _NO_NAMES
    return Names(getattr(data, "index", None), list(data.columns))


def describe_position(index: int, names: Sequence[Hashable] | None) -> str:
    """``3``, or ``3 ('Ohio')`` where the row or column has a name other than its position."""
    name = index if names is None else names[index]
    name = name.item() if isinstance(name, np.generic) else name
    return str(index) if isinstance(name, int) and name == index else f"{index} ({name!r})"


def is_missing(cells: np.ndarray) -> np.ndarray:
    """Where an array of any type holds NaN, NaT, None or ``pd.NA``."""
    if cells.dtype.kind in "biuUS":
        return np.zeros(cells.shape, bool)
    if cells.dtype.kind == "f":
        return np.isnan(cells)
    return pd.isna(cells)


def as_floats(values: Any, name: str, *, keep_float32: bool = False) -> np.ndarray:
    """A C-contiguous native float64 array of any shape, copied only if it must be.

    Masked cells, None and ``pd.NA`` become NaN. Text, dates and complex numbers are refused.
    """
    if type(values) is not np.ndarray:
        values = _unwrap(values, name)
    if values.dtype.kind not in _NUMERIC_KINDS:
        values = _from_objects(values, name)
    single = keep_float32 and values.dtype.kind == "f" and values.itemsize == 4
    values = np.asarray(values, np.float32 if single else np.float64, order="C")
    return values if values.flags.aligned else values.copy()


def _unwrap(values: Any, name: str) -> np.ndarray:
    if is_frame(values):
        if all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in values.dtypes):
            return np.asarray(values)  # nothing to name or convert, so no need to go by columns
        columns = [
            as_floats(series, f"column {label!r} of {name}", keep_float32=True)
            for label, series in frame_columns(values)
        ]
        return np.stack(columns, axis=1)
    if "numpy.ma" in sys.modules and np.ma.isMaskedArray(values):
        return np.where(values.mask, np.nan, as_floats(values.data, name, keep_float32=True))
    if hasattr(values, "toarray"):
        raise TypeError(f"{name} must be dense, but is a sparse matrix: call .toarray() on it")
    try:
        return np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} must have rows of equal length") from error


def _from_objects(cells: np.ndarray, name: str) -> np.ndarray:
    if cells.dtype.kind in _KIND_NAMES:
        raise TypeError(f"{name} must hold real numbers, but holds {_KIND_NAMES[cells.dtype.kind]}")
    cells = cells.astype(object)
    cells[is_missing(cells)] = np.nan
    refused = {kind for kind in set(map(type, cells.flat)) if not _is_real(kind)}
    if refused:
        position, cell = next(item for item in np.ndenumerate(cells) if type(item[1]) in refused)
        what = "the text" if isinstance(cell, str | bytes) else f"the {type(cell).__name__}"
        where = f"row {position[0]} holds" if position else "is"
        raise TypeError(f"{name} must hold real numbers, but {where} {what} {cell!r:.60}")
    return cells.astype(np.float64)


def _is_real(kind: type) -> bool:
    not_real = (str, bytes, complex, np.complexfloating, np.datetime64, np.timedelta64, np.ndarray)
    return hasattr(kind, "__float__") and not issubclass(kind, not_real)


def as_matrix(
    X: Any,
    name: str = "X",
    *,
    min_rows: int = 1,
    allow_missing: bool = False,
    keep_float32: bool = False,
    workers: int = 1,
) -> np.ndarray:
    """Observations as a finite (n, d) array, d >= 1. It may be the caller's own: never write to it.

    `allow_missing` lets NaN through, but not infinity.
    """
    matrix = as_floats(X, name, keep_float32=keep_float32)
    check_table_shape(matrix, name, min_rows)
    if not extent_of(matrix, workers).finite:
        check_finite(matrix, name, names_of(X), allow_missing=allow_missing)
    return matrix


def check_table_shape(matrix: np.ndarray, name: str, min_rows: int) -> None:
    if matrix.ndim != 2:
        hint = f"; for one variable, pass a column: np.c_[{name}]" if matrix.ndim == 1 else ""
        raise ValueError(f"{name} must be a table of rows, but has shape {matrix.shape}{hint}")
    if len(matrix) < min_rows:
        rows = {1: "one row", 2: "two rows"}.get(min_rows, f"{min_rows} rows")
        raise ValueError(f"{name} must have at least {rows}, got {len(matrix)}")
    if matrix.shape[1] == 0:
        raise ValueError(f"{name} must have at least one column")


def check_finite(
    values: np.ndarray,
    name: str,
    names: Names = _NO_NAMES,
    *,
    allow_missing: bool = False,
    first_row: int = 0,
) -> None:
    """Raise, naming the first cell of a vector or matrix that is missing or infinite.

    Where `values` is a block of a larger table, `first_row` is its place there.
    """
    bad = np.isinf(values) if allow_missing else ~np.isfinite(values)
    if not bad.any():
        return
    position = np.unravel_index(bad.argmax(), bad.shape)
    in_table = (first_row + position[0], *position[1:])
    where = ", ".join(
        f"{axis} {describe_position(int(index), labels)}"
        for axis, index, labels in zip(("row", "column"), in_table, names, strict=False)
    )
    what = "missing (NaN)" if np.isnan(values[position]) else "infinite"
    raise ValueError(f"{name} must contain only finite values, but {where} is {what}")


def check_same_columns(X: Any, matrix: np.ndarray, n_columns: int, fitted: Names) -> None:
    """Check new rows (`matrix`, made from `X`) against the columns that something was fitted on."""
    if matrix.shape[1] != n_columns:
        raise ValueError(f"X must have the {n_columns} columns fitted on, got {matrix.shape[1]}")
    given = names_of(X).columns
    if given is not None and fitted.columns is not None and list(given) != list(fitted.columns):
        raise ValueError(f"X must have the columns {list(fitted.columns)} in order, got {given}")


def extent_of(values: np.ndarray, workers: int = 1) -> Extent:
    """Survey a contiguous float32 or float64 array in one pass, with no temporary copy."""
    return Extent(*survey(values.ravel(), workers))


def _is_safe(magnitude: float, finest: float) -> bool:
    return magnitude <= _SAFE_HIGH and finest >= _SAFE_LOW


def is_plain_table(values: object) -> TypeGuard[np.ndarray]:
    """Whether this is a small table of two rows or more that every check would pass unchanged."""
    if type(values) is not np.ndarray or values.ndim != 2 or values.dtype is not _FLOAT64:
        return False
    flags = values.flags
    if not (flags.c_contiguous and flags.aligned and 0 < values.size <= 2**16 and len(values) > 1):
        return False
    finite, lowest, highest, finest = survey(values.ravel(), 1)
    return finite and _is_safe(max(highest, -lowest), finest)


def safe_shift(extent: Extent, name: str) -> int:
    """The power of two that brings finite values to where their squares are safe; usually 0.

    Scaling by a power of two is exact, so the only trace that it leaves is the avoided overflow.
    """
    magnitude = extent.magnitude
    if _is_safe(magnitude, extent.finest):
        return 0
    shift = min(_SAFE_EXPONENT - frexp(magnitude)[1], 900)
    too_wide = shift < 0 and extent.finest * 2.0**shift < 2.0**-460
    if too_wide or 1e300 < magnitude < inf:
        raise ValueError(
            f"the magnitudes in {name} run from {extent.finest:.3g} to {magnitude:.3g}, "
            "which is more than float64 arithmetic can hold: rescale it or remove the extremes"
        )
    return shift

"""Outside variables, read as numbers or as categories."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from math import nan
from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd

from ..._inputs.arrays import as_floats, check_finite, frame_columns, is_frame, is_missing


class Variable(NamedTuple):
    name: Hashable
    named: bool  # rather than known by its position
    values: np.ndarray  # numbers scaled into [-1, 1], or codes of categories; NaN where missing
    numeric: bool


def read_variables(table: Any, n: int, argument: str) -> list[Variable]:
    named = is_frame(table) or isinstance(table, Mapping)
    if named:
        columns = frame_columns(table)
    elif np.ndim(table) == 1:
        name = getattr(table, "name", None)
        columns, named = [(name or 0, table)], True
    elif np.ndim(table) == 2:
        columns = list(enumerate(np.asanyarray(table).T))
    else:
        columns = []
    if not columns:
        raise ValueError(f"{argument} must be a vector or a table, with a value for each row")
    variables = []
    for name, cells in columns:
        where = f"column {name!r} of {argument}"
        if np.shape(cells) != (n,):
            raise ValueError(f"{where} must have {n} rows, as labels has; got {np.shape(cells)}")
        variables.append(Variable(name, named and isinstance(name, str), *_values(cells, where)))
    return variables


def _values(cells: Any, where: str) -> tuple[np.ndarray, bool]:
    array = np.asarray(cells, object if isinstance(cells, list) else None)
    declared = str(getattr(cells, "dtype", "")).lower().startswith(("categor", "enum"))
    numeric = array.dtype.kind in "iuf"
    kind = None if numeric else pd.api.types.infer_dtype(array[~is_missing(array)])
    if declared or kind in ("string", "bytes", "boolean"):
        codes = pd.factorize(array)[0]
        return np.where(codes < 0, nan, codes), False
    values = as_floats(cells, where)
    check_finite(values, where, allow_missing=True)
    values = values - values[np.isfinite(values).argmax()]
    return np.ldexp(values, -np.frexp(np.fmax.reduce(abs(values), initial=0))[1]), True


def by_rows_present(
    variables: Sequence[Variable], usable: np.ndarray
) -> Iterator[tuple[np.ndarray, list[int]]]:
    """Variables that have values in the same usable rows share their work: (rows, positions)."""
    groups: dict[bytes, list[int]] = {}
    for position, variable in enumerate(variables):
        groups.setdefault((usable & ~np.isnan(variable.values)).tobytes(), []).append(position)
    for present, positions in groups.items():
        yield np.flatnonzero(np.frombuffer(present, bool)), positions

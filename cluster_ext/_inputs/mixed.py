"""Tables that mix numbers with categories."""

from collections.abc import Sequence
from typing import Any

import numpy as np
lazy import pandas as pd

from .arrays import as_floats, frame_columns, is_frame, is_missing


def as_mixed(tables: Sequence[Any], name: str) -> tuple[list[np.ndarray], np.ndarray]:
    """Float tables in which categories are codes shared by all, and which columns are nominal.

    Text, booleans and unordered categoricals are nominal; an ordered categorical is its ranks.
    """
    by_table = [_columns(table, name) for table in tables]
    if len({len(columns) for columns in by_table}) > 1:
        raise ValueError("XA and XB must have the same number of columns")
    if not by_table[0]:
        raise ValueError(f"{name} must have at least one column")
    read = [_read(parts, name) for parts in zip(*by_table, strict=True)]
    stacked = np.stack([values for values, _ in read], axis=1)
    ends = np.cumsum([len(columns[0][1]) for columns in by_table])
    return np.split(stacked, ends[:-1]), np.array([nominal for _, nominal in read])


def _columns(table: Any, name: str) -> list[tuple[Any, Any]]:
    if is_frame(table):
        return frame_columns(table)
    if np.ma.isMaskedArray(table):
        table = as_floats(table, name)
    cells = table if isinstance(table, np.ndarray) else np.array(table, object)
    if cells.ndim != 2:
        raise ValueError(f"{name} must be a table of rows, but has shape {cells.shape}")
    return list(enumerate(np.asarray(cells).T))


def _read(parts: Sequence[tuple[Any, Any]], name: str) -> tuple[np.ndarray, bool]:
    label, dtype = f"column {parts[0][0]!r} of {name}", parts[0][1].dtype
    cells = np.concatenate([np.asarray(series) for _, series in parts])
    if getattr(dtype, "ordered", False):
        codes = dtype.categories.get_indexer(cells)
        return np.where(codes < 0, np.nan, codes), False
    kind = pd.api.types.infer_dtype(cells[~is_missing(cells)])
    if isinstance(dtype, pd.CategoricalDtype) or kind in ("string", "bytes", "boolean"):
        codes = pd.factorize(cells)[0]
        return np.where(codes < 0, np.nan, codes), True
    return as_floats(cells, label), False

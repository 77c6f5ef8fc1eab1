"""Read and rewrite a table a block of rows at a time: in memory, on disk or on Dask."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
lazy import dask

from .._inputs.arrays import (
    Names,
    as_floats,
    check_finite,
    check_table_shape,
    describe_position,
    is_lazy,
)
from .._inputs.memory import require_memory
from .moments import Moments, column_moments, row_blocks
from .table import Table

Step = Callable[[np.ndarray, np.ndarray], None]  # reads a block, and writes one of its shape


def as_real_table(X: Any) -> Any:
    """A real matrix. Arrays keep their type and layout: a conversion would load them whole."""
    if isinstance(X, Table):
        X = X.values
    if is_lazy(X):
        if X.ndim != 2 or X.dtype.kind not in "biuf":
            raise ValueError(f"X must be a table of real numbers, but is {X.dtype} {X.shape}")
        return X.rechunk({1: -1})
    if not (type(X) in (np.ndarray, np.memmap) and X.dtype.kind in "biuf"):
        X = as_floats(X, "X")
    check_table_shape(X, "X", 1)
    return X


def _is_faulty(moments: Moments, allow_missing: bool) -> bool:
    infinite = (moments.lowest == -np.inf).any() or (moments.highest == np.inf).any()
    return bool(infinite or (not allow_missing and (moments.present < moments.n_rows).any()))


def _chunk_moments(chunk: Any, spread: bool) -> Moments:
    return column_moments(as_floats(chunk, "X", keep_float32=True), spread)


def checked_moments(X: Any, names: Names, spread: bool, allow_missing: bool) -> Moments:
    """The column statistics of a real table, whose cells must be finite, or NaN if allowed."""
    if is_lazy(X):
        chunks = X.to_delayed().ravel()
        parts = dask.compute(*(dask.delayed(_chunk_moments)(chunk, spread) for chunk in chunks))
    else:
        chunks, parts = [X], [column_moments(X, spread)]
    start = 0
    for chunk, part in zip(chunks, parts, strict=True):
        if _is_faulty(part, allow_missing):
            cells = as_floats(chunk.compute(), "X") if is_lazy(X) else chunk
            for rows in row_blocks(*cells.shape):
                check_finite(
                    cells[rows],
                    "X",
                    names,
                    allow_missing=allow_missing,
                    first_row=start + rows.start,
                )
        start += part.n_rows
    moments = reduce(Moments.merged, parts)
    if not moments.present.all():
        column = describe_position(int(moments.present.argmin()), names.columns)
        raise ValueError(f"X must have a value in every column, but column {column} has none")
    return moments


def checked_out(out: np.ndarray | None, X: np.ndarray) -> np.ndarray:
    """The caller's array for a result of the shape of `X`, or a new one."""
    if out is None:
        advice = "Pass a memory-mapped array as out, or X as a Dask array."
        require_memory(8.0 * X.size, "the result", advice)
        out = np.empty(X.shape)
    elif not isinstance(out, np.ndarray) or out.dtype.kind != "f" or not out.flags.writeable:
        raise TypeError("out must be a writable floating-point array")
    elif out.shape != X.shape:
        raise ValueError(f"out must have the shape of X, {X.shape}, got {out.shape}")
    elif out is not X and np.may_share_memory(out, X):
        raise ValueError("out must be X itself, or share no memory with it")
    return out


def _map_chunk(chunk: Any, step: Step, check: bool, allow_missing: bool) -> np.ndarray:
    block = as_floats(chunk, "X")
    if check:
        check_finite(block, "each chunk of X", allow_missing=allow_missing)
    return map_rows(step, block, None)


def map_rows(
    step: Step,
    X: Any,
    out: np.ndarray | None,
    check: Names | None = None,
    allow_missing: bool = False,
) -> Any:
    """Apply `step` to a real table. Given the names `check`, first see that cells are finite."""
    if is_lazy(X):
        if out is not None:
            raise ValueError("out cannot be used with a Dask array: store the result's values")
        options = step, check is not None, allow_missing
        return X.map_blocks(_map_chunk, *options, meta=np.empty((0, 0)))
    out = checked_out(out, X)
    for rows in row_blocks(*X.shape):
        block = np.asarray(X[rows], np.float64)
        if check is not None:
            check_finite(block, "X", check, allow_missing=allow_missing, first_row=rows.start)
        step(block, np.asarray(out[rows]))
    return out

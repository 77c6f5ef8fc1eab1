"""Coordinates from inner products, and the principal axes of a table.

BLAS is held to one thread, since its sums depend on how many it has.
"""

from collections.abc import Iterator
from math import frexp
from typing import NamedTuple

import numpy as np

from ..._interruptible import product
from ..._thread_limits import one_thread
from ...prepare.eigen import leading_eigenpairs

_CELLS_PER_BLOCK = 2**15  # with its origins, a block stays in cache
_LEAST_ROWS = 512  # or adding up the blocks' products would cost as much as making them


class Axes(NamedTuple):
    coordinates: np.ndarray  # an axis whose eigenvalue is not positive is all zeros
    eigenvalues: np.ndarray
    explained: np.ndarray  # their shares of the sum of all


@one_thread()
def factor_products(products: np.ndarray, dims: int) -> Axes:
    """Coordinates whose inner products best match these, which are overwritten."""
    total = products.trace()
    values, vectors = _eigenpairs(products, dims)
    values = np.where(abs(values) > 1e-13 * values[0], values, 0.0)
    return _axes((vectors * np.sqrt(values.clip(0))).T, values, total, dims)


@one_thread()
def principal_axes(
    table: np.ndarray, dims: int, *, center: bool, weights: np.ndarray | None = None
) -> Axes:
    """`factor_products` of the rows' weighted products, about their mean or else about 0.

    Unless the table is wide, the columns' products stand in for those, and it is never copied.
    """
    n, d = table.shape
    stretch = np.ones(d) if weights is None else np.sqrt(weights)
    origin = _working_origin(table) if center else np.zeros(d)
    if d > n:
        rows = (table - origin) * stretch
        if center:
            rows -= rows.mean(axis=0)
        return factor_products(product(rows, rows.T), dims)
    products, shift = np.zeros((d, d)), np.zeros(d)
    for _, block in _blocks_about(table, origin):
        products += product(block.T, block)
        if center:
            shift += np.ones(len(block)) @ block / n
    products -= n * np.outer(shift, shift)
    products *= stretch
    products *= stretch[:, None]
    total = products.trace()
    directions = _eigenpairs(products, dims)[1].T * stretch
    scores = np.empty((len(directions), n))
    for start, block in _blocks_about(table, origin):
        np.matmul(directions, block.T, out=scores[:, start : start + len(block)])
    scores -= (directions @ shift)[:, None]
    values = np.vecdot(scores, scores)
    real = values > 1e-26 * values[0]
    scores[~real] = 0
    return _axes(scores, values * real, total, dims)


def axis_signs(coordinates: np.ndarray) -> np.ndarray:
    """The signs that make each column's largest entry positive."""
    return np.array([1.0 if axis.max() >= -axis.min() else -1.0 for axis in coordinates.T])


def _working_origin(table: np.ndarray) -> np.ndarray:
    """Near enough to the mean that little cancels: 0 if that will do. Exact where constant."""
    sample = table[:: 1 + len(table) // 128] - table[0]
    offset = sample.mean(axis=0)
    origin = table[0] + offset
    return origin * (abs(origin) > 4 * abs(sample - offset).mean(axis=0)).any()


def _blocks_about(table: np.ndarray, origin: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each block's first row number and its rows less `origin`, in a buffer that is reused."""
    if not origin.any():
        yield 0, table
        return
    step = min(max(_CELLS_PER_BLOCK // len(origin), _LEAST_ROWS), len(table))
    origins = np.tile(origin, (step, 1))  # broadcasting along short rows is slow
    buffer = np.empty_like(origins)
    for start in range(0, len(table), step):
        rows = table[start : start + step]
        yield start, np.subtract(rows, origins[: len(rows)], out=buffer[: len(rows)])


def _eigenpairs(products: np.ndarray, dims: int) -> tuple[np.ndarray, np.ndarray]:
    """Scaled in place by a power of two, since residual norms take squares of the products."""
    unit = 2.0 ** frexp(abs(products.diagonal()).max())[1]
    products /= unit
    values, vectors = leading_eigenpairs(products, dims)
    return values * unit, vectors


def _axes(scores: np.ndarray, values: np.ndarray, total: float, dims: int) -> Axes:
    """From one row of scores for each axis found."""
    coordinates, eigenvalues = np.zeros((scores.shape[1], dims)), np.zeros(dims)
    for axis, sign in enumerate(axis_signs(scores.T)):
        write = np.add if sign > 0 else np.subtract  # from 0, so that no zero is negative
        write(0.0, scores[axis], out=coordinates[:, axis])
    eigenvalues[: len(values)] = values
    return Axes(coordinates, eigenvalues, eigenvalues / (total or 1.0))

"""Clusters whose rows of dissimilarities are made on demand, and the memory that those may take."""

from math import isqrt
from typing import Literal, NamedTuple

import numpy as np

from .._core.rows import Rows
from .._core.source import Source
from .._inputs.memory import require_memory

ALTERNATIVE = (
    "Ward, centroid, median and single linkage of observations need memory only linear in n; "
    "or reduce the rows with kmeans first, and give agglomerate the clusters' sizes as weights."
)


class Linkage(NamedTuple):
    update: str  # a kind in rows.pyx
    driver: Literal["prim", "chain", "queue"]  # the chain needs a reducible, order-free update
    rooted: bool = False  # the update is of squared distances; heights are their roots
    coefficients: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)


def spare_bytes(n: int) -> int:
    """For objects' rows, which are made ahead of need and dropped if unused."""
    return min(8 * n * min(16 + n // 16, 512), 2**27)


def new_rows(source: Source, method: Linkage, weights: np.ndarray | None, workers: int) -> Rows:
    """Clusters of one object each, if the rows that ordinary data keep alive would fit."""
    n = source.n
    usual = {"prim": 1, "chain": 4 * isqrt(n), "queue": n // 10}[method.driver]
    require_memory(8.0 * n * usual + spare_bytes(n), f"linkage of {n:,} rows", ALTERNATIVE)
    return budgeted_rows(source, method, weights, workers)


def budgeted_rows(
    source: Source, method: Linkage, weights: np.ndarray | None, workers: int
) -> Rows:
    """For a caller that has seen to the memory."""
    n, (update, driver, rooted, coefficients) = source.n, method
    spare_rows = min(spare_bytes(n) // (8 * n), 512 if driver == "chain" else 64)
    return Rows(source, update, rooted, coefficients, weights, spare_rows, _before_growing, workers)


def _before_growing(held: int, wanted: int) -> None:
    if held > 2**28:  # ask for room for several chunks, so that the machine is never quite full
        require_memory(8 * wanted, f"beyond the {held:,} bytes it holds, linkage", ALTERNATIVE)

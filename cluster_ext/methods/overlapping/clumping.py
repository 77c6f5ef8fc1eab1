"""Needham's clumps: sets that no one object can join or leave without loosening them."""

from typing import Any

import numpy as np

from ..._core.clump_descent import grow_clumps
from ..._inputs.arrays import describe_position
from ..._inputs.options import as_workers, look_up
from ..._inputs.similarities import as_similarities
from .result import OverlappingClusters, as_keys, listing_order

MAX_OBJECTS = 3000


def clumps(
    similarities: Any, cohesion: str = "product", *, workers: int | None = None
) -> OverlappingClusters:
    """Grow a clump from each object and its most similar neighbour, and keep the distinct ones.

    A clump A is a local minimum of the cohesion function under moving one object in or out, with
    at least two objects in A and two in its complement B.

    Parameters
    ----------
    similarities : non-negative array_like of shape (n, n), or Dissimilarity; 4 <= n <= 3,000
        The diagonal is ignored. A `Dissimilarity` d stands for max(d) − d. Unrelated objects
        should have similarities near 0, or clumps swell towards half of the objects.
    cohesion : {"product", "sum"}
        S_AB²/(S_AA·S_BB) or S_AB/(S_AA + S_BB), where S sums the pairs across and within.

    Returns
    -------
    OverlappingClusters
        Its `details` give each clump's "cohesion" (lower is better) and its number of "seeds".

    Examples
    --------
    >>> clumps(np.kron(np.eye(3), np.ones((3, 3)))).clusters
    [[0, 1, 2], [3, 4, 5], [6, 7, 8]]
    """
    product = look_up({"product": True, "sum": False}, cohesion, "cohesion")
    workers = as_workers(workers)
    square, names = as_similarities(similarities, "clumps", 4, MAX_OBJECTS)
    if square.min() < 0:
        i, j = (describe_position(int(index), names) for index in np.argwhere(square < 0)[0])
        raise ValueError(
            f"similarities must be non-negative, but that of rows {i} and {j} is not: "
            "clip them at 0, or subtract the least"
        )
    if not square.any():
        raise ValueError("similarities must not all be zero")
    square = np.ldexp(square, -np.frexp(square.max())[1])
    totals = square.sum(axis=1)
    related = np.flatnonzero(totals)
    seeds = np.unique(np.sort(np.c_[related, square.argmax(axis=1)[related]]), axis=0)
    members, values = np.zeros((len(seeds), len(square)), bool), np.empty(len(seeds))
    np.put_along_axis(members, seeds, True, axis=1)
    grow_clumps(square, totals, product, members.view(np.uint8), values, workers)
    defined = np.flatnonzero(values < np.inf)
    _, first, counts = np.unique(as_keys(members[defined]), return_index=True, return_counts=True)
    order = listing_order(members[defined[first]].T)
    kept = defined[first[order]]
    details = {"cohesion": values[kept], "seeds": counts[order]}
    return OverlappingClusters(members[kept].T, "clumps", names, details=details)

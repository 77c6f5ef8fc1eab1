"""Multidimensional scaling: the public call and its result."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy import pandas as pd

from ..._inputs.arrays import as_matrix
from ..._inputs.options import Seed, as_count, as_number, as_workers, look_up
from ..._inputs.seeds import as_generator
from ...measures.pairs import MetricLike, Pairs, Stored, as_pairs
from .axes import principal_axes
from .classical import classical_scaling
from .smacof import descend, fixed_step, metric_step, nonmetric_step

_STEPS = {"classical": None, "metric": metric_step, "nonmetric": nonmetric_step}
STRESS_LIMIT = 5000  # stress visits every pair, which classical scaling itself need not do


@dataclass(frozen=True, eq=False, repr=False)
class Ordination:
    """A configuration of points whose distances stand for the dissimilarities.

    Attributes
    ----------
    coordinates : ndarray of shape (n, dims)
        Centred, and turned so that each axis has more spread than the next.
    stress : float or None
        Kruskal's stress-1. None for classical scaling of over 5,000 objects: call `stress`.
    eigenvalues, explained : ndarray of shape (dims,) or None
        Classical scaling only: each axis's eigenvalue, and its share of the sum of them all.
    """

    coordinates: np.ndarray
    method: str
    stress: float | None
    names: Sequence[Hashable] | None = None
    eigenvalues: np.ndarray | None = None
    explained: np.ndarray | None = None
    n_iter: int = 0
    converged: bool = True

    def to_frame(self) -> pd.DataFrame:
        """The coordinates, under the rows' names."""
        columns = [f"dim{axis + 1}" for axis in range(self.coordinates.shape[1])]
        return pd.DataFrame(self.coordinates, index=self.names, columns=columns)

    def __repr__(self) -> str:
        n, dims = self.coordinates.shape
        fit = "" if self.stress is None else f", stress={self.stress:.4f}"
        state = "" if self.converged else ", converged=False"
        return f"Ordination(method={self.method!r}, n={n}, dims={dims}{fit}{state})"


def mds(
    data: Any,
    dims: int = 2,
    method: str = "classical",
    *,
    metric: MetricLike = "euclidean",
    missing: str = "raise",
    init: Any = None,
    n_init: int = 1,
    max_iter: int = 1000,
    tol: float = 1e-6,
    rng: Seed = None,
    workers: int | None = None,
    **options: Any,
) -> Ordination:
    """Place the objects in `dims` dimensions so that distances reflect dissimilarities.

    Parameters
    ----------
    data : array_like of shape (n, d), or Dissimilarity
    dims : int
        Axes that the data cannot fill are zeros.
    method : {"classical", "metric", "nonmetric"}
        Classical scaling fits inner products, metric scaling the dissimilarities themselves by
        least squares, and nonmetric scaling only their order.
    metric, **options
        How observations are compared, as in `cluster_ext.distance.pdist`.
    missing : {"raise", "pairwise"}
        "pairwise" compares each two rows on the columns that both have.
    init : array_like of shape (n, dims), optional
        The first start of metric or nonmetric scaling; by default, the classical solution.
    n_init : int
        Starts. Those after the first are random, and the lowest stress wins.
    max_iter, tol
        A start ends once a step lowers the squared stress by at most `tol` of itself.

    Examples
    --------
    >>> from cluster_ext import Dissimilarity
    >>> mds(Dissimilarity([1, 5, 4]), dims=1).coordinates.round(6)
    array([[-2.],
           [-1.],
           [ 3.]])
    """
    make_step = look_up(_STEPS, method, "method")
    workers, n_init = as_workers(workers), as_count(n_init, "n_init")
    max_iter, tol = as_count(max_iter, "max_iter"), as_number(tol, "tol", 0)
    pairs = _as_distances(data, metric, options, missing, method != "nonmetric", workers)
    dims = as_count(dims, "dims", 1, pairs.n)
    if make_step is None:
        if init is not None or n_init > 1:
            raise ValueError("init and n_init are for method 'metric' or 'nonmetric'")
        return _classical(pairs, dims, workers)

    step = make_step(pairs, workers)
    if init is not None:
        start = _as_start(init, pairs.n, dims)
    elif isinstance(pairs, Stored) and pairs.has_negatives:
        raised = Stored(pairs.values - pairs.lowest, "data", workers)  # the order is unchanged
        start = classical_scaling(raised, dims, workers).coordinates
    else:
        start = classical_scaling(pairs, dims, workers).coordinates
    best, generator = descend(step, start, max_iter, tol), as_generator(rng)
    for _ in range(n_init - 1):
        run = descend(step, generator.normal(size=start.shape), max_iter, tol)
        best = run if run.stress < best.stress else best
    coordinates, spreads, _ = principal_axes(best.coordinates, dims, center=True)
    if method == "metric":
        coordinates *= pairs.unit
    elif spreads.any():  # order fixes no scale: make the mean squared distance 1
        coordinates *= np.sqrt((pairs.n - 1) / (2 * spreads.sum()))
    return Ordination(
        coordinates, method, best.stress, pairs.names, n_iter=best.n_iter, converged=best.converged
    )


def stress(
    data: Any,
    coordinates: Any,
    *,
    nonmetric: bool = False,
    metric: MetricLike = "euclidean",
    missing: str = "raise",
    workers: int | None = None,
    **options: Any,
) -> float:
    """Kruskal's stress-1 of any configuration: √(Σ(e − δ)² / Σe²) over its distances e.

    δ is the dissimilarity or, if `nonmetric`, the monotone regression of e on the dissimilarity.

    Examples
    --------
    >>> stress([[0, 0], [3, 4]], [[0], [4]])
    0.25
    """
    workers = as_workers(workers)
    pairs = _as_distances(data, metric, options, missing, not nonmetric, workers)
    points = as_matrix(coordinates, "coordinates")
    if len(points) != pairs.n:
        raise ValueError(f"coordinates must have {pairs.n} rows, as data has, got {len(points)}")
    if nonmetric:
        start = _as_start(points, pairs.n, points.shape[1], "coordinates")
        return nonmetric_step(pairs, workers)(start).stress
    with np.errstate(over="ignore"):
        points = points / pairs.unit
    if abs(points).max() > 1e140:
        raise ValueError("coordinates are far greater in magnitude than data: rescale them")
    return fixed_step(pairs.source(scaled=True), workers)(points).stress


def _classical(pairs: Pairs, dims: int, workers: int) -> Ordination:
    coordinates, eigenvalues, explained = classical_scaling(pairs, dims, workers)
    misfit = None
    if pairs.n <= STRESS_LIMIT:
        misfit = fixed_step(pairs.source(scaled=True), workers)(coordinates).stress
    with np.errstate(over="ignore"):  # squares of coordinates beyond 1e154 are infinite
        eigenvalues = eigenvalues * pairs.unit * pairs.unit
    coordinates *= pairs.unit
    return Ordination(coordinates, "classical", misfit, pairs.names, eigenvalues, explained)


def _as_distances(
    data: Any,
    metric: MetricLike,
    options: dict[str, Any],
    missing: str,
    as_lengths: bool,
    workers: int,
) -> Pairs:
    look_up(dict.fromkeys(["raise", "pairwise"]), missing, "missing")
    pairs = as_pairs(data, metric, options, missing=missing, workers=workers)
    if as_lengths and isinstance(pairs, Stored) and pairs.has_negatives:
        raise ValueError(
            f"data must not be negative to be read as distances, but the least is "
            f"{pairs.lowest:g}. Nonmetric scaling uses only their order"
        )
    return pairs


def _as_start(values: Any, n: int, dims: int, name: str = "init") -> np.ndarray:
    """A configuration brought to unit size, on which the next step does not depend."""
    start = as_matrix(values, name)
    if start.shape != (n, dims):
        raise ValueError(f"{name} must have shape {(n, dims)}, got {start.shape}")
    start = start - start[0]
    if not start.any():
        raise ValueError(f"{name} must not put every object at the same point")
    return np.ldexp(start, -np.frexp(abs(start).max())[1])

"""De Soete's (1986) variable weights: those under which distances are most nearly a tree's."""

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from math import comb
from typing import Any

import numpy as np
lazy import pandas as pd
lazy from scipy.optimize import LinearConstraint, minimize

from .._core.metrics import Points
from .._core.pairwise import write_square
from .._core.triples import ultrametric_misfit
from .._inputs.arrays import Names, as_matrix, check_same_columns, describe_position, names_of
from .._inputs.memory import require_memory
from .._inputs.options import Seed, as_count, as_number, as_workers
from .._inputs.seeds import as_generator
from .._thread_limits import one_thread
from ..measures.recipes import Recipe
from .table import Table

# Above `exact_rows`, the loss covers the triples within random blocks of rows: 10.3 million, as
# many as 400 rows have. Blocks keep the kernel's loops contiguous, as single triples would not.
_BLOCKS, _BLOCK_ROWS = 64, 100
_WIDEST_RATIO = 1e100  # between columns' spreads; a weight goes as the inverse square of one


@dataclass(frozen=True, eq=False, repr=False)
class VariableWeights:
    """Weights for the columns' squared differences. Pass them as a metric's ``w``.

    Attributes
    ----------
    weights : ndarray of shape (d,)
        Non-negative, with a sum of 1.
    shares : ndarray of shape (d,)
        Each column's share of the weighted squared distances. Unlike weights, they have no units.
    loss, equal_weights_loss : float
        Σ(a − b)² over triples, where a and b are the two longest sides, divided by Σd² over pairs.
    sampled : bool
        Whether only `n_triples` sampled triples were used. The losses are then estimates.
    converged : bool
        Whether the best start ended within `max_iter` iterations.
    """

    weights: np.ndarray
    shares: np.ndarray
    loss: float
    equal_weights_loss: float
    n_triples: int
    sampled: bool
    converged: bool
    names: Sequence[Hashable] | None = None

    def transform(self, X: Any) -> Table:
        """The columns times the roots of their weights, for methods that take no weights."""
        matrix = as_matrix(X, allow_missing=True)
        check_same_columns(X, matrix, len(self.weights), Names(columns=self.names))
        return Table(matrix * np.sqrt(self.weights), Names(names_of(X).rows, self.names))

    def to_frame(self) -> pd.DataFrame:
        """Each column's weight and share."""
        return pd.DataFrame({"weight": self.weights, "share": self.shares}, index=self.names)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.weights, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        sample = f", from {self.n_triples:,} sampled triples" if self.sampled else ""
        state = "" if self.converged else ", converged=False"
        return (
            f"VariableWeights(loss={self.loss:.4g}, against {self.equal_weights_loss:.4g} with "
            f"equal weights{sample}{state})\n{self.to_frame().round(4)}"
        )


class UltrametricLoss:
    """The loss and its gradient, as a function of the weights, on blocks of rows drawn from n."""

    def __init__(self, blocks: np.ndarray, n: int, workers: int) -> None:
        count, m, _ = blocks.shape
        self.blocks, self.workers = np.ascontiguousarray(blocks), workers
        self.gain = (n - 2) / (m - 2)  # the triples that a pair is in: of all, over those seen
        self.spreads = m * m * blocks.var(axis=1).sum(axis=0)  # each column's Σ over pairs
        self.kernel = Recipe([blocks[0]], "squared", "root").kernel()
        self.padded = np.zeros(count * m * m + 8)
        self.squares = self.padded[:-8].reshape(count, m, m)

    def __call__(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        weights = weights.clip(0)
        total = weights @ self.spreads
        if not total > 0:
            return np.inf, np.zeros_like(weights)
        for block, square in zip(self.blocks * np.sqrt(weights), self.squares, strict=True):
            write_square(Points(self.kernel, block), square, self.workers)
        misfit, slopes = ultrametric_misfit(self.padded, self.blocks, self.workers)
        loss = misfit / total
        return self.gain * loss, self.gain * (slopes - loss * self.spreads) / total


def variable_weights(
    X: Any,
    *,
    max_weight: float = 1.0,
    n_init: int = 10,
    max_iter: int = 200,
    exact_rows: int = 400,
    rng: Seed = None,
    workers: int | None = None,
) -> VariableWeights:
    """Weight the columns so that Euclidean distances come closest to an ultrametric.

    Columns that carry no cluster structure get weights near 0; constant ones get exactly 0.

    Parameters
    ----------
    X : array_like of shape (n, d), n >= 3
    max_weight : float
        A cap on each weight. A two-valued column is an ultrametric by itself, and takes all the
        weight that it may. A cap presumes columns on comparable scales: standardise them first.
    n_init : int
        Starts of the optimiser: the first gives each column an equal share, the rest are random.
    max_iter : int
        Iterations for each start.
    exact_rows : int
        Up to this many rows (at least 100), every triple counts, at a cost of n³. Beyond it, those
        within 64 random blocks of 100 rows do, and the result says so.

    Examples
    --------
    >>> from cluster_ext.simulate import milligan
    >>> X, _ = milligan(4, 6, noise_variables=2, rng=0)
    >>> variable_weights(X, rng=0).weights < 0.02
    array([False, False, False, False, False, False,  True,  True])
    """
    workers, n_init = as_workers(workers), as_count(n_init, "n_init")
    max_iter, cap = as_count(max_iter, "max_iter"), as_number(max_weight, "max_weight", 0, 1)
    exact_rows = as_count(exact_rows, "exact_rows", _BLOCK_ROWS)
    matrix, names = as_matrix(X, min_rows=3, workers=workers), names_of(X).columns
    n, generator = len(matrix), as_generator(rng)
    blocks = _draw_blocks(matrix, exact_rows, generator)
    varying, blocks, scales = _standardized(blocks, names)
    if cap * len(varying) < 1 - 1e-12:
        raise ValueError(
            f"max_weight must be at least 1/{len(varying)} for weights that sum to 1 over "
            f"{len(varying)} varying columns, got {max_weight}"
        )

    loss, d = UltrametricLoss(blocks, n, workers), len(varying)
    starts = [np.full(d, 1 / d), *generator.dirichlet(np.ones(d), n_init - 1)]
    with one_thread():
        runs = [
            _minimize(loss, start, max_iter)
            if cap == 1
            else _minimize_capped(loss, start, scales, cap, max_iter)
            for start in starts
        ]
    least, best, converged = min(runs, key=lambda run: run[0])
    weights, shares = np.zeros((2, matrix.shape[1]))
    weights[varying] = np.minimum(_normalized(best / scales), cap)
    shares[varying] = _normalized(best)
    if cap == 1 and d > 1:
        _warn_if_two_valued(matrix, shares, names)
    n_triples = len(blocks) * comb(blocks.shape[1], 3)
    return VariableWeights(
        weights, shares, least, loss(scales)[0], n_triples, n > exact_rows, converged, names
    )


def _draw_blocks(matrix: np.ndarray, exact_rows: int, rng: np.random.Generator) -> np.ndarray:
    n, d = matrix.shape
    count, m = (1, n) if n <= exact_rows else (_BLOCKS, _BLOCK_ROWS)
    require_memory(
        8.0 * count * m * (m + 5 * d),
        "weighting the variables",
        "Lower exact_rows, or drop columns.",
    )
    if n <= exact_rows:
        return matrix[None]
    samples = np.array([rng.choice(n, m, replace=False) for _ in range(count)])
    return matrix[samples]


def _standardized(
    blocks: np.ndarray, names: Sequence[Hashable] | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The varying columns' positions, their values at unit variance, and their relative variances.

    A weight only trades against its column's variance, so the search can ignore the units.
    """
    gaps = blocks / 2 - blocks[:, :1] / 2  # halves cannot overflow
    reach = abs(gaps).max(axis=(0, 1))
    varying = np.flatnonzero(reach)
    if not len(varying):
        raise ValueError("X must have a column that varies, but all are constant in the rows used")
    gaps, reach = gaps[:, :, varying] / reach[varying], reach[varying] / reach.max()
    if reach.min() < 1 / _WIDEST_RATIO:
        column = describe_position(int(varying[reach.argmin()]), names)
        raise ValueError(f"column {column} of X is too small in magnitude beside the others")
    variances = gaps.var(axis=1).mean(axis=0)
    return varying, gaps / np.sqrt(variances), _normalized(variances * reach**2)


def _minimize(
    loss: UltrametricLoss, start: np.ndarray, max_iter: int
) -> tuple[float, np.ndarray, bool]:
    """Search over the roots of the shares, which need no bounds."""

    def objective(roots: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = loss(roots**2)
        return value, 2 * roots * gradient

    options = {"maxiter": max_iter, "ftol": 1e-7}
    run = minimize(objective, np.sqrt(start), jac=True, method="L-BFGS-B", options=options)
    return float(run.fun), run.x**2, run.nit < max_iter


def _minimize_capped(
    loss: UltrametricLoss, start: np.ndarray, scales: np.ndarray, cap: float, max_iter: int
) -> tuple[float, np.ndarray, bool]:
    """Search over the weights themselves, on which the cap is a bound."""
    d = len(start)
    start = 1 / d + (start - 1 / d) * min(1, (cap - 1 / d) / max(start.max() - 1 / d, 1e-12))
    size = loss(start * scales)[0] or 1.0  # SLSQP's tolerance is absolute

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = loss(weights * scales)
        return value / size, gradient * scales / size

    run = minimize(
        objective,
        start,
        jac=True,
        method="SLSQP",
        bounds=[(0, cap)] * d,
        constraints=LinearConstraint(np.ones(d), 1, 1),
        options={"maxiter": max_iter, "ftol": 1e-7},
    )
    return float(run.fun * size), run.x.clip(0) * scales, run.nit < max_iter


def _normalized(values: np.ndarray) -> np.ndarray:
    return values / values.sum()


def _warn_if_two_valued(
    matrix: np.ndarray, shares: np.ndarray, names: Sequence[Hashable] | None
) -> None:
    top = int(shares.argmax())
    if shares[top] > 0.9 and len(np.unique(matrix[:, top])) == 2:
        warnings.warn(
            f"column {describe_position(top, names)} of X has only two values, so it fits a tree "
            "by itself and took the weight: leave it out, or set max_weight",
            RuntimeWarning,
            stacklevel=3,
        )

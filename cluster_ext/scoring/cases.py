"""Past cases with known outcomes, checked once and shared by every scorer."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from .._inputs.arrays import Names, as_matrix, check_same_columns, extent_of, names_of
from .._inputs.memory import require_memory
from .._inputs.options import as_weights
from .._inputs.outcomes import as_amounts, as_hits
from ..prepare.moments import column_moments


class FitError(ValueError):
    """These cases cannot support this model. In `compare`, that is a failed replicate."""


@dataclass(frozen=True, eq=False)
class Products:
    """The weighted correlations of the predictors and, last, the outcome."""

    n: int  # rows of positive weight
    share: float  # weighted, of hits
    correlations: np.ndarray  # all 0 for a constant predictor
    sds: np.ndarray  # with divisor n; 1 for a constant predictor
    midpoint: np.ndarray  # between the two classes' means


@dataclass(frozen=True, eq=False)
class Cases:
    X: np.ndarray
    hit: np.ndarray
    amount: np.ndarray
    weights: np.ndarray | None
    names: Names  # of the columns only

    def take(self, rows: np.ndarray) -> Cases:
        weights = None if self.weights is None else self.weights[rows]
        return Cases(self.X[rows], self.hit[rows], self.amount[rows], weights, self.names)

    def require_both_outcomes(self) -> None:
        counted = self.hit if self.weights is None else self.hit[self.weights > 0]
        if counted.all() or not counted.any():
            raise FitError("hit must hold both hits and other cases, with positive weight")

    @cached_property
    def products(self) -> Products:
        self.require_both_outcomes()
        if self.weights is not None and not self.weights.all():
            return self.take(np.flatnonzero(self.weights)).products
        n, d = self.X.shape
        require_memory(8.0 * d * (n + 4 * d), "the correlation matrix", "Use fewer variables.")
        shares = np.ones(n) if self.weights is None else self.weights / self.weights.max()
        shares /= shares.sum()
        # From the first row, so that a constant is exactly 0; in units that are safe to square.
        table = np.c_[self.X, self.hit]
        origin, ranges = table[0].copy(), column_moments(table, spread=False)
        table -= origin
        units = np.maximum(ranges.highest - origin, origin - ranges.lowest)
        units[units == 0] = 1
        table /= units
        means = shares @ table
        table -= means
        share = float(shares @ self.hit)
        table *= np.sqrt(shares)[:, None]
        products = table.T @ table
        sds = np.sqrt(products.diagonal())
        sds[sds == 0] = 1
        gap = products[-1] / (share * (1 - share)) * units
        midpoint = origin + means * units + (0.5 - share) * gap
        return Products(n, share, products / np.outer(sds, sds), sds * units, midpoint)


def as_cases(X: Any, hit: Any, amount: Any = None, weights: Any = None) -> Cases:
    matrix = as_matrix(X)
    extent = extent_of(matrix)
    if extent.magnitude > 1e300 or 0 < extent.magnitude < 1e-290:  # scorers divide by the spreads
        raise ValueError(f"X has the extreme magnitude {extent.magnitude:.3g}: rescale it")
    hit = as_hits(hit, len(matrix))
    weights = None if weights is None else as_weights(weights, len(matrix))
    return Cases(matrix, hit, as_amounts(amount, hit), weights, Names(None, names_of(X).columns))


class Scorer(ABC):
    """What both kinds of scorer share."""

    method: str
    n_features_in_: int
    _names: Names

    def _new_rows(self, X: Any) -> np.ndarray:
        if not hasattr(self, "_names"):
            raise ValueError(f"this {type(self).__name__} is not fitted: call fit first")
        matrix = as_matrix(X)
        check_same_columns(X, matrix, self.n_features_in_, self._names)
        return matrix

    @abstractmethod
    def _fit(self, cases: Cases) -> Self: ...

    @abstractmethod
    def _score(self, X: np.ndarray) -> np.ndarray: ...

    def decision_function(self, X: Any) -> np.ndarray:
        """A score for each row: the higher, the more likely a hit."""
        return self._score(self._new_rows(X))

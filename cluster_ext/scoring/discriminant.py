"""Rank cases by a linear discriminant on selected predictors."""

import warnings
from collections.abc import Hashable
from dataclasses import KW_ONLY, dataclass
from math import log
from typing import Any, Literal, Self

import numpy as np
lazy import pandas as pd

from .._core.linear_scores import linear_scores
from .._inputs.options import as_count, as_number, look_up
from .cases import Cases, Scorer, as_cases
from .selection import LEVEL, Step, select

PAPER_VARIABLES = 15


@dataclass(eq=False)
class DiscriminantScorer(Scorer):
    """Select predictors by Wilks' lambda, then score by the log odds of a hit.

    Constant and collinear predictors are skipped.

    Parameters
    ----------
    method : {"forward", "stepwise"}
        Forward selection only adds. Stepwise first drops the weakest predictor if it fails `stay`.
    max_variables : int, None or "auto"
        "auto" is 15 for forward selection and no limit for stepwise, as in Wong and Ho's study.
    enter, stay : float
        The largest p-values at which a predictor enters and stays.

    Attributes
    ----------
    variables_ : array
        Positions of the chosen columns, in order of entry. `variable_names_` has their names.
    coef_ : (d,) array
        The change in log odds per unit of each column; 0 for those not chosen.
    wilks_lambda_ : float

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 4))
    >>> DiscriminantScorer(max_variables=2).fit(X, 2 * X[:, 3] + X[:, 1] > 2).variables_
    array([3, 1])
    """

    method: str = "forward"
    max_variables: int | Literal["auto"] | None = "auto"
    _: KW_ONLY
    enter: float = LEVEL
    stay: float = LEVEL

    def __post_init__(self) -> None:
        self._settings()

    def _settings(self) -> tuple[bool, int | None, float, float]:
        stepwise = look_up({"forward": False, "stepwise": True}, self.method, "method")
        if self.max_variables == "auto":
            limit = None if stepwise else PAPER_VARIABLES
        else:
            limit = self.max_variables
            limit = None if limit is None else as_count(limit, "max_variables")
        enter, stay = as_number(self.enter, "enter", 0, 1), as_number(self.stay, "stay", 0, 1)
        if stepwise and stay < enter:
            raise ValueError(f"stay must be at least enter ({enter:g}), or selection would cycle")
        return stepwise, limit, enter, stay

    def fit(self, X: Any, hit: Any, weights: Any = None) -> Self:
        """Learn from past cases. Sampling `weights` do not change the degrees of freedom."""
        if not len(self._fit(as_cases(X, hit, None, weights)).variables_):
            warnings.warn(
                f"no column of X enters at p <= {self.enter:g}, so all cases will score the same",
                RuntimeWarning,
                stacklevel=2,
            )
        return self

    def _fit(self, cases: Cases) -> Self:
        products = cases.products
        chosen, slopes, self.wilks_lambda_, self._steps = select(products, *self._settings())
        self.n_features_in_, self._names = cases.X.shape[1], cases.names
        self.variables_ = np.array(chosen, np.intp)
        # The pooled covariance's inverse times the gap in means is a multiple of the slopes.
        gain = (products.n - 2) / (products.n * self.wilks_lambda_ * products.sds[-1])
        self.coef_ = np.zeros(self.n_features_in_)
        self.coef_[chosen] = gain * slopes / products.sds[chosen]
        self._midpoint = products.midpoint[chosen]
        self._prior_log_odds = log(products.share / (1 - products.share))
        return self

    def _score(self, X: np.ndarray) -> np.ndarray:
        slopes = self.coef_[self.variables_]
        return linear_scores(X, self.variables_, self._midpoint, slopes, self._prior_log_odds)

    def _name(self, column: int) -> Hashable:
        return column if self._names.columns is None else self._names.columns[column]

    @property
    def variable_names_(self) -> list[Hashable]:
        return [self._name(column) for column in self.variables_.tolist()]

    @property
    def steps_(self) -> pd.DataFrame:
        """Each entry and removal, with its F, its p-value and Wilks' lambda after it."""
        steps = pd.DataFrame(self._steps, columns=Step._fields)
        return steps.assign(variable=[self._name(step.variable) for step in self._steps])

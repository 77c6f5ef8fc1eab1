"""Forward and stepwise selection of predictors by Wilks' lambda.

With two classes, Λ is 1 − R² of the regression of the outcome on the predictors. So one matrix,
swept on each predictor as it enters or leaves, gives Λ, every F and the discriminant's direction.
"""

from typing import NamedTuple

import numpy as np
lazy from scipy.special import fdtrc

from .cases import Products

LEVEL = 0.15  # SAS's default, to enter and to stay
_TOLERANCE = 1e-8  # a predictor with less than this share of its variance unexplained is collinear
_SEPARATED = 1e-12  # below this, Λ is rounding error


class Step(NamedTuple):
    action: str  # "enter" or "remove"
    variable: int
    f: float
    pvalue: float
    wilks_lambda: float  # after the step


class Selection(NamedTuple):
    variables: list[int]  # in order of entry
    slopes: np.ndarray  # standardised regression coefficients
    wilks_lambda: float
    steps: list[Step]


def _sweep(matrix: np.ndarray, j: int) -> None:
    """Bring a variable into the regression, or take it out: the sweep is its own inverse."""
    pivot, column = matrix[j, j], matrix[:, j].copy()
    row = matrix[j] / pivot
    matrix -= column[:, None] * row
    matrix[j], matrix[:, j] = row, -column / pivot
    matrix[j, j] = 1 / pivot


def select(
    products: Products, stepwise: bool, limit: int | None, enter: float = LEVEL, stay: float = LEVEL
) -> Selection:
    """Each step costs O(d²). Of equally good predictors, the first is taken."""
    matrix, d = products.correlations.copy(), len(products.correlations) - 1
    limit = min(d if limit is None else limit, products.n - 2)
    chosen: list[int] = []
    steps: list[Step] = []

    def wilks() -> float:
        return max(float(matrix[d, d]), _SEPARATED)

    def step(action: str, j: int, without: float, with_it: float, others: int) -> Step:
        degrees = products.n - 2 - others
        f = max(without / with_it - 1, 0) * degrees
        after = with_it if action == "enter" else without
        return Step(action, j, f, float(fdtrc(1, degrees, f)), after)

    def next_step() -> Step | None:
        diagonal = matrix.diagonal()[:d]
        change = matrix[:d, d] ** 2 / np.maximum(diagonal, _TOLERANCE)
        if stepwise and chosen:
            j = chosen[change[chosen].argmin()]
            removal = step("remove", j, wilks() + change[j], wilks(), len(chosen) - 1)
            if removal.pvalue > stay:
                return removal
        change[diagonal < _TOLERANCE] = change[chosen] = -1
        # Once the rest are in, a sum and its last part tie exactly: rounding must not decide.
        j = int((change >= change.max() * (1 - 1e-9)).argmax())
        if change[j] < 0 or len(chosen) >= limit or wilks() <= _SEPARATED:
            return None
        entry = step("enter", j, wilks(), max(wilks() - change[j], _SEPARATED), len(chosen))
        return entry if entry.pvalue <= enter else None

    while len(steps) < 2 * d and (taken := next_step()):
        (chosen.append if taken.action == "enter" else chosen.remove)(taken.variable)
        _sweep(matrix, taken.variable)
        steps.append(taken)
    return Selection(chosen, matrix[chosen, d], wilks(), steps)

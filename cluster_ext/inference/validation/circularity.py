"""Refuse to test a variable that was clustered, under whatever name or on whatever scale."""

import numpy as np

from ..._inputs.arrays import describe_position
from ..._interruptible import interruptibly, product
from .variables import Variable, by_rows_present

_SAME = 1e-10  # an unexplained share of variance below this is rounding, even that of float32
_SPARE_ROWS = 5  # with fewer rows beyond its terms, an exact linear fit may be chance
_FEW_ROWS = 10  # fewer may be in the same order by chance
_GLANCE = 200  # rows: enough to clear nearly every variable without a look at the rest


def refuse_clustered(outside: list[Variable], inside: list[Variable]) -> None:
    named = {variable.name for variable in inside if variable.named}
    suspects, linear = _maybe_in_step(outside, inside), _linear_combinations(outside, inside)
    for i, variable in enumerate(outside):
        if variable.named and variable.name in named:
            _refuse(variable, "it is a column of clustered")
        for j in np.flatnonzero(suspects[i]).tolist():
            if _in_step(variable.values, inside[j].values):
                column = describe_position(j, [v.name for v in inside])
                _refuse(variable, f"it is column {column} of clustered, or a rescaling of it")
        if i in linear:
            _refuse(variable, "it is a linear combination of the columns of clustered")


def _matrix(variables: list[Variable], rows: np.ndarray | slice) -> np.ndarray:
    return np.array([variable.values[rows] for variable in variables]).T


def _maybe_in_step(outside: list[Variable], inside: list[Variable]) -> np.ndarray:
    """(outside, inside): false where a glance shows moves neither all alike nor all opposite."""
    rows = slice(None, None, 1 + len(inside[0].values) // _GLANCE)
    a, b = (np.sign(np.diff(_matrix(each, rows), axis=0)) for each in (outside, inside))
    known_a, known_b = 1.0 - np.isnan(a), 1.0 - np.isnan(b)
    a, b = np.nan_to_num(a), np.nan_to_num(b)
    squares = product((a * a).T, known_b) + product(known_a.T, b * b)
    # Σ (a ∓ b)² = 0, over the moves that both have.
    return (squares == 2 * abs(product(a.T, b))) | (product(known_a.T, known_b) < _FEW_ROWS)


def _in_step(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether these are equal, or, over too many rows for chance, in the same or reverse order."""
    both = ~np.isnan(a + b)
    a, b = a[both], b[both]
    if not len(a) or not np.ptp(a):
        return False
    if len(a) < _FEW_ROWS:
        return bool(np.ptp(b) and 1 - np.corrcoef(a, b)[0, 1] ** 2 <= _SAME)
    order = a.argsort()
    rises, others = np.sign(np.diff(a[order])), np.sign(np.diff(b[order]))
    return bool((rises == others).all() or (rises == -others).all())


def _linear_combinations(outside: list[Variable], inside: list[Variable]) -> list[int]:
    """Their positions. Some rows never leave more unexplained than all do, so a few come first."""
    found, usable = [], ~np.any([np.isnan(variable.values) for variable in inside], axis=0)
    for rows, suspects in by_rows_present(outside, usable):
        if len(rows) <= len(inside) + _SPARE_ROWS:
            continue
        squares = {i: len(rows) * _variance(outside[i].values[rows]) for i in suspects}
        for part in rows[: len(inside) + _GLANCE], rows:
            if suspects := [i for i in suspects if squares[i]]:
                left = _unexplained(
                    _matrix([outside[i] for i in suspects], part), _matrix(inside, part)
                )
                suspects = [i for j, i in enumerate(suspects) if left[j] <= _SAME * squares[i]]
        found += suspects
    return found


def _variance(values: np.ndarray) -> float:
    """Exactly 0 for equal values."""
    return (values - values[0]).var()


def _unexplained(Y: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Each column's residual sum of squares, after regression on X."""
    Y, X = Y - Y.mean(axis=0), X - X.mean(axis=0)
    slopes = interruptibly(X.size * (X.shape[1] + Y.shape[1]), np.linalg.lstsq, X, Y)[0]
    return np.square(Y - product(X, slopes)).sum(axis=0)


def _refuse(variable: Variable, reason: str) -> None:
    raise ValueError(
        f"variables must not have been clustered, but {variable.name!r} was: {reason}. Clusters "
        "are made to differ on such a variable, so its test would be significant even for noise. "
        "Use structure_test instead"
    )

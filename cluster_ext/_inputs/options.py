"""Scalar options, names chosen from a table, weights and labels."""

from collections.abc import Mapping
from math import inf, isfinite
from numbers import Integral, Real
from typing import Any

import numpy as np

from .._core.threads import default_workers
from .arrays import as_floats, check_finite, is_missing

# What numpy.random.default_rng takes.
type Seed = int | np.random.Generator | np.random.SeedSequence | np.random.BitGenerator | None


def as_count(value: Any, name: str, low: int = 1, high: float = inf) -> int:
    """An integer from `low` to `high` inclusive."""
    if isinstance(value, bool) or not isinstance(value, int | Integral):
        raise TypeError(f"{name} must be an integer, got {value!r}")
    if not low <= int(value) <= high:
        rule = f"at least {low}" if high == inf else f"from {low} to {high}"
        raise ValueError(f"{name} must be {rule}, got {value}")
    return int(value)


def as_number(value: Any, name: str, low: float = -inf, high: float = inf) -> float:
    """A finite real number from `low` to `high` inclusive."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a real number, got {value!r}")
    if not isfinite(value):
        raise ValueError(f"{name} must be finite, got {value}")
    if not low <= float(value) <= high:
        rule = f"at least {low:g}" if high == inf else f"from {low:g} to {high:g}"
        raise ValueError(f"{name} must be {rule}, got {value}")
    return float(value)


def as_workers(workers: int | None) -> int:
    """A thread count. None, or SciPy's -1, is every core that the process may use."""
    if workers is None or workers == -1:
        return default_workers()
    return as_count(workers, "workers")


def look_up[T](table: Mapping[str, T], key: Any, name: str) -> T:
    """The entry of `table` that the argument `name` asks for."""
    if not isinstance(key, str) or key not in table:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, table))}; got {key!r}")
    return table[key]


def as_vector(values: Any, name: str, length: int) -> np.ndarray:
    """`length` finite numbers."""
    vector = as_floats(values, name)
    if vector.shape != (length,):
        raise ValueError(f"{name} must be a vector of {length} values, got shape {vector.shape}")
    check_finite(vector, name)
    return vector


def as_weights(weights: Any, length: int, name: str = "weights") -> np.ndarray:
    """`length` finite non-negative numbers, not all zero."""
    vector = as_vector(weights, name, length)
    if (vector < 0).any():
        first = (vector < 0).argmax()
        raise ValueError(f"{name} must be non-negative, but entry {first} is {vector[first]:g}")
    if not vector.any():
        raise ValueError(f"{name} must not be all zero")
    return vector


def as_labels(
    labels: Any, length: int | None = None, name: str = "labels"
) -> tuple[np.ndarray, np.ndarray]:
    """Codes 0..k-1 for labels of any type, and the k labels that they stand for, sorted.

    The number -1 means "in no cluster" and keeps the code -1.
    """
    values = np.asarray(labels)
    if values.ndim != 1 or length not in (None, len(values)):
        size = "" if length is None else f" of {length} labels, one per row"
        raise ValueError(f"{name} must be a vector{size}, got shape {values.shape}")
    missing = is_missing(values) | (labels.mask if np.ma.isMaskedArray(labels) else False)
    if missing.any():
        raise ValueError(f"{name} must have no missing values, but row {missing.argmax()} is one")
    clustered = values != -1 if values.dtype.kind in "ifO" else np.ones(len(values), bool)
    codes = np.full(len(values), -1, np.intp)
    try:
        classes, codes[clustered] = _sorted_codes(values[clustered])
    except TypeError as error:
        raise TypeError(f"{name} must be of one type: all numbers, or all text") from error
    return codes, classes


def _sorted_codes(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if values.dtype.kind != "O":
        return np.unique(values, return_inverse=True)
    # Python's objects are slow to compare, so only the distinct ones are sorted.
    cells = values.tolist()
    code_of = {label: code for code, label in enumerate(sorted(set(cells)))}
    return np.fromiter(code_of, object), np.fromiter(map(code_of.get, cells), np.intp, len(cells))

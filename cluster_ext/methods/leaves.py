"""The rows that a tree is built on: which of the caller's they are, and their dissimilarities."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, TypeGuard

import numpy as np

from .._inputs.arrays import as_floats, check_table_shape, is_frame, names_of
from .._inputs.dissimilarity import Dissimilarity, warn_if_distance_matrix
from .._inputs.incomplete import complete_rows, take_rows
from .._inputs.options import as_weights, look_up
from ..measures.pairs import Computed, MetricLike, Pairs, Stored, as_pairs

_WEIGHT_RANGE = 1e30  # products of three weights and a squared distance must stay within float64


def has_coordinates(pairs: Pairs) -> TypeGuard[Computed]:
    """Whether the objects are points, under a metric that is Euclidean after a linear map."""
    return isinstance(pairs, Computed) and (
        (pairs.recipe.term, pairs.recipe.finish) == ("squared", "root")
    )


class Leaves(NamedTuple):
    pairs: Pairs
    rows: np.ndarray  # each leaf's position among the caller's rows, rising
    n_rows: int
    n_columns: int  # 1 for dissimilarities
    names: Sequence[Hashable] | None  # of all the caller's rows
    weights: np.ndarray | None  # by leaf, positive

    @property
    def masses(self) -> np.ndarray:
        return np.ones(self.pairs.n) if self.weights is None else self.weights

    @property
    def is_euclidean(self) -> bool:
        return has_coordinates(self.pairs)

    def coordinates(self) -> np.ndarray:
        """Points whose Euclidean distances are the scaled dissimilarities, if `is_euclidean`."""
        assert isinstance(self.pairs, Computed)
        return self.pairs.recipe.unweighted_points()

    def require_non_negative(self, reason: str) -> None:
        if isinstance(self.pairs, Stored) and self.pairs.has_negatives:
            raise ValueError(
                f"{reason}, so data must not be negative; the least is {self.pairs.lowest:g}"
            )

    def require_counts(self, reason: str) -> None:
        if self.weights is not None and self.weights.min() < 1:
            row, weight = self.rows[self.weights.argmin()], self.weights.min()
            raise ValueError(
                f"{reason}, so weights must be 0 or at least 1, but entry {row} is {weight:g}"
            )


class Request(NamedTuple):
    """What every agglomerative method is given."""

    leaves: Leaves
    method: str
    squared: bool
    nosquare: bool  # SAS's NOSQUARE: dissimilarities stand where their squares would
    tie_rule: bool
    workers: int


def as_leaves(
    data: Any,
    metric: MetricLike,
    options: dict[str, Any],
    weights: Any,
    missing: str,
    workers: int,
) -> Leaves:
    """Check a hierarchical method's input, leaving out dropped rows and those of zero weight."""
    look_up(dict.fromkeys(("raise", "drop", "pairwise")), missing, "missing")
    if isinstance(data, Dissimilarity):
        if options:
            raise TypeError(f"{next(iter(options))} is not an option for a Dissimilarity")
        n_rows, n_columns, names = data.n, 1, data.names
    else:
        names = names_of(data).rows
        if not is_frame(data):
            data = as_floats(data, "data").copy()  # a tree reads it again, later, for its history
            if data.ndim == 1:
                raise ValueError(
                    f"data must be a table of rows, but has shape {data.shape}. For condensed "
                    "distances pass Dissimilarity(data); for one variable, np.c_[data]"
                )
            check_table_shape(data, "data", 2)
        n_rows, n_columns = data.shape
    rows = np.arange(n_rows)
    if weights is not None or missing == "drop":
        used = complete_rows(data, "data") if missing == "drop" else np.ones(n_rows, bool)
        if weights is not None:
            weights = _bounded(as_weights(weights, n_rows))
            used &= weights > 0
            weights = weights[used]
        rows = rows[used]
        if len(rows) < 2:
            raise ValueError(
                f"data must have two rows that are complete and of positive weight, got {len(rows)}"
            )
        if len(rows) < n_rows:
            data = take_rows(data, rows)
    pairs = as_pairs(data, metric, options, missing=missing, workers=workers)
    if isinstance(pairs, Computed):
        warn_if_distance_matrix(pairs.X, "data", stacklevel=3)
    return Leaves(pairs, rows, n_rows, n_columns, names, weights)


def _bounded(weights: np.ndarray) -> np.ndarray:
    extreme = (weights > _WEIGHT_RANGE) | ((weights > 0) & (weights < 1 / _WEIGHT_RANGE))
    if extreme.any():
        raise ValueError(
            f"weights must be 0, or from {1 / _WEIGHT_RANGE:g} to {_WEIGHT_RANGE:g}, "
            f"but entry {extreme.argmax()} is {weights[extreme.argmax()]:g}"
        )
    return weights

"""The dissimilarities of one data set, stored or computed: what the methods and criteria take."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from math import inf
from typing import Any, TypeGuard

import numpy as np
lazy from scipy.spatial.distance import pdist

from .._core import pairwise
from .._core.source import Condensed, Source
from .._inputs.arrays import (
    Names,
    as_floats,
    check_finite,
    check_table_shape,
    describe_position,
    extent_of,
    names_of,
    safe_shift,
)
from .._inputs.dissimilarity import (
    Dissimilarity,
    condensed_size,
    finite_extent,
    rounding_level,
    row_offsets,
    warn_if_distance_matrix,
)
from .._inputs.memory import require_memory
from .metrics import METRICS, metric_name
from .preparation import prepare, read_tables
from .recipes import Recipe

type MetricLike = str | Callable[..., float]


def empty_distances(*shape: int) -> np.ndarray:
    """An uninitialised float64 array, or a quick refusal if it would not fit."""
    require_memory(
        8.0 * shape[0] * (shape[1] if len(shape) > 1 else 1),
        "the distance matrix",
        "Use fewer rows; linkage, kmeans and silhouette work from observations without it.",
    )
    return np.empty(shape)


class Pairs(ABC):
    """Finite dissimilarities among n >= 2 objects."""

    n: int
    names: Sequence[Hashable] | None
    unit: float  # a power of two: scaled dissimilarities times this are the true ones

    @abstractmethod
    def source(self, scaled: bool = False) -> Source:
        """A new Source for one kernel call. Scaled values are safe to square and to sum."""

    def condensed(self, workers: int) -> np.ndarray:
        """A new float64 condensed matrix."""
        out = empty_distances(self.n * (self.n - 1) // 2)
        pairwise.write_condensed(self.source(), out, workers)
        return out

    def square(self, workers: int) -> np.ndarray:
        """A new float64 square matrix."""
        out = empty_distances(self.n, self.n)
        pairwise.write_square(self.source(), out, workers)
        return out


class Stored(Pairs):
    """A condensed vector, never copied or changed. Rounding-level negatives read as 0."""

    def __init__(
        self, values: np.ndarray, name: str, workers: int, names: Sequence[Hashable] | None = None
    ) -> None:
        self.values, self.names = values, names
        self.n = condensed_size(values, name)
        self.extent = extent = finite_extent(values, self.n, name, workers)
        self.unit = 2.0 ** -safe_shift(extent, name)
        self.lowest = extent.lowest
        self.has_negatives = extent.lowest < -rounding_level(values, extent.magnitude)

    @property
    def floor(self) -> float:
        return 0.0 if self.lowest < 0 and not self.has_negatives else -inf

    def between(self, i: np.ndarray | int, j: np.ndarray) -> np.ndarray:
        """The stored values of pairs of different objects."""
        places = row_offsets(self.n, np.minimum(i, j)) + np.maximum(i, j)
        return self.values[places]

    def source(self, scaled: bool = False) -> Source:
        return Condensed(self.values, self.n, 1 / self.unit if scaled else 1.0, self.floor)


class Computed(Pairs):
    """Observations under a built-in metric. `X` holds them as given, `recipe` as prepared."""

    def __init__(
        self,
        X: np.ndarray,
        metric: str,
        options: dict[str, Any],
        name: str,
        workers: int,
        names: Names,
    ) -> None:
        self.X, self.n, self.names, self.metric = X, len(X), names.rows, metric
        extent = extent_of(X, workers)
        if not extent.finite:
            check_finite(X, name, names)
        self.recipe: Recipe
        self.recipe, self.unit = prepare([X], extent, self.metric, options)
        for reason, (rows, _) in self.recipe.undefined.items():
            if rows.any():
                row = describe_position(int(rows.argmax()), self.names)
                raise ValueError(f"{self.metric} is undefined on {name}: row {row} {reason}")
        find_pair = METRICS[self.metric].undefined_pair
        if find_pair and (pair := find_pair(self.recipe.tables[0])):
            i, j, reason = pair
            raise ValueError(f"{self.metric} is undefined on {name}: rows {i} and {j} {reason}")

    def source(self, scaled: bool = False) -> Source:
        return self.recipe.source(1.0 if scaled else self.unit)


def is_plain_euclidean(pairs: Pairs) -> TypeGuard[Computed]:
    return (
        isinstance(pairs, Computed) and pairs.metric == "euclidean" and pairs.recipe.weights is None
    )


def as_pairs(
    data: Any,
    metric: MetricLike = "euclidean",
    options: dict[str, Any] | None = None,
    *,
    name: str = "data",
    missing: str = "raise",
    workers: int = 1,
) -> Pairs:
    """Check observations or a `Dissimilarity`. `options` are the metric's: w, p, V or VI.

    With ``missing="pairwise"``, observations that have gaps become a stored matrix.
    """
    if isinstance(data, Dissimilarity):
        return Stored(data.values, name, workers, data.names)
    names, options = names_of(data), options or {}
    if callable(metric):
        return _call_metric(as_floats(data, name), metric, options, name, workers, names)
    metric = metric_name(metric)
    (X,), options = read_tables({name: data}, metric, options)
    check_table_shape(X, name, 2)
    if missing != "pairwise" or (extent := extent_of(X, workers)).finite:
        return Computed(X, metric, options, name, workers, names)
    recipe, unit = prepare([X], extent, metric, options, gaps=True)
    values = empty_distances(len(X) * (len(X) - 1) // 2)
    pairwise.write_condensed(recipe.source(unit), values, workers)
    return Stored(values, f"{metric} on the columns that rows share", workers, names.rows)


def as_scipy_pairs(
    y: Any, metric: MetricLike, workers: int, euclidean_for: str | None = None, name: str = "y"
) -> Pairs:
    """Check SciPy's argument `y`, in which a vector is condensed and a table is observations."""
    if isinstance(y, Dissimilarity):
        return as_pairs(y, name=name, workers=workers)
    n_axes = len(y.shape) if hasattr(y, "shape") else np.array(y, object).ndim
    if n_axes == 1:
        return Stored(as_floats(y, name, keep_float32=True), name, workers)
    if euclidean_for and (callable(metric) or metric_name(metric) != "euclidean"):
        raise ValueError(f"`method={euclidean_for}` requires the distance metric to be Euclidean")
    pairs = as_pairs(y, metric, name=name, workers=workers)
    if isinstance(pairs, Computed):
        warn_if_distance_matrix(pairs.X, name, stacklevel=3)
    return pairs


def _call_metric(
    X: np.ndarray,
    metric: MetricLike,
    options: dict[str, Any],
    name: str,
    workers: int,
    names: Names,
) -> Pairs:
    check_table_shape(X, name, 2)
    check_finite(X, name, names)
    warn_if_distance_matrix(X, name, stacklevel=5)
    values = pdist(X, metric, out=empty_distances(len(X) * (len(X) - 1) // 2), **options)
    return Stored(values, "the metric's results", workers, names.rows)

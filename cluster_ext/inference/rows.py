"""The data and method of a resampling procedure, checked once before any resample is drawn."""

from typing import Any

from .._inputs.arrays import as_matrix, is_frame
from .._inputs.dissimilarity import Dissimilarity, warn_if_distance_matrix
from ..measures.pairs import MetricLike
from ..methods.dispatch import Clusterer, MethodLike


def as_rows(data: Any, metric: MetricLike, name: str, min_rows: int) -> Any:
    """A `Dissimilarity`, a frame of mixed types for Gower's measure, or a read-only matrix."""
    if isinstance(data, Dissimilarity) or (metric == "gower" and is_frame(data)):
        if len(data) < min_rows:
            raise ValueError(f"{name} must have at least {min_rows} rows, got {len(data)}")
        return data
    matrix = as_matrix(data, name, min_rows=min_rows).view()
    warn_if_distance_matrix(matrix, name, stacklevel=3)
    matrix.flags.writeable = False  # users' callables see it
    return matrix


def as_clusterer(method: MethodLike, metric: MetricLike, options: dict[str, Any]) -> Clusterer:
    if "weights" in options:
        raise TypeError("weights belong to particular rows, so they cannot follow a resample")
    return Clusterer(method, metric, options)

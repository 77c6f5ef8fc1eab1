"""The size limit that the overlapping methods share."""

from typing import Any

from ..._inputs.memory import require_memory
from ..._inputs.similarities import check_size_limit
from ...measures.pairs import MetricLike, Pairs, as_pairs

MAX_OBJECTS = 5000


def limited_pairs(
    data: Any,
    metric: MetricLike,
    options: dict[str, Any],
    workers: int,
    method: str,
    limit: int = MAX_OBJECTS,
) -> Pairs:
    """`as_pairs`, for a method that holds several n by n matrices."""
    if callable(metric) and hasattr(data, "__len__"):  # as_pairs would call it on every pair
        check_size_limit(len(data), limit, method)
    pairs = as_pairs(data, metric, options, workers=workers)
    check_size_limit(pairs.n, limit, method)
    require_memory(32.0 * pairs.n**2, f"{method} of {pairs.n:,} objects", "Use fewer objects.")
    return pairs

"""Do other methods and measures find the same clusters?"""

from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np
lazy import pandas as pd

from ..._inputs.dissimilarity import Dissimilarity
from ..._inputs.lists import as_list
from ..._inputs.options import Seed, as_count, as_workers
from ..._inputs.seeds import as_generator
from ...measures.pairs import MetricLike
from ...methods.dispatch import Clusterer, MethodLike
from ...methods.linkage import LINKAGES
from .. import agreement
from ..rows import as_rows


def compare_methods(
    data: Any,
    k: int,
    methods: MethodLike | Iterable[MethodLike] | None = None,
    metrics: MetricLike | Iterable[MetricLike] = "euclidean",
    *,
    index: str = "adjusted_rand",
    rng: Seed = None,
    workers: int | None = None,
) -> pd.DataFrame:
    """A square table of the agreement between the partitions of several methods and measures.

    Parameters
    ----------
    data : array_like or frame of shape (n, d), or Dissimilarity
    k : int
    methods : names or callables
        By default Ward, average, complete and single linkage, and for observations K-means.
    metrics : names or callables
        Methods that work with centroids, and callables, run once, on Euclidean distance.
    index : str
        The name of a function in `agreement`.

    Examples
    --------
    >>> compare_methods([[0], [1], [2], [3.1], [4.3], [5.6]], 2, ["single", "ward"]).round(2)
            single  ward
    single    1.00  0.35
    ward      0.35  1.00
    """
    agreement.indices([0], [0], [index])  # refuses an unknown name before the work is done
    metrics, stored = _several(metrics, "metrics"), isinstance(data, Dissimilarity)
    if stored and metrics != ["euclidean"]:
        raise ValueError("metrics need observations, but data is a Dissimilarity")
    data = as_rows(data, "gower" if "gower" in metrics else "euclidean", "data", 2)
    k, rng, workers = as_count(k, "k", 2, len(data)), as_generator(rng), as_workers(workers)
    if methods is None:
        on_points = ["kmeans"] * (not stored)
        methods = ["ward", "average", "complete", "single", *on_points]
    runs = [
        Clusterer(method, metric)
        for method in _several(methods, "methods")
        for metric in (metrics if _takes_any_metric(method) else ["euclidean"])
    ]
    labels = [run.labels(data, k, rng, workers) for run in runs]
    table = np.eye(len(runs))
    for i, j in combinations(range(len(runs)), 2):
        table[i, j] = table[j, i] = agreement.indices(labels[i], labels[j], index)[index]
    names = [run.name for run in runs]
    if metrics != ["euclidean"]:
        names = [f"{run.name}/{getattr(run.metric, '__name__', run.metric)}" for run in runs]
    return pd.DataFrame(table, names, names)


def _several(choices: Any, name: str) -> list[Any]:
    listed = as_list(choices)
    if not listed:
        raise ValueError(f"{name} must not be empty")
    return listed


def _takes_any_metric(method: MethodLike) -> bool:
    if not Clusterer(method).hierarchical:
        return False
    return method != "eml" and not (method in LINKAGES and LINKAGES[method].rooted)

"""The partitions to choose among: made by a method, cut from a tree, or given."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from .._inputs.options import Seed, as_count, as_labels, as_workers
from .._inputs.seeds import as_generator
from ..measures.pairs import MetricLike
from ..methods.dispatch import Clusterer, Solutions, as_ks, labels_of
from ..methods.leaves import Leaves, as_leaves
from ..methods.tree import Tree
from .evidence import Evidence, Needs, Rerun, Resampling

_MOST_CLUSTERS = 15


def gather_evidence(
    data: Any,
    method: Any,
    ks: int | Iterable[int] | None,
    needs: Needs,
    metric: MetricLike,
    options: dict[str, Any],
    resampling: Resampling,
    rng: Seed,
    workers: int | None,
) -> tuple[Evidence, Tree | None]:
    """Check the arguments that `choose_k` and its kin share, and find the partitions."""
    workers, rng = as_workers(workers), as_generator(rng)
    as_count(resampling.n_resamples, "n_resamples", 2)
    if "weights" in options:
        raise TypeError("stopping rules count every row once, so they take no weights")
    rerun, tree = None, None
    if isinstance(data, Tree):
        usual_method = isinstance(method, str) and method in ("ward", data.method)
        if not usual_method or metric != "euclidean" or options:
            raise TypeError("a Tree brings its own method, metric and options: leave them out")
        tree, leaves = data, data._leaves
    elif isinstance(method, str) or callable(method):
        rerun = Rerun(Clusterer(method, metric, options), resampling)
        leaves, tree = _measure(data, rerun.clusterer, rng, workers)
    else:
        leaves = as_leaves(data, metric, options, None, "raise", workers)
        tree = method if isinstance(method, Tree) else None

    n = leaves.pairs.n
    if tree is not None or rerun is not None:
        most = n if tree is None else tree.max_clusters
        # With only a few rows to a cluster, most indices improve with k whatever the data.
        usual = range(1, min(_MOST_CLUSTERS, round(1.5 * n**0.5), most) + 1)
        wanted = as_ks(usual if ks is None else ks, most)
        near = (-1, 0, 1) if Needs.NEIGHBOURS in needs else (0,)
        levels = sorted({k + step for k in wanted for step in near} - {0, most + 1})
    if tree is not None:
        _check_tree(tree, leaves)
        solutions = Solutions.of_tree(tree, levels)
    elif rerun is not None:
        solutions = rerun.clusterer(data, levels, rng, workers)
    else:
        solutions = _given(method, n)
        wanted = as_ks(solutions.ks if ks is None else ks, n)
        if absent := [k for k in wanted if k not in solutions.ks]:
            raise ValueError(f"ks asks for {absent[0]} clusters, but no partition given has that")
    evidence = Evidence.of(
        leaves, solutions, workers, wanted=wanted, needs=needs, rng=rng, rerun=rerun
    )
    return evidence, solutions.tree


def cluster_and_measure(
    data: Any, clusterer: Clusterer, ks: Sequence[int], rng: Seed, workers: int
) -> tuple[Leaves, Solutions]:
    """The data's dissimilarities as the method sees them, and its partitions."""
    leaves, tree = _measure(data, clusterer, rng, workers)
    return leaves, Solutions.of_tree(tree, ks) if tree else clusterer(data, ks, rng, workers)


def _measure(
    data: Any, clusterer: Clusterer, rng: Seed, workers: int
) -> tuple[Leaves, Tree | None]:
    if not clusterer.hierarchical:
        metric, options = clusterer.metric, clusterer.metric_options
        return as_leaves(data, metric, options, None, "raise", workers), None
    tree = clusterer.build_tree(data, rng, workers)
    return tree._leaves, tree


def _check_tree(tree: Tree, leaves: Leaves) -> None:
    if tree.weights is not None:
        raise ValueError("stopping rules count every row once, so the tree must have no weights")
    if leaves is not tree._leaves and not leaves.n_rows == tree.n_rows == tree.n_leaves:
        raise ValueError(
            f"data has {leaves.n_rows} rows, but the tree has {tree.n_leaves} leaves of "
            f"{tree.n_rows} rows. To use the tree's own rows, pass it alone, as data"
        )


def _given(partitions: Any, n: int) -> Solutions:
    """Partitions or label vectors, each filed under its number of clusters, and k = 1."""
    if not isinstance(partitions, Iterable):
        raise TypeError(
            "method must be a method's name, a callable, a Tree, or a list of partitions, "
            f"got {type(partitions).__name__}"
        )
    by_k: dict[int, np.ndarray] = {}
    for partition in partitions.values() if isinstance(partitions, Mapping) else partitions:
        codes, classes = as_labels(labels_of(partition), n, "each partition")
        if len(classes) in by_k:
            raise ValueError(f"two of the partitions given have {len(classes)} clusters")
        by_k[len(classes)] = codes
    if not by_k:
        raise ValueError("method must hold at least one partition")
    ks = sorted({1, *by_k})
    return Solutions(ks, np.array([by_k.get(k, np.zeros(n, np.intp)) for k in ks]))

"""Cluster one data set into several numbers of clusters, by any method's name or a callable."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from inspect import signature
from typing import Any

import numpy as np

from .._inputs.options import Seed, as_count, as_labels, look_up
from .._inputs.seeds import as_generator
from ..measures.metrics import METRICS, metric_name
from ..measures.pairs import MetricLike, Pairs, as_pairs
from .cuts import cut_labels
from .linkage import LINKAGES, build_linkage
lazy from . import agglomerative, divisive, partitioning
lazy from .tree import Tree

# A name, or ``method(data, k)`` returning labels, something with ``.labels``, or a Tree.
type MethodLike = str | Callable[..., Any]

_RANDOM_TREES = ("hybrid", "edwards")
_KMEANS = ("lloyd", "forgy", "jancey", "macqueen", "convergent", "hartigan-wong")
# Each name's function in `partitioning`, and the options that the name implies.
_PARTITIONING: dict[str, tuple[str, dict[str, str]]] = {
    "kmeans": ("kmeans", {}),
    **{name: ("kmeans", {"method": name}) for name in _KMEANS},
    "kmedians": ("kmedians", {}),
    "friedman-rubin": ("friedman_rubin", {}),
    "normix": ("normix", {}),
}


@dataclass(frozen=True, eq=False)
class Solutions:
    """One partition for each k. A partitioning method may leave fewer than k clusters."""

    ks: Sequence[int]
    labels: np.ndarray  # (len(ks), n) intp, from 0; -1 is "in no cluster"
    linkage: np.ndarray | None = None  # SciPy's matrix, if the method is hierarchical
    tree: Tree | None = None  # None too where `keep_tree=False` saved building it

    @classmethod
    def of_tree(cls, tree: Tree, ks: Sequence[int]) -> Solutions:
        as_count(max(ks), "each of ks", 1, tree.max_clusters)
        labels = cut_labels(tree.linkage, ks)
        if tree.n_leaves < tree.n_rows:
            found, labels = labels, np.full((len(ks), tree.n_rows), -1, np.intp)
            labels[:, tree.rows] = found
        return cls(ks, labels, tree.linkage, tree)


@dataclass(frozen=True, eq=False)
class Clusterer:
    """A method and its options, looked up once and then run on any number of data sets.

    `options` go to `agglomerate`, `divide`, the partitioning function or the callable. A callable
    with a parameter named ``rng`` is given a generator.

    Examples
    --------
    >>> Clusterer("ward")([[0.0], [1.0], [5.0], [9.0]], [2, 3]).labels
    array([[0, 0, 1, 1],
           [0, 0, 1, 2]])
    """

    method: MethodLike = "ward"
    metric: MetricLike = "euclidean"
    options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if callable(self.method) or (isinstance(self.method, str) and self.method in LINKAGES):
            return
        look_up({**_tree_builders(), **_PARTITIONING}, self.method, "method")
        if not self.hierarchical and self.metric != "euclidean":
            raise ValueError(
                f"method {self.method!r} works on coordinates and takes no metric, "
                f"got metric={self.metric!r}"
            )

    @property
    def name(self) -> str:
        return self.method if isinstance(self.method, str) else _name_of(self.method)

    @property
    def metric_options(self) -> dict[str, Any]:
        """Those of `options` that are the metric's, and not the method's."""
        if not callable(self.metric):
            accepted = METRICS[metric_name(self.metric)].options
            return {name: value for name, value in self.options.items() if name in accepted}
        if not self.hierarchical:
            return {}
        own = signature(_tree_builders()[self.name]).parameters
        return {name: value for name, value in self.options.items() if name not in own}

    def pairs(self, data: Any) -> Pairs:
        """The dissimilarities that the method sees."""
        return as_pairs(data, self.metric, self.metric_options)

    @property
    def hierarchical(self) -> bool:
        """Whether the method is known, before it runs, to give a tree."""
        return isinstance(self.method, str) and self.method not in _PARTITIONING

    def __call__(
        self,
        data: Any,
        ks: Sequence[int],
        rng: Seed = None,
        workers: int = 1,
        *,
        keep_tree: bool = True,
    ) -> Solutions:
        """Cluster observations or a `Dissimilarity`. `ks` come from `as_ks`, and may include 1.

        Resampling loops pass `keep_tree=False`, and get the linkage matrix without its wrapping.
        """
        if not isinstance(self.method, str):
            return self._run_callable(self.method, data, ks, rng)
        if not self.hierarchical:
            return self._partition(self.method, data, ks, rng, workers)
        if not keep_tree and self._is_plain_linkage:
            pairs = as_pairs(data, workers=workers)
            Z = build_linkage(pairs, LINKAGES[self.method], workers)
            return Solutions(ks, cut_labels(Z, ks), Z)
        return Solutions.of_tree(self.build_tree(data, rng, workers), ks)

    def labels(self, data: Any, k: int, rng: Seed = None, workers: int = 1) -> np.ndarray:
        """The one partition into `k` clusters."""
        return self(data, [k], rng, workers, keep_tree=False).labels[0]

    def build_tree(self, data: Any, rng: Seed = None, workers: int = 1) -> Tree:
        """Run a method that is `hierarchical`."""
        build = _tree_builders()[self.name]
        random = {"rng": rng} if self.name in _RANDOM_TREES else {}
        return build(data, self.name, metric=self.metric, workers=workers, **random, **self.options)

    @cached_property
    def _is_plain_linkage(self) -> bool:
        return self.method in LINKAGES and self.metric == "euclidean" and not self.options

    def _partition(
        self, name: str, data: Any, ks: Sequence[int], rng: Seed, workers: int
    ) -> Solutions:
        function_name, implied = _PARTITIONING[name]
        function = getattr(partitioning, function_name)
        labels = np.zeros((len(ks), len(data)), np.intp)
        for row, k, seed in zip(labels, ks, _seeds(rng, ks), strict=True):
            if k > 1:
                row[:] = function(
                    data, k, rng=seed, workers=workers, **implied, **self.options
                ).labels
        return Solutions(ks, labels)

    def _run_callable(
        self, function: Callable[..., Any], data: Any, ks: Sequence[int], rng: Seed
    ) -> Solutions:
        takes_rng = "rng" in signature(function).parameters
        labels = np.zeros((len(ks), len(data)), np.intp)
        for row, k, seed in zip(labels, ks, _seeds(rng, ks), strict=True):
            if k == 1:
                continue
            random = {"rng": np.random.default_rng(seed)} if takes_rng else {}
            result = function(data, k, **random, **self.options)
            if hasattr(result, "linkage") and hasattr(result, "cut"):
                return Solutions.of_tree(result, ks)
            row[:] = as_labels(labels_of(result), len(row), f"the result of {self.name}")[0]
        return Solutions(ks, labels)


def labels_of(result: Any) -> Any:
    """The labels of a `Partition` or of a fitted scikit-learn estimator; else the result itself."""
    if hasattr(result, "shape"):  # pandas would give a column or an entry of that name
        return result
    return getattr(result, "labels", getattr(result, "labels_", result))


def as_ks(ks: int | Iterable[int], high: int, low: int = 1) -> tuple[int, ...]:
    """One number of clusters or several, as a rising tuple within `low` to `high`."""
    several = ks if isinstance(ks, Iterable) else [ks]
    checked = tuple(sorted({as_count(k, "each of ks", low, high) for k in several}))
    if not checked:
        raise ValueError("ks must hold at least one number of clusters")
    return checked


def _seeds(rng: Seed, ks: Sequence[int]) -> list[np.random.SeedSequence]:
    """A stream for each k, so that its partition does not depend on which other ks are asked."""
    entropy = int(as_generator(rng).integers(2**63))
    return [np.random.SeedSequence(entropy, spawn_key=(int(k),)) for k in ks]


def _name_of(function: Callable[..., Any]) -> str:
    return getattr(function, "__name__", type(function).__name__)


def _tree_builders() -> dict[str, Callable[..., Tree]]:
    return {
        **dict.fromkeys(agglomerative.METHODS, agglomerative.agglomerate),
        **dict.fromkeys(divisive.METHODS, divisive.divide),
    }

"""Steps 4 and 5: a method and its K-means refinement, and the labelling of new rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._inputs.options import Seed, as_labels
from ..distance import cdist
from ..measures.pairs import MetricLike
from ..methods.dispatch import Clusterer
from ..methods.partitioning import Partition, kmeans
from ..stopping.scatter import centroids
from ..vq import vq

_DISTANCES_AT_A_TIME = 2**22
_EUCLIDEAN = {"metric": "euclidean"}


@dataclass(frozen=True, eq=False)
class Method:
    """A clustering method, then perhaps K-means from its centroids, as ``method(X, k)``."""

    clusterer: Clusterer
    refined: bool

    @classmethod
    def of(cls, method: Any, metric: MetricLike, refine: bool | None, options: Any) -> Method:
        """By default Ward's clusters are refined, since K-means lowers the same sum of squares."""
        if refine not in (None, True, False):
            raise TypeError(f"refine must be True, False or None, got {refine!r}")
        if refine and metric != "euclidean":
            raise ValueError(f"refine=True runs K-means, which is Euclidean; got metric={metric!r}")
        by_default = method == "ward" and metric == "euclidean"
        return cls(Clusterer(method, metric, options), by_default if refine is None else refine)

    @property
    def measure(self) -> dict[str, Any]:
        """The metric and its own options, as keyword arguments."""
        return {"metric": self.clusterer.metric, **self.clusterer.metric_options}

    def finish(
        self, X: np.ndarray, labels: np.ndarray, workers: int | None
    ) -> tuple[np.ndarray, Partition | None]:
        """The final labels. Refined clusters keep their numbers."""
        labels = as_labels(labels)[0]  # closes any gap that an empty cluster leaves
        if not self.refined or labels.max() < 1:
            return labels, None
        seeds = centroids(X, labels)
        partition = kmeans(X, len(seeds), init=seeds, tol=0, workers=workers)
        return as_labels(partition.labels)[0], partition

    def __call__(self, X: np.ndarray, k: int, rng: Seed = None) -> np.ndarray:
        return self.finish(X, self.clusterer.labels(X, k, rng), 1)[0]


@dataclass(frozen=True, eq=False)
class Classifier:
    """Gives a new row the label of the nearest prototype."""

    prototypes: np.ndarray
    labels: np.ndarray
    measure: dict[str, Any]

    @classmethod
    def of(
        cls, X: np.ndarray, labels: np.ndarray, measure: dict[str, Any], workers: int
    ) -> Classifier:
        """Centroids, if they give the clustered rows their own labels; or else those rows."""
        metric = measure["metric"]
        by_centroid = cls(centroids(X, labels), np.arange(labels.max() + 1), _EUCLIDEAN)
        if labels.max() == 0 or (
            metric == "euclidean" and (by_centroid(X, workers) == labels).all()
        ):
            return by_centroid
        # These two would otherwise be fitted again on each batch of new rows.
        if metric == "seuclidean":
            measure = {"V": X.var(axis=0, ddof=1)} | measure
        elif metric == "mahalanobis" and "VI" not in measure:
            measure = {"VI": np.linalg.inv(np.atleast_2d(np.cov(X.T)))} | measure
        return cls(X, labels, measure)

    def __call__(self, X: np.ndarray, workers: int) -> np.ndarray:
        if not len(X):
            return self.labels[:0]
        if self.measure == _EUCLIDEAN and len(self.prototypes) <= self.labels.max() + 1:
            return self.labels[vq(X, self.prototypes, workers=workers)[0]]
        step, found = max(1, _DISTANCES_AT_A_TIME // len(self.prototypes)), []
        for start in range(0, len(X), step):
            distances = cdist(
                X[start : start + step], self.prototypes, workers=workers, **self.measure
            )
            nearest = self.labels[distances.argmin(axis=1)]
            found.append(np.where(np.isnan(distances).any(axis=1), -1, nearest))
        return np.concatenate(found)

"""Which clusters survive resampling the rows?"""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
lazy import pandas as pd

from ..._inputs.incomplete import take_rows
from ..._inputs.options import Seed, as_count, as_workers
from ..._inputs.seeds import as_generator
from ..._resampling import resample
from ...measures.pairs import MetricLike
from ...methods.dispatch import Clusterer, MethodLike
from ..rows import as_clusterer, as_rows

# Hennig's (2007) thresholds on a cluster's best Jaccard similarity.
_DISSOLVED, _RECOVERED = 0.5, 0.75


@dataclass(frozen=True, eq=False, repr=False)
class Stability:
    """How well each cluster survives the bootstrap.

    `similarities` is (n_resamples, k): each cluster's Jaccard similarity to its best match in each
    resample, NaN where none of its rows was drawn.
    """

    labels: np.ndarray
    similarities: np.ndarray

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.labels[self.labels >= 0])

    @property
    def jaccard(self) -> np.ndarray:
        """Each cluster's mean similarity. Below 0.6 is unstable, and above 0.85 highly stable."""
        return self._mean(np.nan_to_num(self.similarities))

    @property
    def dissolved(self) -> np.ndarray:
        """The share of resamples with a similarity of at most 0.5."""
        return self._mean(self.similarities <= _DISSOLVED)

    @property
    def recovered(self) -> np.ndarray:
        """The share of resamples with a similarity above 0.75."""
        return self._mean(self.similarities > _RECOVERED)

    def _mean(self, values: np.ndarray) -> np.ndarray:
        drawn = np.isfinite(self.similarities).sum(axis=0)
        return values.sum(axis=0) / np.where(drawn, drawn, np.nan)

    def to_frame(self) -> pd.DataFrame:
        shares = {name: getattr(self, name) for name in ("jaccard", "dissolved", "recovered")}
        return pd.DataFrame({"size": self.sizes, **shares}).rename_axis("cluster")

    def __repr__(self) -> str:
        return f"Stability(n_resamples={len(self.similarities)})\n{self.to_frame().round(3)}"


def stability(
    data: Any,
    k: int,
    method: MethodLike = "ward",
    *,
    n_resamples: int = 100,
    metric: MetricLike = "euclidean",
    rng: Seed = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
    **options: Any,
) -> Stability:
    """Hennig's bootstrap stability of each of the `k` clusters.

    Each resample clusters the distinct rows of a bootstrap sample: copies of a row would make
    clusters of their own. The other arguments are those of `replicate`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(60, 2)) + 10 * (np.arange(60) % 2)[:, None]
    >>> stability(X, 2, rng=0).jaccard
    array([1., 1.])
    """
    clusterer, data = as_clusterer(method, metric, options), as_rows(data, metric, "data", 4)
    k, rng = as_count(k, "k", 2, len(data) // 2), as_generator(rng)
    labels = clusterer.labels(data, k, rng, as_workers(workers))
    similarities = resample(
        partial(_best_matches, data, labels, clusterer, k),
        n_resamples,
        rng=rng,
        workers=workers,
        executor=executor,
        progress=progress,
        description="bootstrap",
    )
    return Stability(labels, np.array(similarities))


def _best_matches(
    data: Any, labels: np.ndarray, clusterer: Clusterer, k: int, index: int, rng: Generator
) -> np.ndarray:
    n, rows = len(labels), np.empty(0, np.intp)
    while len(rows) < k:
        rows = np.flatnonzero(np.bincount(rng.integers(n, size=n)))
    found = clusterer.labels(take_rows(data, rows), k, rng)
    # Row and column 0 count the rows that are in no cluster.
    shape = labels.max() + 2, found.max() + 2
    cells = (labels[rows] + 1) * shape[1] + found + 1
    both = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
    drawn = both.sum(axis=1)
    either = np.maximum(drawn[:, None] + both.sum(axis=0) - both, 1)
    return np.where(drawn[1:], (both / either)[1:, 1:].max(axis=1, initial=0), np.nan)

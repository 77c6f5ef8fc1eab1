"""scikit-learn estimators, for pipelines and searches. They need the ``sklearn`` extra."""

import warnings
from dataclasses import replace
from importlib.util import find_spec
from typing import Any, Self

import numpy as np

if find_spec("sklearn") is None:
    raise ModuleNotFoundError(
        "the estimators need scikit-learn: pip install scikit-learn", name="sklearn"
    )

from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    OneToOneFeatureMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, check_memory, validate_data

from ._inputs.arrays import as_floats
from ._inputs.dissimilarity import Dissimilarity
from ._inputs.options import as_count, as_number, as_weights, as_workers, look_up
from ._inputs.partitions import as_centers, as_rows
from ._inputs.seeds import as_generator
from .analysis.clustering import Classifier, Method, centroids
from .distance import cdist
from .methods.agglomerative import agglomerate
from .methods.partitioning.k_means import METHODS, kmeans
from .methods.partitioning.nearest import nearest_labels, sum_of_squares
from .prepare.standardization import standardize
from .stopping.choice import choose_k

__all__ = ["AgglomerativeClustering", "AutoCluster", "KMeans", "Standardizer"]

_FLOATS = [np.float64, np.float32]
_ALGORITHMS = {name: name for name in METHODS} | {"elkan": "lloyd"}  # the same partition
_METRIC_ALIASES = {"l1": "cityblock", "manhattan": "cityblock", "l2": "euclidean"}


def _generator(random_state: Any) -> np.random.Generator:
    """scikit-learn's seeds or NumPy's. None leaves the global random state alone."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31, size=4)
    return as_generator(random_state, "random_state")


def _validated(estimator: BaseEstimator, X: Any, **rules: Any) -> np.ndarray:
    """scikit-learn's checks, which alone would read masked cells and numerals as data."""
    if isinstance(X, np.ndarray) and (np.ma.isMaskedArray(X) or X.dtype.kind in "US"):
        X = as_floats(X, "X", keep_float32=True)
    return validate_data(estimator, X, **rules)


def _sample_weights(sample_weight: Any, n: int) -> np.ndarray | None:
    if sample_weight is None:
        return None
    spread = np.full(n, sample_weight) if np.isscalar(sample_weight) else sample_weight
    return as_weights(spread, n, "sample_weight")


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """`cluster_ext.kmeans`, with the parameters and attributes of scikit-learn's ``KMeans``.

    `init` and `algorithm` also take any of `kmeans`'s seeds and methods. X must be dense, and is
    never changed, whatever `copy_x` is. `n_jobs` threads never change the result; None means all.

    Examples
    --------
    >>> model = KMeans(2, init="ward").fit([[0.0], [1.0], [9.0], [10.0]])
    >>> model.labels_.tolist(), model.inertia_
    ([0, 0, 1, 1], 1.0)
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: Any = None,
        copy_x: bool = True,
        algorithm: str = "lloyd",
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        X = _validated(self, X, dtype=_FLOATS, order="C")
        k, weights = as_count(self.n_clusters, "n_clusters"), _sample_weights(sample_weight, len(X))
        if len(X) < k:
            raise ValueError(f"n_samples={len(X)} should be >= n_clusters={k}")
        n_init = None if self.n_init == "auto" else as_count(self.n_init, "n_init")
        rng, starts, order = _generator(self.random_state), [self.init], None
        if callable(self.init):
            state = check_random_state(int(rng.integers(2**31)))
            starts = [self.init(X, k, random_state=state) for _ in range(n_init or 10)]
        elif isinstance(self.init, str) and self.init == "k-means++":
            # Seeds are drawn along a fixed direction, so that the order of the rows plays no part
            # and a weight acts as repeated rows do.
            order = np.einsum(
                "ij,j->i", X, np.random.default_rng(0).normal(size=X.shape[1])
            ).argsort()
            X, weights = X.take(order, axis=0), None if weights is None else weights[order]
        options: dict[str, Any] = {
            "method": look_up(_ALGORITHMS, self.algorithm, "algorithm"),
            "n_init": n_init,
            "max_iter": self.max_iter,
            "tol": self.tol,
            "workers": self.n_jobs,
        }
        runs = (kmeans(X, k, init=start, weights=weights, rng=rng, **options) for start in starts)
        best = min(runs, key=lambda run: run.sse)
        if self.verbose:
            print(best)
        if not best.converged:
            message = f"K-means did not converge in max_iter={self.max_iter} passes"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        self.labels_ = np.empty(len(X), np.int32)
        self.labels_[slice(None) if order is None else order] = best.labels
        self.cluster_centers_ = best.centers.astype(X.dtype)
        self.inertia_, self.n_iter_, self._n_features_out = best.sse, best.n_iter, k
        self._exact_centers = best.centers  # float32 centres could move a row that lies between two
        return self

    def _new_rows(self, X: Any, finite: bool) -> tuple[np.ndarray, np.ndarray]:
        """The rows, and the centres: the fitted ones, unless the user has replaced them.

        `nearest_labels` notices values that are not finite, so it needs no `finite` check.
        """
        check_is_fitted(self)
        X = _validated(self, X, dtype=_FLOATS, order="C", reset=False, ensure_all_finite=finite)
        centers, exact = np.asarray(self.cluster_centers_), self._exact_centers
        unchanged = np.array_equal(centers, exact.astype(centers.dtype))
        return X, exact if unchanged else as_centers(centers, "cluster_centers_", None, X.shape[1])

    def predict(self, X: Any) -> np.ndarray:
        """Each row's nearest centre."""
        (X, centers), workers = self._new_rows(X, finite=False), as_workers(self.n_jobs)
        return nearest_labels(as_rows(X, workers), centers, workers)

    def transform(self, X: Any) -> np.ndarray:
        """Each row's distance to each centre."""
        X, centers = self._new_rows(X, finite=True)
        return cdist(X, centers, workers=self.n_jobs).astype(X.dtype, copy=False)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the sum of squared distances to the nearest centres."""
        (X, centers), workers = self._new_rows(X, finite=False), as_workers(self.n_jobs)
        sample = as_rows(X, workers, _sample_weights(sample_weight, len(X)))
        labels = nearest_labels(sample, centers, workers)
        return -sum_of_squares(sample.data, centers, labels, workers)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class AgglomerativeClustering(ClusterMixin, BaseEstimator):
    """`cluster_ext.agglomerate`, with the parameters and attributes of scikit-learn's class.

    `linkage` takes any of `agglomerate`'s methods, and Ward's takes ``metric="precomputed"``
    Euclidean distances. The whole tree is always built, and kept as `tree_`. `connectivity` must
    be None. Labels are numbered by first appearance.

    Examples
    --------
    >>> AgglomerativeClustering(2).fit_predict([[0.0], [9.0], [1.0], [10.0]]).tolist()
    [0, 1, 0, 1]
    """

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        metric: Any = "euclidean",
        memory: Any = None,
        connectivity: None = None,
        compute_full_tree: bool | str = "auto",
        linkage: str = "ward",
        distance_threshold: float | None = None,
        compute_distances: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.memory = memory
        self.connectivity = connectivity
        self.compute_full_tree = compute_full_tree
        self.linkage = linkage
        self.distance_threshold = distance_threshold
        self.compute_distances = compute_distances
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        X = _validated(self, X, dtype=_FLOATS, ensure_min_samples=2)
        if self.connectivity is not None:
            raise ValueError("connectivity must be None: for constraints, use scikit-learn's class")
        if (self.n_clusters is None) == (self.distance_threshold is None):
            raise ValueError("exactly one of n_clusters and distance_threshold must be None")
        if self.n_clusters is not None:
            k = as_count(self.n_clusters, "n_clusters", 1, len(X))
        else:
            threshold = as_number(self.distance_threshold, "distance_threshold", 0)
        metric = _METRIC_ALIASES.get(str(self.metric), self.metric)
        if callable(metric):  # scikit-learn's convention: it makes the whole matrix
            X, metric = metric(X), "precomputed"
        if metric == "precomputed":
            X, metric = Dissimilarity(X), "euclidean"
        elif self.linkage == "ward" and metric != "euclidean":
            raise ValueError(f"linkage='ward' needs Euclidean distances, got metric={metric!r}")
        build = check_memory(self.memory).cache(agglomerate)
        self.tree_ = build(X, self.linkage, metric=metric, workers=self.n_jobs)
        self.children_ = self.tree_.linkage[:, :2].astype(np.intp)
        self.distances_ = self.tree_.linkage[:, 2].copy()
        if self.n_clusters is None:
            k = 1 + int((self.distances_ >= threshold).sum())
        self.labels_ = self.tree_.cut(k)
        self.n_clusters_, self.n_leaves_, self.n_connected_components_ = k, len(X), 1
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.metric == "precomputed"
        return tags


class AutoCluster(ClusterMixin, BaseEstimator):
    """Clusters, with their number chosen by `cluster_ext.choose_k`. That number may be 1.

    `refine` and `predict` are as in `cluster_ext.analyze`, and the other parameters as in
    `choose_k`. Fitting sets `n_clusters_`, `labels_`, `cluster_centers_` and `choice_`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(90, 4)) + 9 * np.eye(4)[np.arange(90) % 3]
    >>> AutoCluster(random_state=0).fit(X).n_clusters_
    3
    """

    def __init__(
        self,
        method: Any = "ward",
        *,
        metric: Any = "euclidean",
        refine: bool | None = None,
        ks: Any = None,
        rules: Any = None,
        alpha: float = 0.05,
        n_resamples: int = 199,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.metric = metric
        self.refine = refine
        self.ks = ks
        self.rules = rules
        self.alpha = alpha
        self.n_resamples = n_resamples
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        X = _validated(self, X, dtype=np.float64, order="C", copy=True, ensure_min_samples=2)
        how, workers = Method.of(self.method, self.metric, self.refine, {}), as_workers(self.n_jobs)
        self.choice_ = choose_k(
            X,
            self.method,
            ks=self.ks,
            rules=self.rules,
            alpha=self.alpha,
            n_resamples=self.n_resamples,
            metric=self.metric,
            rng=_generator(self.random_state),
            workers=workers,
        )
        if self.choice_.labels is None:
            raise ValueError(f"no stopping rule could choose among ks. {self.choice_}")
        self.labels_ = how.finish(X, self.choice_.labels, workers)[0]
        self.cluster_centers_ = centroids(X, self.labels_)
        self.n_clusters_ = len(self.cluster_centers_)
        self._classifier = Classifier.of(X, self.labels_, how.measure, workers)
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = _validated(self, X, dtype=np.float64, order="C", reset=False)
        return self._classifier(X, as_workers(self.n_jobs))


class Standardizer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """`cluster_ext.standardize` as a transformer. Missing values pass through.

    After fitting, `center_` and `scale_` hold what is subtracted and divided by; None for ranks.

    Examples
    --------
    >>> Standardizer().fit([[0.0], [4.0]]).transform([[1.0]])
    array([[0.25]])
    """

    def __init__(self, method: str = "range") -> None:
        self.method = method

    def fit(self, X: Any, y: Any = None) -> Self:
        X = _validated(self, X, dtype=np.float64, ensure_all_finite=False)
        fitted = standardize(X, self.method, missing="keep")
        self._rule = replace(fitted, values=np.empty((0, X.shape[1])))
        self.center_, self.scale_ = fitted.center, fitted.scale
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = _validated(self, X, dtype=np.float64, ensure_all_finite=False, reset=False)
        return self._rule.transform(X).values

    def inverse_transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self._rule.inverse_transform(check_array(X, ensure_all_finite=False))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn import cluster, preprocessing
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from cluster_ext.estimators import AgglomerativeClustering, AutoCluster, KMeans, Standardizer
from tests.samples import B_LABELS, B, R, same_partition

X = R(0).random((200, 3))


@pytest.mark.filterwarnings("ignore:X has only", "ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        KMeans(),
        AgglomerativeClustering(),
        Standardizer(),
        Standardizer("rank"),
        AutoCluster(n_resamples=39),
    ],
    ids=repr,
)
def test_scikit_learns_checks(estimator):
    statuses = [result["status"] for result in check_estimator(estimator)]
    assert statuses.count("passed") > 30


@pytest.mark.parametrize("ours", [KMeans, AgglomerativeClustering])
def test_parameters_and_defaults_are_scikit_learns(ours):
    assert ours().get_params() == getattr(cluster, ours.__name__)().get_params() | {"n_jobs": None}


@pytest.mark.parametrize("weights", [None, R(1).random(200)])
def test_kmeans_equals_scikit_learns_from_the_same_centres(weights):
    ours, theirs = (
        kind(5, init=X[:5], tol=0).fit(X, sample_weight=weights)
        for kind in (KMeans, cluster.KMeans)
    )
    np.testing.assert_array_equal(ours.labels_, theirs.labels_)
    np.testing.assert_allclose(ours.transform(X), theirs.transform(X))
    assert ours.inertia_ == pytest.approx(theirs.inertia_)
    assert ours.score(X, sample_weight=weights) == pytest.approx(-theirs.inertia_)


def test_kmeans_ignores_the_order_of_rows():
    order = R(2).permutation(200)
    first, second = (KMeans(random_state=0).fit(rows) for rows in (X, X[order]))
    np.testing.assert_array_equal(first.labels_[order], second.labels_)
    np.testing.assert_array_equal(first.predict(X), first.labels_)


def test_kmeans_far_from_the_origin_and_with_replaced_centres():
    model = KMeans(2, random_state=0).fit(B + 1e9)
    assert same_partition(model.predict(B + 1e9), B_LABELS)
    model.cluster_centers_ = model.cluster_centers_[::-1]
    np.testing.assert_array_equal(model.predict(B + 1e9), 1 - model.labels_)


def test_kmeans_takes_a_callable_and_warns_when_cut_short():
    model = KMeans(5, init=lambda X, k, random_state: X[:k], n_init=1).fit(X)
    assert model.inertia_ == KMeans(5, init=X[:5]).fit(X).inertia_
    with pytest.warns(ConvergenceWarning):
        KMeans(max_iter=1, random_state=0).fit(X)


@pytest.mark.parametrize(
    "options",
    [
        {"n_clusters": 6},
        {"n_clusters": 6, "linkage": "average", "metric": "manhattan"},
        {"n_clusters": 6, "linkage": "complete", "metric": "precomputed"},
        {"n_clusters": 6, "linkage": "average", "metric": lambda X: cdist(X, X)},
        {"n_clusters": None, "linkage": "single", "distance_threshold": 0.15},
    ],
)
def test_agglomerative_equals_scikit_learns(options):
    data = cdist(X, X) if options.get("metric") == "precomputed" else X
    ours = AgglomerativeClustering(**options).fit(data)
    if callable(options.get("metric")):
        options = options | {"metric": "euclidean"}
    theirs = cluster.AgglomerativeClustering(compute_distances=True, **options).fit(data)
    assert same_partition(ours.labels_, theirs.labels_) and ours.n_clusters_ == theirs.n_clusters_
    np.testing.assert_allclose(ours.distances_, theirs.distances_)
    np.testing.assert_array_equal(ours.children_, np.sort(theirs.children_))


def test_ward_takes_precomputed_distances():
    labels = AgglomerativeClustering(4, metric="precomputed").fit_predict(cdist(X, X))
    np.testing.assert_array_equal(labels, AgglomerativeClustering(4).fit_predict(X))


@pytest.mark.parametrize(
    "options", [{"connectivity": np.eye(200)}, {"distance_threshold": 1}, {"metric": "l1"}]
)
def test_agglomerative_refuses(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        AgglomerativeClustering(**options).fit(X)


def test_standardizer():
    frame = pd.DataFrame(X, columns=["a", "b", "c"]).mask(X < 0.02)
    model = Standardizer("minmax").set_output(transform="pandas").fit(frame[:100])
    expected = preprocessing.MinMaxScaler().set_output(transform="pandas").fit(frame[:100])
    pd.testing.assert_frame_equal(model.transform(frame), expected.transform(frame))
    np.testing.assert_allclose(model.inverse_transform(model.transform(frame)), frame)


def test_auto_cluster():
    model = make_pipeline(Standardizer(), AutoCluster(n_resamples=39, random_state=0))
    assert same_partition(model.fit(B).predict(B), B_LABELS)
    assert model.fit(X)[-1].n_clusters_ == 1


@pytest.mark.parametrize(
    ("kind", "method"),
    [(KMeans, method) for method in ("fit", "predict", "transform", "score")]
    + [(Standardizer, method) for method in ("fit", "transform", "inverse_transform")],
)
def test_infinity_is_refused(kind, method):
    X = np.random.default_rng(0).normal(size=(30, 2))
    model = kind().fit(X)
    X[7, 1] = np.inf
    with pytest.raises(ValueError, match="infinit"):
        getattr(model, method)(X)

"""The partitioning methods through every door, beside scikit-learn and SciPy."""

from functools import partial

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_array_less
from scipy.cluster import vq as scipy_vq
from scipy.spatial.distance import cdist, pdist
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import MinMaxScaler

import cluster_ext as ce
from bench.shapes import table

USUAL = [(500_000, 2, 50), (200_000, 16, 50), (50_000, 128, 256)]
OTHERS = [(150, 4, 3), (2000, 8, 8), (200_000, 16, 2), (100_000, 8, 1000)]
CASES = pytest.mark.parametrize(
    ("shape", "n", "d", "k", "dtype"),
    [(s, *size, t) for s in ("groups", "uniform") for size in USUAL for t in ("float64", "float32")]
    + [("groups", *size, "float64") for size in OTHERS],
)


@CASES
def test_lloyd(race, shape, n, d, k, dtype):
    X = table(shape, n, d).astype(dtype)
    options = {"init": X[:k], "max_iter": 50, "tol": 0}

    def check(ours, theirs):
        # In float32, scikit-learn's rounding takes it off Lloyd's path.
        assert ours.sse == pytest.approx(theirs.inertia_, rel=1e-3)
        if dtype == "float64":
            assert_array_equal(ours.labels, theirs.labels_)

    peers = {"scikit-learn": lambda: KMeans(k, **options).fit(X)}
    race(lambda: ce.kmeans(X, k, **options), peers, check, 2)


@CASES
def test_default_kmeans(race, shape, n, d, k, dtype):
    X = table(shape, n, d).astype(dtype)

    def check(ours, theirs):
        # The seeds differ, so this is only a sanity check: bench.kmeans_quality compares means.
        assert ours.converged and ours.sse < 1.25 * theirs.inertia_

    peers = {"scikit-learn": lambda: KMeans(k, random_state=0).fit(X)}
    race(lambda: ce.kmeans(X, k, rng=0), peers, check, 2)


@CASES
def test_predict(race, shape, n, d, k, dtype):
    X = table(shape, n, d).astype(dtype)
    fit = ce.kmeans(X, k, init="first", max_iter=5)
    theirs = KMeans(k, init=fit.centers, max_iter=1).fit(X)
    theirs.cluster_centers_ = fit.centers.astype(dtype)

    def check(ours, theirs):
        assert (ours != theirs).mean() <= (1e-3 if dtype == "float32" else 0)

    race(lambda: fit.predict(X), {"scikit-learn": lambda: theirs.predict(X)}, check)


@pytest.mark.parametrize(("n", "d", "k"), [(150, 4, 3), (20_000, 3, 16), (20_000, 32, 128)])
@pytest.mark.parametrize("function", ["vq", "kmeans", "kmeans2", "whiten"])
def test_vq(race, function, n, d, k):
    X = table("groups", n, d)
    call = {
        "vq": lambda module: module.vq(X, X[:k] + 0.1),
        "kmeans": lambda module: module.kmeans(X, k, iter=5, rng=0),
        "kmeans2": lambda module: module.kmeans2(X, k, minit="++", rng=0),
        "whiten": lambda module: [module.whiten(X)],
    }[function]

    def check(ours, theirs):
        for mine, other in zip(ours, theirs, strict=True):
            assert_allclose(mine, other, atol=1e-8)

    race(lambda: call(ce.vq), {"SciPy": lambda: call(scipy_vq)}, check)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("n", "d", "k"), [(150, 4, 3), (50_000, 2, 5), (20_000, 10, 10), (10_000, 50, 8)]
)
@pytest.mark.parametrize(("covariance", "kind"), [("separate", "full"), ("common", "tied")])
def test_normix(race, covariance, kind, n, d, k):
    """Twenty EM passes from one partition. Only our side also has to work out its moments."""
    X = table("groups", n, d) / 5 + np.random.default_rng(1).normal(size=(n, d))
    start = ce.kmeans(X, k, tol=0, rng=0)
    shares = start.sizes / n
    spreads = np.array([np.cov(X[start.labels == j].T, ddof=0) for j in range(k)])
    model = GaussianMixture(
        k,
        covariance_type=kind,
        init_params="random_from_data",
        weights_init=shares,
        means_init=start.centers,
        precisions_init=np.linalg.inv(
            spreads if kind == "full" else np.tensordot(shares, spreads, 1)
        ),
        reg_covar=0,
        tol=0,
        max_iter=20,
    )
    options = {"covariance": covariance, "init": start.centers, "ridge": 0, "tol": 0}
    race(
        lambda: ce.normix(X, k, max_iter=20, **options),
        {"scikit-learn": lambda: model.fit(X)},
        lambda ours, theirs: assert_allclose(ours.centers, theirs.means_, atol=1e-8),
        2,
    )


SIZES = pytest.mark.parametrize("n", [150, 10_000, 100_000])


def skewed(n, d=8):
    """Overlapping, correlated groups of unlike spread, to which no kernel was tuned."""
    return ce.simulate.gamma_mixture(6, d, n=n, spread=2, correlation=0.3, rng=0).X


def check_sse(X, fit):
    assert fit.sse == pytest.approx(((X - fit.centers[fit.labels]) ** 2).sum())


def check_nearest(X, fit, metric="sqeuclidean"):
    check_sse(X, fit)
    assert_array_equal(fit.labels, cdist(X, fit.centers, metric).argmin(axis=1))


def check_means(X, fit):
    check_sse(X, fit)
    assert_allclose(fit.centers, pd.DataFrame(X).groupby(fit.labels).mean())


def check_leaders(X, fit):
    assert pdist(fit.centers).min() > fit.threshold
    assert np.linalg.norm(X - fit.centers[fit.labels], axis=1).max() <= fit.threshold


def check_mixture(X, fit):
    assert_allclose(fit.posteriors.mean(axis=0), fit.proportions, atol=1e-2)


METHODS = {
    **{
        method: (partial(ce.kmeans, k=10, method=method, rng=0), check_nearest)
        for method in ("jancey", "macqueen", "convergent", "hartigan-wong")
    },
    "fastclus": (partial(ce.kmeans, k=10, init="fastclus"), check_nearest),
    "kmedians": (partial(ce.kmedians, k=10, rng=0), partial(check_nearest, metric="cityblock")),
    "leader": (partial(ce.leader, threshold=4), check_leaders),
    "isodata": (partial(ce.isodata, k=10, rng=0), check_means),
    **{
        criterion: (
            partial(ce.friedman_rubin, k=6, criterion=criterion, n_init=1, rng=0),
            check_means,
        )
        for criterion in ("trace", "determinant", "hotelling", "largest-root")
    },
    "normix": (partial(ce.normix, k=6, init="k-means++", rng=0), check_mixture),
}


@SIZES
@pytest.mark.parametrize("method", METHODS)
def test_method(race, method, n):
    X, (call, check) = skewed(n), METHODS[method]
    race(lambda: call(X), {}, partial(check, X))


@SIZES
@pytest.mark.parametrize("method", ["kmedians", "leader", "determinant", "normix"])
def test_method_predict(race, method, n):
    X = skewed(n)
    fit = METHODS[method][0](X)
    race(
        lambda: fit.predict(X),
        {},
        lambda labels: assert_array_less(0.9, np.mean(labels == fit.labels)),
    )


@SIZES
@pytest.mark.parametrize("door", ["pandas", "polars", "dask", "mapped-int16"])
def test_lloyd_through(race, tmp_path, door, n):
    """Twenty passes. scikit-learn gets the rows whole, as an array."""
    X = (100 * skewed(n)).astype(np.int16)
    np.save(tmp_path / "rows.npy", X)
    given = {
        "pandas": pd.DataFrame(X / 1),
        "polars": pl.DataFrame(X / 1),
        "dask": da.from_array(X / 1, chunks=(50_000, -1)),
        "mapped-int16": np.load(tmp_path / "rows.npy", mmap_mode="r"),
    }[door]
    options = {"init": 100 * skewed(n)[:10], "max_iter": 20, "tol": 0}
    race(
        lambda: ce.kmeans(given, 10, **options).centers,
        {"scikit-learn": lambda: KMeans(10, **options).fit(np.asarray(given)).cluster_centers_},
        partial(assert_allclose, atol=1e-8),
    )


@SIZES
@pytest.mark.parametrize("call", ["fit", "predict", "transform", "score"])
def test_kmeans_estimator_call(race, call, n):
    X = pd.DataFrame(skewed(n)).add_prefix("x")
    options = {"n_clusters": 10, "init": X[:10].to_numpy(), "tol": 0}
    ours, theirs = ce.estimators.KMeans(**options).fit(X), KMeans(**options).fit(X)

    def check(*answers):
        assert_allclose(*(a.inertia_ if call == "fit" else a for a in answers), atol=1e-6)

    race(lambda: getattr(ours, call)(X), {"scikit-learn": lambda: getattr(theirs, call)(X)}, check)


@SIZES
@pytest.mark.parametrize("call", ["fit_transform", "transform", "inverse_transform"])
def test_standardizer_call(race, call, n):
    X = skewed(n)
    ours, theirs = ce.estimators.Standardizer("minmax").fit(X), MinMaxScaler().fit(X)
    peers = {"scikit-learn": lambda: getattr(theirs, call)(X)}
    race(lambda: getattr(ours, call)(X), peers, partial(assert_allclose, atol=1e-12))


@SIZES
def test_auto_cluster(race, n):
    X, truth = ce.simulate.normal_mixture(4, 3, n=n, separation=12, rng=0)
    race(
        lambda: ce.estimators.AutoCluster(random_state=0).fit(X).predict(X),
        {},
        lambda labels: assert_array_less(0.99, ce.agreement.adjusted_rand(labels, truth)),
    )


def test_lloyd_on_500000_wide_uniform_rows(race):
    """The bounds of pairs at ten times the usual size, where they reach their cap."""
    test_lloyd(race, "uniform", 500_000, 128, 256, "float32")

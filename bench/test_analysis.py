"""The whole analysis at 100,000 × 8, to take under a minute and 2 GB; and the estimators."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import cluster

import cluster_ext as ce
from bench.samples import clustered, separated
from bench.shapes import table


@pytest.mark.parametrize("shape", ["groups", "cloud"])
def test_analyze_100000_by_8(race, shape):
    X = table(shape, 100_000, 8)

    def check(result):
        assert (result.k == 1) == (shape == "cloud")

    race(lambda: ce.analyze(X, progress=False), {}, check)


@pytest.mark.parametrize(("door", "n"), [("pandas", 150), ("polars", 10_000)])
def test_analyze_frame(race, door, n):
    X, groups = separated(n)
    columns = dict(zip("abcd", X.T, strict=True), kind=np.array(["x", "y", "z"])[groups])
    frame = pytest.importorskip(door).DataFrame(columns)

    def check(result):
        assert ce.agreement.rand(result.labels, groups) == 1

    race(lambda: ce.analyze(frame, progress=False), {}, check)


@pytest.mark.parametrize("n", [150, 100_000])
def test_report_summary_and_predict(race, n):
    X, _ = separated(n)
    result = ce.analyze(X, n_resamples=19, n_splits=2, progress=False)

    def check(found):
        page, summary, labels = found
        assert page.count("data:image/svg") == 7 and summary.startswith("3 clusters")
        np.testing.assert_array_equal(labels, result.labels)

    race(lambda: (result.to_html(), result.summary(), result.predict(X)), {}, check)


@pytest.mark.parametrize("n", [150, 50_000, 500_000])
def test_describe(race, n):
    X, labels = clustered(n)
    medians = [np.median(X[labels == g], axis=0) for g in range(8)]
    race(lambda: ce.describe(X, labels).medians, {}, partial(assert_allclose, desired=medians))


def test_kmeans_estimator(race):
    X, options = table("groups", 200_000, 16), {"n_clusters": 50, "random_state": 0}
    race(
        lambda: ce.estimators.KMeans(**options).fit(X).inertia_,
        {"scikit-learn": lambda: cluster.KMeans(**options).fit(X).inertia_},
        lambda ours, theirs: np.testing.assert_array_less(ours, 1.02 * theirs),
    )


def test_agglomerative_estimator(race):
    X = table("groups", 10_000, 10)
    race(
        lambda: ce.estimators.AgglomerativeClustering(10).fit_predict(X),
        {"scikit-learn": lambda: cluster.AgglomerativeClustering(10).fit_predict(X)},
        lambda ours, theirs: np.testing.assert_equal(ce.agreement.rand(ours, theirs), 1),
    )

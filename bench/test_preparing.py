"""Standardisation, components, outliers, variable weights and agreement, beside their peers."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.spatial import KDTree
from scipy.stats import rankdata
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import cluster_ext as ce
from bench.shapes import table


def same_values(ours, theirs):
    assert_allclose(ours, theirs, atol=1e-9)


@pytest.mark.parametrize("n", [100, 100_000, 1_000_000])
@pytest.mark.parametrize(("method", "peer"), [("minmax", MinMaxScaler), ("zscore", StandardScaler)])
def test_standardize(race, n, method, peer):
    X = table("groups", n, 8)
    divisors = np.sqrt(n / (n - 1)) if method == "zscore" else 1
    race(
        lambda: ce.standardize(X, method),
        {"scikit-learn": lambda: peer().fit_transform(X)},
        lambda ours, theirs: assert_allclose(ours * divisors, theirs, atol=1e-9),
    )


DOORS = {
    "pandas": (pd.DataFrame, lambda X: ce.standardize(X, "minmax")),
    "polars": (pl.DataFrame, lambda X: ce.standardize(X, "minmax")),
    "estimator": (np.asarray, lambda X: ce.estimators.Standardizer("minmax").fit_transform(X)),
}


@pytest.mark.parametrize("n", [100, 100_000])
@pytest.mark.parametrize("door", DOORS)
def test_minmax_through(race, door, n):
    wrap, ours = DOORS[door]
    X = wrap(table("cloud", n, 8))
    race(lambda: ours(X), {"scikit-learn": lambda: MinMaxScaler().fit_transform(X)}, same_values)


@pytest.mark.parametrize("n", [100, 100_000])
@pytest.mark.parametrize("step", ["transform", "inverse_transform"])
def test_fitted_minmax(race, step, n):
    X = table("cloud", n, 8)
    ours, peer = (
        getattr(fit, step) for fit in (ce.standardize(X, "minmax"), MinMaxScaler().fit(X))
    )
    race(lambda: ours(X), {"scikit-learn": lambda: peer(X)}, same_values)


@pytest.mark.parametrize("n", [100, 10_000, 100_000])
def test_ranks(race, n):
    X = table("cloud", n, 8).round(3)
    race(lambda: ce.standardize(X, "rank"), {"SciPy": lambda: rankdata(X, axis=0)}, same_values)


@pytest.mark.parametrize(
    ("n", "d", "keep"), [(100, 30, 30), (10_000, 30, 30), (100_000, 30, 30), (1000, 2000, 2)]
)
def test_principal_components(race, n, d, keep):
    """On the wide table, scikit-learn's answer is a randomised approximation."""
    X, peer = table("groups", n, d), PCA(keep, random_state=0)
    race(
        lambda: ce.principal_components(X, keep),
        {"scikit-learn": lambda: peer.fit_transform(StandardScaler().fit_transform(X))},
        lambda ours, theirs: assert_allclose(ours * np.sqrt(n / (n - 1)), theirs, atol=1e-6),
    )


@pytest.mark.parametrize(
    ("shape", "n"), [("cloud", 100), ("cloud", 10_000), ("cloud", 100_000), ("groups", 100_000)]
)
def test_find_outliers(race, shape, n):
    X = table(shape, n, 8)
    race(
        lambda: ce.find_outliers(X, scale=False),
        {"SciPy's KDTree": lambda: KDTree(X).query(X, 5, workers=-1)[0][:, -1]},
        lambda ours, theirs: assert_allclose(ours.distances, theirs),
    )


@pytest.mark.parametrize("n", [50, 200, 100_000])
def test_variable_weights(race, n):
    def check(result):
        assert result.weights[6:].max() < 0.02

    X, _ = ce.simulate.milligan(4, 6, n=n, noise_variables=2, rng=0)
    race(lambda: ce.variable_weights(X, rng=0), {}, check)


@pytest.mark.parametrize("n", [100, 1_000_000])
def test_adjusted_rand(race, n):
    a, b = np.random.default_rng(0).integers(0, 10, (2, n))
    race(
        lambda: ce.agreement.adjusted_rand(a, b),
        {"scikit-learn": lambda: adjusted_rand_score(a, b)},
        assert_allclose,
    )

"""Multidimensional scaling and factor analysis, beside scikit-learn."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.stats import zscore
from sklearn.decomposition import PCA
from sklearn.decomposition._factor_analysis import _ortho_rotation
from sklearn.isotonic import isotonic_regression
from sklearn.manifold import ClassicalMDS, smacof

import cluster_ext as ce
from bench.shapes import table


def same_axes(ours, theirs):
    np.testing.assert_allclose(abs(ours.coordinates), abs(theirs), atol=1e-6)


@pytest.mark.parametrize("method", ["metric", "nonmetric"])
@pytest.mark.parametrize(
    ("shape", "n"), [("groups", 100), ("groups", 1000), ("cloud", 500), ("binary", 500)]
)
def test_smacof(race, method, shape, n):
    """From the same start, we take the fewest steps that reach scikit-learn's final stress."""
    data = ce.Dissimilarity(pdist(table(shape, n, 10)))
    square, start = squareform(data.values), ce.ordination.mds(data).coordinates

    def peer():
        return smacof(square, metric=method == "metric", init=start, n_init=1)[0]

    def ours(steps):
        return ce.ordination.mds(data, 2, method, init=start, max_iter=steps)

    def stress(coordinates):
        return ce.ordination.stress(data, coordinates, nonmetric=method == "nonmetric")

    def check(result, theirs):
        assert stress(result.coordinates) <= stress(theirs)

    goal = stress(peer())
    steps = next(steps for steps in range(5, 300, 5) if ours(steps).stress <= goal)
    race(lambda: ours(steps), {"scikit-learn": peer}, check, target=3)


@pytest.mark.parametrize("n", [20, 200, 2000])
def test_classical_mds_of_dissimilarities(race, n):
    data = ce.Dissimilarity(pdist(table("groups", n, 10), "cityblock"))
    square, peer = squareform(data.values), ClassicalMDS(2, metric="precomputed")
    peers = {"scikit-learn": lambda: peer.fit_transform(square)}
    race(lambda: ce.ordination.mds(data), peers, same_axes)


@pytest.mark.parametrize(
    ("shape", "n", "d"),
    [
        ("uniform", 100, 10),
        ("uniform", 10_000, 10),
        ("uniform", 100_000, 10),
        ("groups", 100_000, 10),
        ("groups", 20_000, 100),
    ],
)
def test_classical_mds_of_observations(race, shape, n, d):
    X = table(shape, n, d)
    peers = {"scikit-learn's PCA": lambda: PCA(2).fit_transform(X)}
    race(lambda: ce.ordination.mds(X), peers, same_axes)


@pytest.mark.parametrize("n", [200, 2000])
@pytest.mark.parametrize("kind", ["metric", "nonmetric"])
def test_stress(race, kind, n):
    X = table("cloud", n, 10)

    def peer():
        given, fitted = pdist(X), pdist(X[:, :2])
        if kind == "nonmetric":
            fitted = fitted[given.argsort()]
            given = isotonic_regression(fitted)
        return np.linalg.norm(fitted - given) / np.linalg.norm(fitted)

    race(
        lambda: ce.ordination.stress(X, X[:, :2], nonmetric=kind == "nonmetric"),
        {"SciPy and NumPy": peer},
        np.testing.assert_allclose,
    )


@pytest.mark.parametrize("n", [100, 10_000, 100_000])
def test_q_factor(race, n):
    X = table("groups", n, 20)

    def check(found):
        profiles = zscore(zscore(X), axis=1) / np.sqrt(20)
        left, singular, _ = np.linalg.svd(profiles, full_matrices=False)
        communalities = np.square(left * singular)[:, :5].sum(axis=1)
        np.testing.assert_allclose(np.square(found.loadings).sum(axis=1), communalities)

    race(lambda: ce.ordination.q_factor(X, 5), {}, check)


@pytest.mark.parametrize("n", [100, 1000, 10_000])
def test_varimax(race, n):
    loadings = ce.ordination.q_factor(table("groups", n, 20), 5, rotation="none").loadings

    def check(ours, theirs):
        np.testing.assert_allclose(ours[:50] @ ours.T, loadings[:50] @ loadings.T, atol=1e-12)
        assert np.square(ours).var(axis=0).sum() >= np.square(theirs).var(axis=0).sum() - 1e-9

    peers = {"scikit-learn": lambda: _ortho_rotation(loadings).T}
    race(lambda: ce.ordination.varimax(loadings, normalize=False), peers, check)

"""Validation, replication and agreement, beside SciPy and scikit-learn."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist, pdist
from sklearn import metrics

import cluster_ext as ce
from bench.samples import clustered, separated
from bench.shapes import table

V = ce.validation


def plain_anova(labels, Y):
    return stats.f_oneway(*(Y[labels == g] for g in np.unique(labels))).statistic


def plain_chi_square(labels, Y):
    tables = (stats.contingency.crosstab(labels, column).count for column in Y.T)
    return [stats.chi2_contingency(counts).statistic for counts in tables]


@pytest.mark.parametrize("n", [150, 20_000, 200_000])
@pytest.mark.parametrize("name", ["anova", "chi_square"])
def test_outside_variables(race, name, n):
    """The peer does not check that the variables were left out of the clustering."""
    (X, labels), Y = clustered(n), table("uniform", n, 10, seed=1)
    Y, plain = (Y, plain_anova) if name == "anova" else ((5 * Y).astype(int), plain_chi_square)
    race(
        lambda: getattr(V, name)(labels, Y, clustered=X),
        {"SciPy": lambda: plain(labels, Y)},
        lambda ours, theirs: assert_allclose(ours["statistic"], theirs),
    )


@pytest.mark.parametrize("n", [150, 200_000])
def test_manova_and_sneath(race, n):
    (X, groups), Y = separated(n), table("cloud", n, 5, seed=1)
    W = sum(np.cov(Y[groups == g].T, bias=True) * (groups == g).sum() for g in range(3))

    def check(found):
        assert_allclose(
            found[0].wilks_lambda, np.linalg.det(W / n) / np.linalg.det(np.cov(Y.T, bias=True))
        )
        assert_allclose(found[1].statistic, 6 * np.sqrt(2), rtol=0.15)  # half of the gap, in SDs

    race(lambda: (V.manova(groups, Y, clustered=X), V.sneath(X, groups, [0, 1])), {}, check)


@pytest.mark.parametrize(
    ("kind", "n"), [("labels", 150), ("labels", 1_000_000), ("rows", 200), ("rows", 2000)]
)
def test_hubert_baker(race, kind, n):
    data, classes = np.random.default_rng(1).integers(8, size=(2, n))
    if kind == "labels":
        expected = metrics.pair_confusion_matrix(data, classes)[1, 1]
    else:
        data = clustered(n)[0]
        expected = 2 * sum(pdist(data[classes == g]).sum() for g in range(8))

    def check(test):
        assert_allclose(test.statistic, expected)
        assert_allclose(test.null_distribution.mean(), test.expected, atol=test.sd / 8)

    race(lambda: V.hubert_baker(data, classes, rng=0), {}, check)


@pytest.mark.parametrize("n", [150, 1000, 10_000])
def test_validity_profiles(race, n):
    X, labels = clustered(n)

    def check(found):  # at a low threshold, where the tail is short
        size, level = int(found.sizes[0]), 30
        inner = (ce.distance.pdist(X[labels == 0]) <= found.thresholds[level]).sum()
        law = stats.hypergeom(n * (n - 1) // 2, size * (size - 1) // 2, found.ranks[level])
        assert_allclose(found.compactness[0, level], law.logsf(inner - 1) / np.log(10), atol=1e-5)

    race(lambda: V.validity_profiles(X, labels, found_in_data=False), {}, check)


def ward(X):
    return fcluster(linkage(X, "ward"), 3, "maxclust")


def plain_replicate(X):
    rng, scores = np.random.default_rng(0), []
    for _ in range(50):
        first, second = np.array_split(rng.permutation(X), 2)
        taught = ward(first)
        centers = [first[taught == g].mean(axis=0) for g in (1, 2, 3)]
        scores.append(metrics.adjusted_rand_score(cdist(second, centers).argmin(1), ward(second)))
    return np.mean(scores)


def plain_stability(X):
    rng, labels, best = np.random.default_rng(0), ward(X), []
    for _ in range(100):
        rows = np.unique(rng.integers(len(X), size=len(X)))
        both = stats.contingency.crosstab(labels[rows], ward(X[rows])).count
        best.append((both / (both.sum(1)[:, None] + both.sum(0) - both)).max(axis=1))
    return np.mean(best)


REPLICATION = {
    "replicate": (lambda data: ce.replicate(data, 3, rng=0).adjusted_rand, plain_replicate),
    "stability": (lambda data: ce.stability(data, 3, rng=0).jaccard.mean(), plain_stability),
}


@pytest.mark.parametrize(
    ("door", "n"), [("rows", 100), ("rows", 1000), ("rows", 10_000), ("dissimilarity", 1000)]
)
@pytest.mark.parametrize("name", REPLICATION)
def test_replication(race, name, door, n):
    (X, _), (ours, plain) = separated(n), REPLICATION[name]
    data = X if door == "rows" else ce.Dissimilarity(pdist(X))
    peers = {"SciPy and NumPy": partial(plain, X)} if door == "rows" and n <= 1000 else {}
    race(partial(ours, data), peers, lambda *scores: assert_allclose(scores, 1))


@pytest.mark.parametrize("n", [100, 10_000])
def test_compare_methods(race, n):
    X, _ = separated(n)
    race(lambda: ce.compare_methods(X, 3, rng=0), {}, partial(assert_allclose, desired=1))


@pytest.mark.parametrize(("n", "k"), [(100, 5), (100_000, 10), (1_000_000, 1000)])
def test_8_agreement_indices(race, n, k):
    a, b = np.random.default_rng(0).integers(k, size=(2, n))
    race(
        lambda: ce.agreement.indices(a, b),
        {"scikit-learn (one index)": lambda: metrics.fowlkes_mallows_score(a, b)},
        lambda ours, theirs: assert_allclose(ours["fowlkes_mallows"], theirs),
    )


@pytest.mark.parametrize(("kind", "n"), [("numbers", 1_000_000), ("text", 100_000)])
def test_cross_table(race, kind, n):
    a, b = np.random.default_rng(0).integers(10, size=(2, n))
    a = pd.Series(a, dtype=str if kind == "text" else int)
    race(
        lambda: ce.agreement.cross_table(a, b),
        {"pandas": lambda: pd.crosstab(a, b)},
        assert_allclose,
    )

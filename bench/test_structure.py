"""The structure test, beside the same test written plainly with SciPy and NumPy."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist
from scipy.stats import zscore

import cluster_ext as ce
from bench.samples import separated
from bench.shapes import table
from cluster_ext.stopping.nulls import NULLS

KS = range(2, 11)


def r_squared(X, distances, labels):
    within = sum(
        ((X[labels == g] - X[labels == g].mean(axis=0)) ** 2).sum() for g in np.unique(labels)
    )
    return 1 - within / ((X - X.mean(axis=0)) ** 2).sum()


def point_biserial(X, distances, labels):
    return np.corrcoef(distances, pdist(labels[:, None]) > 0)[0, 1]


def plain_test(X, method, statistic, samplers):
    """The p-value, and the observed statistic at each k."""
    rng = np.random.default_rng(0)

    def scores(data):
        distances = pdist(data)
        Z = linkage(distances, method)
        return [statistic(data, distances, fcluster(Z, k, "maxclust")) for k in KS]

    observed, pvalues = scores(X), []
    for sampler in samplers:
        best = zscore([observed] + [scores(sampler(rng)) for _ in range(999)]).max(axis=1)
        pvalues.append(np.mean(best >= best[0]))
    return max(pvalues), observed


def same_test(ours, theirs):
    assert ours.pvalue == pytest.approx(theirs[0], abs=0.07)  # three standard errors
    np.testing.assert_allclose(list(ours.values.values()), theirs[1])


@pytest.mark.parametrize("shape", ["groups", "cloud"])
def test_structure_test_default(race, shape):
    X = table(shape, 500, 8)
    samplers = [NULLS[name](X) for name in ("box", "copula", "elliptical")]  # NumPy already
    peers = {"SciPy and NumPy": lambda: plain_test(X, "ward", r_squared, samplers)}
    race(lambda: ce.structure_test(X, rng=0), peers, same_test, 20)


@pytest.mark.parametrize(
    ("method", "statistic"), [("ward", r_squared), ("average", point_biserial)]
)
def test_structure_test_permutation(race, method, statistic):
    X = table("groups", 500, 8)
    samplers = [lambda rng: rng.permuted(X, axis=0)]
    peers = {"SciPy and NumPy": lambda: plain_test(X, method, statistic, samplers)}
    options = {"statistic": statistic.__name__, "null": "permutation", "rng": 0}
    race(lambda: ce.structure_test(X, method, **options), peers, same_test, 20)


@pytest.mark.parametrize(
    ("statistic", "n"),
    [("r_squared", 100), ("r_squared", 100_000), ("gamma", 300), ("arnold", 300)],
)
def test_structure_test_99_resamples(race, statistic, n):
    X, _ = separated(n)
    race(
        lambda: ce.structure_test(X, statistic=statistic, n_resamples=99, rng=0).pvalue,
        {},
        lambda pvalue: np.testing.assert_array_less(pvalue, 0.05),
    )

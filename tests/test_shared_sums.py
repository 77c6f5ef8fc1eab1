"""The sums that all criteria share, against direct computation."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import pdist, squareform
from scipy.stats import ttest_ind
from sklearn.metrics import silhouette_samples

from cluster_ext import Dissimilarity
from cluster_ext.measures.pairs import as_pairs
from cluster_ext.stopping import pair_ranks, pair_sums
from cluster_ext.stopping.disjunction import disjunction
from cluster_ext.stopping.pair_ranks import PairRanks
from cluster_ext.stopping.pair_sums import PairSums
from cluster_ext.stopping.partitions import Partitions
from cluster_ext.stopping.scatter import Scatter
from tests.samples import R


def sample(n, nested, ties=False):
    X = R(n).integers(0, 5, (n, 3)) * 1.0 if ties else R(n).normal(size=(n, 3))
    if nested:
        return X, cut_tree(linkage(X, "average"), range(2, 7)).T
    return X, np.array([3 * R(k).integers(0, 2 + k % 4, n) for k in range(10)])  # with gaps


def same_cluster(labels):
    return pdist(labels[:, None]) == 0


@pytest.mark.parametrize("nested", [True, False])
def test_scatter_matches_direct_sums(nested):
    X, labels = sample(80, nested)
    scatter = Scatter(X, Partitions(labels))
    T = np.cov(X.T) * 79
    np.testing.assert_allclose(scatter.total_matrix, T)
    for p, row in enumerate(labels):
        residuals = X - np.array([X[row == label].mean(axis=0) for label in row])
        W = residuals.T @ residuals
        np.testing.assert_allclose(scatter.within_matrices[p], W)
        assert scatter.r_squared[p] == pytest.approx(1 - W.trace() / T.trace())
        assert np.exp(scatter.log_det_ratio[p]) == pytest.approx(
            np.linalg.det(T @ np.linalg.inv(W))
        )


@pytest.mark.parametrize(
    ("n", "nested", "table_bytes"),
    [
        (20, True, 2**26),
        (257, False, 2**26),
        (700, True, 2**26),
        (1000, True, 2**26),
        (1100, True, 2 * 6 * 2048),
        (600, False, 1),
    ],
)
def test_pair_sums_match_the_matrix(n, nested, table_bytes, monkeypatch):
    monkeypatch.setattr(pair_sums, "_TABLE_BYTES", table_bytes)
    X, every = sample(n, nested)
    d = pdist(X)
    for data, labels in (X, every), (Dissimilarity(d), every), (Dissimilarity(d), every[[0, 4]]):
        sums = PairSums(as_pairs(data), Partitions(labels), 2, extremes=True)
        for p in 0, -1:
            same = same_cluster(labels[p])
            assert sums.point_biserial[p] == pytest.approx(np.corrcoef(d, ~same)[0, 1])
            np.testing.assert_allclose(sums.extremes[p], [d[~same].min(), d[same].max()])
            expected = silhouette_samples(squareform(d), labels[p], metric="precomputed")
            np.testing.assert_allclose(sums.silhouettes[p], expected, atol=1e-12)


@pytest.mark.parametrize("nested", [True, False])
@pytest.mark.parametrize("kind", ["plain", "ties", "wide"])
def test_pair_ranks_match_direct_counts(nested, kind, monkeypatch):
    monkeypatch.setattr(pair_ranks, "_PIECE", 20_000)
    X, labels = sample(400, nested, ties=kind == "ties")
    d = pdist(X)
    if kind == "wide":  # leaves the keys two spare bits
        d[:4] = 1e-110, 1e110, 0.0, -0.0
    ranks = PairRanks(as_pairs(Dissimilarity(d)), Partitions(labels), 2)
    for p, row in enumerate(labels):
        same = same_cluster(row)
        between = np.sort(d[~same])
        assert ranks.discordant[p] == between.searchsorted(d[same]).sum()
        assert ranks.concordant[p] == (len(between) - between.searchsorted(d[same], "right")).sum()
        assert ranks.least[p] == pytest.approx(np.sort(d)[: same.sum()].sum())
        assert ranks.most[p] == pytest.approx(np.sort(d)[-same.sum() :].sum())


def test_threads_change_no_bit():
    X = R(0).normal(size=(2500, 8))
    pairs, partitions = as_pairs(X), Partitions(R(1).integers(0, 3, (2, 2500)))
    sums = [PairSums(pairs, partitions, workers) for workers in (1, 2, 7)]
    gammas = [PairRanks(pairs, partitions, workers).gamma for workers in (1, 2, 7)]
    for other, gamma in zip(sums[1:], gammas[1:], strict=True):
        assert np.array_equal(other.silhouettes, sums[0].silhouettes)
        assert np.array_equal(other.point_biserial, sums[0].point_biserial)
        assert np.array_equal(gamma, gammas[0])


def test_sneath_is_welchs_t_on_the_line_of_centroids():
    a, b = R(0).normal(size=(20, 3)), 2 * R(1).normal(size=(31, 3)) + 3
    line = b.mean(axis=0) - a.mean(axis=0)
    welch = ttest_ind(b @ line, a @ line, equal_var=False)
    result = disjunction(a, b)
    assert result.index == pytest.approx(welch.statistic / np.sqrt(51))
    assert result.df == pytest.approx(welch.df)
    assert result.pvalue(0) == pytest.approx(welch.pvalue / 2)


def test_sneath_of_a_halved_uniform():
    result = disjunction(*np.split(np.linspace(0, 1, 2000)[:, None], 2))
    assert (result.index, result.overlap) == pytest.approx((3**0.5, 0.0833), abs=2e-3)
    assert result.pvalue() == pytest.approx(0.5, abs=0.03)

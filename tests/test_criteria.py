"""Each criterion's value: against R, scikit-learn, SciPy and direct formulas."""

import json
import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats
from scipy.spatial.distance import mahalanobis, pdist
from sklearn import metrics
from sklearn.datasets import load_iris

import cluster_ext as ce
from cluster_ext import criteria
from cluster_ext.stopping.indices.merges import _log_beta_tail
from tests.samples import B_LABELS, B, P, R

REFERENCE = json.loads((Path(__file__).parent / "reference/criteria.json").read_text())
IRIS = load_iris().data
KS = range(2, 9)
SIMULATING = {"gap", "perturbation", "wong_schaack", "silhouette_samples"}
CRITERIA = [name for name in criteria.__all__ if name.islower() and name not in SIMULATING]
OF_TWO_CLUSTERS = {"beale", "duda_hart", "generalized_distance", "log_p", "pseudo_t2", "sneath"}


@pytest.mark.parametrize("method", ["ward", "average"])
def test_iris_matches_r(method):
    reference = REFERENCE[method]
    expected = {k: v for source in reference["values"].values() for k, v in source.items()}
    choice = ce.choose_k(IRIS, method, ks=KS, rules=expected)
    for name, values in expected.items():
        np.testing.assert_allclose(choice.values[name], np.array(values, float), 1e-8, err_msg=name)
        if name in set(CRITERIA) - OF_TWO_CLUSTERS:
            assert getattr(criteria, name)(IRIS, choice.tree.cut(3)) == pytest.approx(values[1])
    passes = np.greater_equal(expected["duda_hart"], reference["duda_critical"])
    assert choice.picks["duda_hart"] == choice.picks["pseudo_t2"] == KS[passes.argmax()]
    assert choice.picks["beale"] == KS[np.greater(reference["beale_p"], 0.005).argmax()]
    wide = ce.choose_k(IRIS, method, ks=range(1, 30), rules="mojena")
    assert wide.k == reference["mojena_k"]
    assert criteria.davies_bouldin(IRIS, choice.tree.cut(4), q=2) == pytest.approx(
        reference["davies_bouldin_q2"][2]
    )


@pytest.mark.parametrize("method", ["ward", "average"])
def test_pair_counts_match_r_under_ties(method):
    plus, minus, ties = (
        np.array(REFERENCE[method][k], float) for k in ("s_plus", "s_minus", "ties")
    )
    data = ce.Dissimilarity((pdist(IRIS) ** 2).round(8))
    tree = ce.agglomerate(IRIS, method)
    values = ce.choose_k(data, tree, ks=KS, rules=["gamma", "g_plus", "tau"]).values
    M = 11175 * 11174 / 2
    np.testing.assert_allclose(values.gamma, (plus - minus) / (plus + minus), 1e-14)
    np.testing.assert_allclose(values.g_plus, minus / M, 1e-14)
    np.testing.assert_allclose(values.tau, (plus - minus) / np.sqrt((plus + minus + ties) * M))


def test_gap_matches_clusgap():
    result, expected = criteria.gap(IRIS, ks=range(1, 9), rng=0), REFERENCE["clusGap"]
    np.testing.assert_allclose(result.log_w - np.log(2), expected["logW"])
    np.testing.assert_allclose(result.gap, expected["gap"], atol=0.05)
    np.testing.assert_allclose(result.standard_error, expected["SE.sim"], atol=0.02)


@pytest.mark.parametrize("seed", range(4))
def test_matches_scikit_learn(seed):
    X, labels = R(seed).normal(size=(300, 5)), R(seed).integers(0, 3 + 30 * seed, 300)
    for name in "calinski_harabasz", "davies_bouldin", "silhouette":
        expected = getattr(metrics, f"{name}_score")(X, labels)
        assert getattr(criteria, name)(X, labels) == pytest.approx(expected)
    for metric in "cityblock", "cosine":
        expected = metrics.silhouette_samples(X, labels, metric=metric)
        np.testing.assert_allclose(criteria.silhouette_samples(X, labels, metric=metric), expected)


def test_tau_is_kendalls_without_ties():
    X = R(0).normal(size=(40, 2))
    labels = X[:, 0] > 0
    expected = stats.kendalltau(pdist(X), pdist(labels[:, None] * 1.0)).statistic
    assert criteria.tau(X, labels) == pytest.approx(expected)


def test_two_cluster_indices_match_textbook_tests():
    x, labels = R(0).normal(size=30) + np.arange(30) // 18, np.arange(30) // 18
    t = stats.ttest_ind(x[:18], x[18:])
    assert criteria.log_p(x[:, None], labels) == pytest.approx(-np.log(t.pvalue))
    assert criteria.pseudo_t2(x[:, None], labels) == pytest.approx(t.statistic**2)
    inverse = np.linalg.inv((np.cov(B[:50].T) + np.cov(B[50:].T)) / 2)
    D = mahalanobis(B[:50].mean(axis=0), B[50:].mean(axis=0), inverse)
    assert criteria.generalized_distance(B, B_LABELS) == pytest.approx(D)
    F = 25 * D**2 * 91 / (98 * 8)
    assert criteria.log_p(B, B_LABELS) == pytest.approx(-stats.f.logsf(F, 8, 91))
    with pytest.raises(ValueError, match="compares two clusters, but labels has 3"):
        criteria.sneath(B, np.arange(100) % 3)


@pytest.mark.parametrize(("a", "x"), [(50, 1e-9), (5000, 0.8), (50_000, 0.98)])
def test_log_p_does_not_underflow(a, x):
    assert _log_beta_tail(a, 2, x) == pytest.approx(a * np.log(x) + np.log1p(a * (1 - x)), 1e-10)


def test_wolfe_is_the_likelihood_ratio_of_wilks_lambdas():
    wilks = 1 / np.array(REFERENCE["ward"]["values"]["manova"]["det_ratio"])
    expected = (150 - 1 - 4 - (np.arange(2, 8) + 1) / 2) * np.log(wilks[:-1] / wilks[1:])
    np.testing.assert_allclose(ce.choose_k(IRIS, ks=KS[:-1], rules="wolfe").values.wolfe, expected)


@pytest.mark.parametrize(
    ("name", "value"),
    [("silhouette", 0.784857), ("davies_bouldin", 0.306566), ("calinski_harabasz", 965.091)],
)
def test_no_cancellation_and_no_absolute_epsilon(name, value):
    for X in B + 1e9, B * 1e-10, B * 1e200, B * 1e-200:
        assert getattr(criteria, name)(X, B_LABELS) == pytest.approx(value, 2e-6)


@pytest.mark.parametrize("name", CRITERIA)
def test_containers_label_types_and_unclustered_rows(name):
    criterion = pickle.loads(pickle.dumps(getattr(criteria, name)))
    expected = pytest.approx(criterion(B, B_LABELS), 1e-9)
    assert criterion(pd.DataFrame(B).astype("Float64"), np.array(["b", "a"])[B_LABELS]) == expected
    assert criterion(pl.DataFrame(B), B_LABELS.astype(bool)) == expected
    assert criterion(np.r_[B[:3] + 50, B], np.r_[-1, -1, -1, B_LABELS]) == expected


def test_dissimilarities_serve_where_the_definition_allows():
    data, served = ce.Dissimilarity(pdist(B)), 0
    for name in "calinski_harabasz", "trace_w", "r_squared", "gamma", "dunn", "silhouette":
        criterion = getattr(criteria, name)
        served += criterion(data, B_LABELS) == pytest.approx(criterion(B, B_LABELS))
    assert served == 6
    with pytest.raises(ValueError, match="ccc is undefined here: it needs coordinates"):
        criteria.ccc(data, B_LABELS)
    with pytest.raises(ValueError, match="must not be negative"):
        criteria.silhouette(ce.Dissimilarity([-1.0, 2, 3]), [0, 0, 1])


def test_perfect_and_impossible_partitions():
    twins, labels = np.repeat(P[:2] + 0.1, 3, axis=0), [0, 0, 0, 1, 1, 1]
    assert criteria.calinski_harabasz(twins, labels) == criteria.dunn(twins, labels) == np.inf
    assert (criteria.c_index(twins, labels), criteria.gamma(twins, labels)) == (0, 1)
    for name in "point_biserial", "gamma", "c_index", "tau":
        with pytest.raises(ValueError, match="all dissimilarities are equal"):
            getattr(criteria, name)(np.eye(6), labels)
    with pytest.raises(ValueError, match="centroids coincide"):
        criteria.davies_bouldin([[-1], [1], [-2], [2]], [0, 0, 1, 1])
    for labels in [0] * 5, range(5):
        with pytest.raises(ValueError, match="from 2 to n - 1 clusters"):
            criteria.silhouette(P, labels)
    with pytest.raises(ValueError, match="labels must be a vector of 5"):
        criteria.silhouette(P, [0, 1])


def test_sampled_silhouette_keeps_a_small_cluster():
    X, labels = R(0).random((2000, 1)), np.arange(2000) < 2
    values = [criteria.silhouette(X, labels, sample_size=20, rng=seed) for seed in range(30)]
    assert np.isfinite(values).all() and len(set(values)) == 30
    assert criteria.silhouette(B, B_LABELS, sample_size=60, rng=0) == pytest.approx(0.785, abs=0.02)
    with pytest.raises(ValueError, match="two rows to a cluster, must be at least 4"):
        criteria.silhouette(X, labels, sample_size=3)


def test_silhouette_needs_no_matrix():
    X = R(0).random((20_000, 3))
    tracemalloc.start()
    criteria.silhouette(X, X[:, 0] < 0.5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500 * len(X)


def test_ranks_past_the_limit_are_refused():
    X = R(0).random((200_000, 1))
    with pytest.raises(MemoryError, match="sample of the rows"):
        criteria.gamma(X, X[:, 0] < 0.5)


def test_s_dbw_is_the_same_in_blocks(monkeypatch):
    X = R(0).normal(size=(300, 2))
    labels = ce.kmeans(X, 5, rng=0)
    whole = ce.criteria.s_dbw(X, labels)
    monkeypatch.setattr("cluster_ext.stopping.indices.centroids._DISTANCES_AT_A_TIME", 1)
    assert ce.criteria.s_dbw(X, labels) == whole

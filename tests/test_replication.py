import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.cluster.vq import vq
from scipy.spatial.distance import pdist
from sklearn.metrics import adjusted_rand_score

import cluster_ext as ce
from tests.samples import B_LABELS, B, R

CLOUD = R(0).normal(size=(80, 5))


def scipy_labels(X, k, method="ward", metric="euclidean"):
    return cut_tree(linkage(X, method, metric), k)[:, 0]


def test_a_second_sample_against_scipy():
    first, second = CLOUD[:50], CLOUD[50:]
    labels, own = scipy_labels(first, 3), scipy_labels(second, 3)
    predicted, _ = vq(second, np.array([first[labels == g].mean(axis=0) for g in range(3)]))
    result = ce.replicate(first, 3, second=second)
    assert result.adjusted_rand == pytest.approx(adjusted_rand_score(predicted, own))
    assert result.kappa == pytest.approx(ce.agreement.kappa(predicted, own))
    assert np.isnan(result.kappa_sd)


@pytest.mark.parametrize("method", ["ward", "average", "kmeans"])
def test_groups_replicate_and_noise_does_not(method):
    assert ce.replicate(B, 2, method, n_splits=5, rng=0).kappa == 1
    noise = ce.replicate(CLOUD, 3, method, n_splits=10, rng=0)
    assert noise.adjusted_rand < 0.4 and noise.adjusted_rand_sd > 0


@pytest.mark.parametrize(
    "data", [ce.Dissimilarity(pdist(CLOUD)), CLOUD + 1e9, CLOUD * 1e200, pd.DataFrame(CLOUD)]
)
def test_the_form_of_the_data_changes_nothing(data):
    for run, field in (ce.replicate, "kappa_by_split"), (ce.stability, "similarities"):
        found, expected = (getattr(run(X, 3, rng=0), field) for X in (data, CLOUD))
        np.testing.assert_allclose(found, expected)


def test_mixed_columns_by_gower():
    frame = pd.DataFrame({"size": B[:, 0], "kind": np.array(["a", "b"])[B_LABELS]})
    assert ce.replicate(frame, 2, "average", metric="gower", n_splits=3).kappa == 1
    assert ce.stability(frame, 2, "average", metric="gower", n_resamples=3).jaccard.min() == 1


def test_executors_change_nothing():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for run in ce.replicate, ce.stability:
            expected = run(CLOUD, 3, "kmeans", rng=0, workers=1)
            assert repr(run(CLOUD, 3, "kmeans", rng=0, executor=pool)) == repr(expected)
            assert repr(pickle.loads(pickle.dumps(expected))) == repr(expected)


def test_stability_against_sets():
    X, seen = np.c_[CLOUD, np.arange(80) * 1e-9], []

    def method(data, k):
        labels = scipy_labels(data, k)
        seen.append([set(data[labels == g, -1]) for g in range(k)])
        return labels

    result = ce.stability(X, 3, method, n_resamples=5, rng=0, workers=1)
    for similarities, found in zip(result.similarities, seen[1:], strict=True):
        clusters = [cluster & set.union(*found) for cluster in seen[0]]
        expected = [max(len(a & b) / len(a | b) for b in found) for a in clusters]
        np.testing.assert_allclose(similarities, expected)


def test_stability_tells_a_real_cluster_from_halves_of_one():
    result = ce.stability(B, 3, rng=0)
    whole = result.sizes == 50
    assert result.jaccard[whole] > result.jaccard[~whole].max() + 0.1
    assert result.dissolved[~whole].max() > 0.2


def test_a_cluster_that_was_not_drawn_is_not_counted():
    result = ce.stability(np.r_[CLOUD, np.full((1, 5), 99)], 2, rng=0)
    assert np.isnan(result.similarities[:, 1]).any()
    assert (result.jaccard[1], result.recovered[1]) == (1, 1)


def test_compare_methods():
    table = ce.compare_methods(CLOUD, 4, ["ward", "complete"], ["euclidean", "cityblock"])
    assert list(table) == ["ward/euclidean", "complete/euclidean", "complete/cityblock"]
    labels = [scipy_labels(CLOUD, 4, *name.split("/")) for name in table]
    np.testing.assert_allclose(table, [[adjusted_rand_score(a, b) for a in labels] for b in labels])
    assert (ce.compare_methods(B, 2, rng=0) == 1).all(axis=None)
    assert "kmeans" not in ce.compare_methods(ce.Dissimilarity(pdist(B)), 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ce.replicate(B, 51), "k must be from 2 to 50"),
        (lambda: ce.replicate(B, 2, n_splits=0), "n_splits must be at least 1"),
        (lambda: ce.replicate(B, 2, second=B[:, :3]), "second must have the same columns"),
        (lambda: ce.replicate(B, 2, weights=np.ones(100)), "cannot follow a resample"),
        (lambda: ce.stability(B, 1), "k must be from 2"),
        (lambda: ce.compare_methods(B, 2, "wart"), "method must be one of"),
        (lambda: ce.compare_methods(B, 2, index="ari"), "index must be one of"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_a_callable_metric_gets_its_options():
    def power_sum(u, v, power):
        return (abs(u - v) ** power).sum()

    X, settings = R(0).normal(size=(30, 3)), {"n_splits": 5, "rng": 0, "ties": "sas"}
    found = ce.replicate(X, 3, "average", metric=power_sum, power=1, **settings)
    assert repr(found) == repr(ce.replicate(X, 3, "average", metric="cityblock", **settings))

import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

import cluster_ext as ce
from bench.shapes import SHAPES, table
from cluster_ext._inputs.partitions import as_sample
from cluster_ext.methods.partitioning.nearest import track_clusters
from cluster_ext.methods.partitioning.seeds import plan_starts
from tests.samples import B_LABELS, B, P, R, T, same_partition

REFERENCE = json.loads((Path(__file__).parent / "reference/partitioning.json").read_text())
METHODS = ["lloyd", "jancey", "macqueen", "convergent", "hartigan-wong"]


def nearest(X, centers):
    """The definition: float64 squares summed in column order, ties to the lowest index."""
    squares = np.zeros((len(X), len(centers)))
    for column, values in zip(np.asarray(X, float).T, centers.T, strict=True):
        squares += (column[:, None] - values) ** 2
    return squares.argmin(axis=1)


def seeds(X, k, init, rng=0, weights=None):
    return plan_starts(as_sample(X, 1, weights), k, init, 1, rng)[0](1)


@pytest.mark.parametrize("dtype", ["f8", "f4"])
@pytest.mark.parametrize(("n", "d", "k"), [(3000, 2, 60), (1500, 19, 23), (333, 5, 3)])
@pytest.mark.parametrize("shape", SHAPES)
def test_bounds_give_plain_lloyds_labels_after_every_pass(shape, n, d, k, dtype):
    X = table(shape, n, d).astype(dtype)
    centers = X[R(1).choice(n, k, replace=False)].astype(float)
    state = track_clusters(as_sample(X, 1), centers, 1)
    for _ in range(12):
        labels = state.assign(centers)
        assert_array_equal(labels, nearest(X, centers))
        means, sizes = state.totals.means()
        assert_array_equal(sizes, np.bincount(labels, minlength=k))
        centers = np.where(sizes[:, None] > 0, means, centers)
    for j in np.flatnonzero(sizes):
        members = X[labels == j].astype(np.longdouble)
        assert_allclose(centers[j], members.mean(axis=0), 1e-13, 1e-14)


@pytest.mark.parametrize("offset", [0, 1e9])
@pytest.mark.parametrize(("n", "d", "k"), [(40_000, 2, 64), (12_000, 33, 20)])
def test_many_passes_over_several_stretches(n, d, k, offset):
    X = table("groups", n, d) + offset
    centers = X[:k]
    state = track_clusters(as_sample(X, 2), centers, 2)
    for _ in range(15):
        assert_array_equal(state.assign(centers), cdist(X, centers, "sqeuclidean").argmin(axis=1))
        centers = state.totals.means()[0]


@pytest.mark.parametrize(("d", "k", "dtype"), [(96, 160, "f4"), (107, 139, "f8")])
@pytest.mark.parametrize("shape", ["uniform", "binary", "pairs", "outlier", "hubs", "far"])
def test_bounds_of_pairs_survive_steps_ties_and_leaps(shape, d, k, dtype):
    X, rng = table(shape, 2101, d).astype(dtype), R(2)
    centers, ages = X[rng.choice(len(X), k, replace=False)].astype(float), []
    state = track_clusters(as_sample(X, 2), centers, 2)
    for step in range(24):
        expected = ce.distance.cdist(X, centers, "sqeuclidean").argmin(axis=1)
        assert_array_equal(state.assign(centers), expected)
        ages.append(state.bounds_age)
        means, sizes = state.totals.means()
        centers = np.where(sizes[:, None] > 0, means, centers)
        centers += rng.normal(size=centers.shape) * np.median(abs(X - X[0])) / 200
        centers[step] = [centers[-1], X[step], 100 * X[step]][step % 3]
    if shape == "uniform":
        assert max(ages) > 3


@pytest.mark.parametrize("d", [1, 2, 3, 4, 7, 8, 9, 40])
def test_predict_is_exact_at_near_ties(d):
    rng = R(d)
    fit = ce.kmeans(rng.normal(size=(200, d)), 13, rng=0)
    a, b = fit.centers[rng.integers(0, 13, (2, 2000))]
    X = (a + b) / 2 + rng.normal(size=a.shape) * 10.0 ** rng.integers(-18, -3, (2000, 1))
    X[:3] *= np.c_[[1e100, 1e-200, 1e30]]
    assert_array_equal(fit.predict(X), nearest(X, fit.centers))
    assert_array_equal(fit.predict(X[3:]), nearest(X[3:], fit.centers))


@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (1e3, 1), (0, 1e-40), (0, 1e-12), (0, 5e37)])
def test_predict_is_exact_at_near_ties_in_float32(offset, scale):
    rng = R(0)
    fit = ce.kmeans((rng.normal(size=(200, 21)) + offset) * scale, 13, rng=0)
    X = fit.centers[rng.integers(0, 13, (2, 2000))].mean(axis=0).astype("f4")
    assert_array_equal(fit.predict(X), nearest(X, fit.centers))


@pytest.mark.parametrize("d", [2, 12])
@pytest.mark.parametrize("shape", ["groups", "uniform", "grid", "far", "outlier", "duplicates"])
def test_predict_with_many_centres(shape, d):
    X = table(shape, 5000, d)
    fit = replace(ce.kmeans(X, 1), centers=X[::25].copy())
    assert_array_equal(fit.predict(X), cdist(X, fit.centers, "sqeuclidean").argmin(axis=1))


@pytest.mark.parametrize("k", [1, 3, 130])
@pytest.mark.parametrize(
    ("bad", "message"), [(np.nan, "row 1234"), (-np.inf, "row 1234"), (1e200, "magnitude")]
)
def test_predict_notices_bad_rows(k, bad, message):
    X = table("groups", 2000, 9)
    fit = ce.kmeans(X, k, init="first", max_iter=1)
    X[1234, 8] = bad
    with pytest.raises(ValueError, match=message):
        fit.predict(X)


@pytest.mark.parametrize("passes", [1, 7, 300])
@pytest.mark.parametrize("weighted", [False, True])
def test_lloyd_equals_scikit_learn(passes, weighted):
    X = table("groups", 3000, 6)
    weights = R(0).random(3000) if weighted else None
    ours = ce.kmeans(X, 17, init=X[:17], max_iter=passes, tol=0, weights=weights)
    theirs = KMeans(17, init=X[:17], max_iter=passes, tol=0).fit(X, sample_weight=weights)
    assert_array_equal(ours.labels, theirs.labels_)
    assert_allclose(ours.centers, theirs.cluster_centers_, atol=1e-10)
    assert ours.sse == pytest.approx(theirs.inertia_, rel=1e-10)
    assert ours.converged == (passes == 300)


def test_tolerance_is_scikit_learns():
    X = table("uniform", 5000, 2)
    ours, theirs = ce.kmeans(X, 9, init=X[:9], tol=1e-3), KMeans(9, init=X[:9], tol=1e-3).fit(X)
    assert ours.n_iter == theirs.n_iter_ < ce.kmeans(X, 9, init=X[:9], tol=0).n_iter


def test_default_call_is_no_worse_than_scikit_learns():
    X = table("groups", 1000, 4)
    ours = np.mean([ce.kmeans(X, 12, rng=seed).sse for seed in range(150)])
    assert ours <= np.mean([KMeans(12, random_state=seed).fit(X).inertia_ for seed in range(150)])


@pytest.mark.parametrize("run", REFERENCE["r"]["runs"], ids=lambda run: run["algorithm"])
def test_partitions_of_r(run):
    X = np.array(REFERENCE["r"]["X"])
    method = {"MacQueen": "convergent"}.get(run["algorithm"], run["algorithm"].lower())
    fit = ce.kmeans(X, len(run["start"]), method=method, init=X[run["start"]])
    assert_array_equal(fit.labels, run["labels"])
    assert_allclose(fit.centers, run["centers"], atol=1e-10)


def test_fastclus_of_sas():
    sas = REFERENCE["sas"]
    assert_array_equal(seeds(sas["X"], 3, "fastclus"), sas["initial_seeds"])
    fit = ce.kmeans(sas["X"], 3, init="fastclus")
    assert_array_equal(fit.sizes, sas["sizes"])
    assert_allclose(fit.centers, sas["means"], atol=1e-7)
    fit = ce.kmeans(sas["X"], 3, init="fastclus", max_iter=3)  # where SAS stopped
    assert np.sqrt(fit.sse / 600) == pytest.approx(sas["final_criterion"], abs=1e-4)


@pytest.mark.parametrize("k", [2, 3, 11])
def test_fastclus_against_its_definition(k):
    X = R(k).normal(size=(400, 3))
    chosen = X[:k].copy()
    for x in X[k:]:
        to_row, between = cdist([x], chosen)[0], cdist(chosen, chosen) + np.diag([np.inf] * k)
        p, q = divmod(between.argmin(), k)
        if to_row.min() > between[p, q]:
            between[p, q], between[q, p] = to_row[p], to_row[q]
            chosen[p if between[p].min() < between[q].min() else q] = x
        elif np.sort(to_row)[1] > between[to_row.argmin()].min():
            chosen[to_row.argmin()] = x
    assert_array_equal(seeds(X, k, "fastclus"), chosen)


@pytest.mark.parametrize(("d", "dtype"), [(2, "f8"), (11, "f4")])
@pytest.mark.parametrize("weighted", [False, True])
def test_kmeans_plus_plus_against_its_definition(d, dtype, weighted):
    X = table("groups", 2500, d).astype(dtype)
    weights = R(0).integers(0, 3, 2500) if weighted else np.ones(2500)
    uniforms = R(5).random((20, 8))

    def draw(chances, u):
        return X[chances.cumsum().searchsorted(u * chances.sum(), "right")]

    chosen = [draw(weights, uniforms[0, 0])]
    for u in uniforms[1:]:
        squares = cdist(chosen, X, "sqeuclidean").min(axis=0)
        tried = draw(weights * squares, u)
        chosen.append(tried[(np.minimum(cdist(tried, X) ** 2, squares) @ weights).argmin()])
    assert_array_equal(seeds(X, 20, "k-means++", 5, weights if weighted else None), chosen)


@pytest.mark.parametrize("method", ["ward", "average"])
def test_hybrid_seeds_are_the_centroids_of_a_cut(method):
    X = R(0).random((80, 3))
    labels = cut_tree(linkage(X, method), 5).ravel()
    assert_allclose(seeds(X, 5, method), [X[labels == j].mean(axis=0) for j in range(5)])


def test_jancey_reflects_and_ends_on_means():
    X = table("groups", 500, 3)
    centers = X[:6]
    for step in (2, 2, 1):
        labels = nearest(X, centers)
        centers = centers + step * ([X[labels == j].mean(axis=0) for j in range(6)] - centers)
    assert_allclose(ce.kmeans(X, 6, method="jancey", init="first", max_iter=3).centers, centers)


def test_macqueen_against_its_definition():
    X = R(0).random((300, 3))
    centers, sizes = X[:4].copy(), np.ones(4)
    for x in X[4:]:
        j = nearest([x], centers)[0]
        sizes[j] += 1
        centers[j] += (x - centers[j]) / sizes[j]
    fit = ce.kmeans(X, 4, method="macqueen", init="first")
    assert_allclose(fit.centers, centers)
    assert_array_equal(fit.labels, nearest(X, centers))


@pytest.mark.parametrize("k", [2, 7])
def test_hartigan_wong_leaves_no_improving_move(k):
    X, w = R(0).random((200, 3)), R(1).random(200) + 0.1
    fit = ce.kmeans(X, k, method="hartigan-wong", weights=w, rng=0)
    masses, squares = np.bincount(fit.labels, w), cdist(X, fit.centers) ** 2
    own = np.arange(200), fit.labels
    costs = squares * masses / (masses + w[:, None])
    costs[own] = np.inf
    assert (costs.min(axis=1) >= squares[own] * masses[own[1]] / (masses[own[1]] - w)).all()


@pytest.mark.parametrize("method", METHODS)
class TestEveryMethod:
    @pytest.mark.parametrize("max_iter", [1, 1000])
    def test_result_is_consistent(self, method, max_iter):
        X = R(0).random((5000, 2))
        fit = ce.kmeans(X, 8, method=method, init="random", n_init=1, max_iter=max_iter, rng=0)
        assert fit.centers.shape == (8, 2)
        assert_array_equal(fit.labels, nearest(X, fit.centers))
        assert fit.sse == pytest.approx(((X - fit.centers[fit.labels]) ** 2).sum())
        assert fit.converged == (max_iter > 1 or method == "macqueen")
        assert ("NOT converged" in repr(fit)) != fit.converged

    def test_far_from_the_origin(self, method):
        fit = ce.kmeans(B + 1e9, 2, method=method, rng=0)
        assert same_partition(fit.labels, B_LABELS)
        assert_array_equal(fit.predict(B + 1e9), fit.labels)
        X = np.r_[B, B + 1e10]
        assert_array_equal(
            ce.kmeans(X, 4, method=method, init=X[::50]).labels, np.arange(200) // 50
        )

    @pytest.mark.parametrize("init", ["k-means++", "random", "first", "fastclus", "ward"])
    def test_too_few_distinct_rows(self, method, init):
        with pytest.warns(UserWarning, match="only 2 distinct rows") as caught:
            fit = ce.kmeans(np.repeat(P[:2] + 0.1, 5, axis=0), 4, method=method, init=init, rng=0)
        assert len(caught) == 1 and caught[0].filename == __file__
        assert fit.sse == 0 and fit.converged and np.isfinite(fit.centers).all()

    def test_empty_clusters_are_refilled(self, method):
        fit = ce.kmeans(P, 3, method=method, init=[[0.0], [1e3], [1e4]])
        assert fit.sizes.all()

    def test_weights(self, method):
        for seed in range(5):
            fit = ce.kmeans(P, 2, method=method, weights=[1e8, 1e8, 1e-8, 1e-8, 1e-8], rng=seed)
            assert_allclose(np.sort(fit.centers.ravel()), [0, 1], atol=1e-12)

    @pytest.mark.parametrize("init", ["first", "fastclus", "average"])
    def test_rows_of_no_weight_affect_nothing(self, method, init):
        X, kept = R(0).random((90, 2)), R(1).random(90) < 0.7
        fit = ce.kmeans(X, 5, method=method, init=init, weights=kept)
        assert_allclose(fit.centers, ce.kmeans(X[kept], 5, method=method, init=init).centers)
        assert_array_equal(fit.labels, fit.predict(X))

    def test_one_cluster_and_n(self, method):
        assert ce.kmeans(P, 5, method=method, rng=0).sse == 0
        assert_allclose(ce.kmeans(P, 1, method=method, init="first").centers, [[5.2]])
        assert ce.kmeans([[3.0]], 1, method=method, init="ward").labels == [0]


def test_integer_weights_are_repeats():
    X, counts = R(0).random((100, 9)), R(1).integers(1, 4, 100)
    weighted, repeated = (
        ce.kmeans(X, 6, init=X[:6], weights=counts),
        ce.kmeans(X.repeat(counts, axis=0), 6, init=X[:6]),
    )
    assert_array_equal(weighted.centers, repeated.centers)
    assert weighted.sse == pytest.approx(repeated.sse)


def test_long_float32_sums():
    X = np.tile(np.float32([[1.1, 0], [1.3, 0]]), (10**6, 1))
    fit = ce.kmeans(X, 1)
    assert_allclose(fit.centers, [[1.2, 0]], 1e-7)
    assert fit.sse == pytest.approx(2e4, rel=1e-5)


@pytest.mark.parametrize("scale", [1e-6, 2.0**-390, 2.0**390])
def test_scale_does_not_matter(scale):
    X = R(0).random((400, 2))
    assert_array_equal(*(ce.kmeans(Y, 8, init="first").labels for Y in (X, X * scale)))


@pytest.mark.parametrize(("n", "n_init"), [(20_000, 2), (2000, 6)])
def test_threads_change_no_bit(n, n_init):
    X = R(0).normal(size=(n, 16))
    one, *others = (
        ce.kmeans(X, 12, n_init=n_init, max_iter=10, rng=1, workers=workers)
        for workers in (1, 2, 7)
    )
    for other in others:
        assert_array_equal(other.centers, one.centers)
        assert_array_equal(other.labels, one.labels)
        assert other.sse == one.sse


def test_restarts_keep_the_best_and_python_threads_agree():
    X = R(0).random((300, 2))
    with ThreadPoolExecutor(4) as pool:
        costs = list(pool.map(lambda runs: ce.kmeans(X, 15, n_init=runs, rng=3).sse, range(1, 21)))
    assert costs == sorted(costs, reverse=True) and costs[-1] < costs[0]


@pytest.mark.parametrize(
    "X",
    [
        T[::-1, ::-1],
        np.asfortranarray(T),
        T.astype(">f8"),
        T.astype(object),
        T.astype("f2"),
        np.uint8([[3], [250], [9]]),
        np.eye(3, dtype=bool),
        pd.DataFrame({"a": pd.array([1, 2, 4], "Int64"), "b": [True, False, True]}),
        pl.DataFrame({"a": [1, 2, 4], "b": [True, False, True]}),
    ],
)
def test_types_and_layouts(X):
    clean = np.array(np.asarray(X).tolist(), float)
    assert_array_equal(ce.kmeans(X, 2, rng=0).centers, ce.kmeans(clean, 2, rng=0).centers)


def test_result_is_frozen_and_pickles():
    frame = pd.DataFrame(T, columns=["a", "b"])
    fit = ce.kmeans(frame, 2, rng=0)
    with pytest.raises(ValueError, match="read-only"):
        fit.centers[0] = 0
    assert_array_equal(pickle.loads(pickle.dumps(fit)).predict(frame), fit.labels)
    with pytest.raises(ValueError, match="in order"):
        fit.predict(frame[["b", "a"]])
    with pytest.raises(ValueError, match="the 2 columns"):
        fit.predict(P)
    with pytest.raises(ValueError, match="row 0, column 1 is missing"):
        fit.predict([[0, np.nan]])


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"X": [[0, 1], [np.nan, 2], [3, 4]]}, ValueError, "row 1, column 0 is missing"),
        ({"X": np.ma.masked_equal(P, 3)}, ValueError, "row 2"),
        ({"X": P * 1e200}, ValueError, "magnitude"),
        ({"X": P * 1e-200}, ValueError, "magnitude"),
        ({"X": P.ravel()}, ValueError, "pass a column"),
        ({"X": np.empty((0, 2))}, ValueError, "at least one row"),
        ({"X": P * 1j}, TypeError, "complex"),
        ({"X": ce.Dissimilarity([1.0, 2, 3])}, TypeError, "coordinates"),
        ({"k": 6}, ValueError, "at most the number of rows, 5"),
        ({"k": 0}, ValueError, "k must be at least 1"),
        ({"k": 2.0}, TypeError, "k must be an integer"),
        ({"method": "elkan"}, ValueError, "method must be one of"),
        ({"init": "best"}, ValueError, "init must be one of"),
        ({"init": P}, ValueError, r"shape \(2, 1\)"),
        ({"init": [[0], [np.inf]]}, ValueError, "init .* row 1"),
        ({"n_init": 0}, ValueError, "n_init"),
        ({"max_iter": 0}, ValueError, "max_iter"),
        ({"tol": -1}, ValueError, "tol"),
        ({"weights": [1, 1, -1, 1, 1]}, ValueError, "entry 2"),
        ({"weights": [1, np.nan, 1, 1, 1]}, ValueError, "weights .* row 1"),
        ({"weights": [0] * 5}, ValueError, "all zero"),
        ({"weights": [1e300] * 5}, ValueError, "magnitude in weights"),
        ({"weights": [1, 0, 0, 0, 0]}, ValueError, "positive weight"),
    ],
)
def test_bad_input(arguments, error, message):
    with pytest.raises(error, match=message):
        ce.kmeans(**{"X": P, "k": 2, **arguments})

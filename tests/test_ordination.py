import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform
from scipy.stats import spearmanr, zscore
from sklearn.decomposition import PCA
from sklearn.isotonic import isotonic_regression
from sklearn.manifold import smacof

import cluster_ext as ce
from cluster_ext.methods.ordination import mds, q_factor, stress, varimax
from cluster_ext.prepare.eigen import leading_eigenpairs
from tests.samples import B, P, R, T, same_partition

FROM_R = json.loads((Path(__file__).parent / "reference/ordination.json").read_text())
ARRESTS = np.reshape(FROM_R["X"], (16, 4))
METHODS = ["classical", "metric", "nonmetric"]


def assert_same_axes(ours, theirs, atol=1e-9):
    assert_allclose(ours * np.sign((ours * theirs).sum(axis=0)), theirs, atol=atol)


def torgerson(distances):
    centring = np.eye(len(squareform(distances))) - 1 / len(squareform(distances))
    values, vectors = np.linalg.eigh(-0.5 * centring @ squareform(distances) ** 2 @ centring)
    return values[::-1], vectors[:, ::-1]


def naive_stress(distances, coordinates, nonmetric):
    fitted, targets = pdist(coordinates), distances.copy()
    if nonmetric:
        order = np.lexsort((fitted, distances))
        targets[order] = isotonic_regression(fitted[order])
    return np.sqrt(((fitted - targets) ** 2).sum() / (fitted**2).sum())


@pytest.mark.parametrize(
    ("metric", "key"), [("euclidean", "euclidean"), ("cityblock", "manhattan")]
)
def test_classical_matches_cmdscale(metric, key):
    Z = zscore(ARRESTS, ddof=1)
    for result in mds(Z, metric=metric), mds(ce.Dissimilarity(pdist(Z, metric))):
        assert_same_axes(result.coordinates, np.reshape(FROM_R[key], (16, 2)))
        assert_allclose(result.eigenvalues, FROM_R[f"{key}_eig"])


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((300, 5), {"metric": "cityblock"}),
        ((20, 300), {}),
        ((310, 300), {}),
        ((40, 3), {"w": [2, 0, 0.1]}),
        ((40, 3), {"metric": "seuclidean"}),
        ((40, 3), {"metric": "mahalanobis", "VI": np.diag([1.0, 4, 9])}),
    ],
)
def test_classical_matches_a_full_factorisation(shape, options):
    X = R(0).normal(size=shape)
    values, vectors = torgerson(pdist(X, **options))
    result = mds(X, **options)
    assert_same_axes(result.coordinates, vectors[:, :2] * np.sqrt(values[:2]), 1e-8)
    assert_allclose(result.explained, values[:2] / values.sum())


def test_repeated_eigenvalues_are_all_found():
    grid = np.indices((16, 16)).reshape(2, -1).T
    values = torgerson(pdist(grid, "cityblock"))[0]
    assert values[0] == pytest.approx(values[1])
    assert_allclose(mds(grid, metric="cityblock").eigenvalues, values[:2])
    assert_allclose(mds(ce.Dissimilarity(1 - np.eye(250))).eigenvalues, 0.5)


def test_leading_means_greatest_not_largest_in_magnitude():
    values, vectors = leading_eigenpairs(np.diag(np.r_[-100, np.linspace(0, 1, 248), 2]), 2)
    assert_allclose(values, [2, 1])
    assert_array_equal(abs(vectors).argmax(axis=0), [249, 248])


def test_many_euclidean_rows_need_no_matrix():
    X = R(0).normal(size=(100_000, 3)) * [5, 2, 0]
    result = mds(X)
    assert result.stress is None
    assert_allclose(pdist(result.coordinates[:50]), pdist(X[:50]))


def test_a_matrix_that_cannot_fit_is_refused():
    X = R(0).random((10**6, 2))
    for options in {"metric": "cityblock"}, {"method": "nonmetric"}:
        with pytest.raises(MemoryError, match="bytes"):
            mds(X, **options)


@pytest.mark.parametrize("method", METHODS)
def test_axes_that_the_data_cannot_fill_are_zero(method):
    for data in P, ce.Dissimilarity(pdist(P)):
        result = mds(data, 3, method)
        assert not result.coordinates[:, 1:].any()
        assert result.stress < 1e-7
    result = mds(np.full((6, 2), 0.1), method=method)
    assert not result.coordinates.any()
    assert result.stress == 0
    assert mds(P[:2], method=method).stress < 1e-12


@pytest.mark.parametrize(("n", "dims"), [(9, 1), (17, 2), (300, 2), (41, 3)])
def test_the_steps_before_momentum_are_scikit_learns(n, dims):
    X, start = R(0).normal(size=(n, 12)), R(1).normal(size=(n, dims))
    theirs, _ = smacof(squareform(pdist(X)), init=start, n_init=1, max_iter=2, eps=0)
    ours = mds(X, dims, "metric", init=start, max_iter=2, tol=0)
    assert_allclose(pdist(ours.coordinates), pdist(theirs), atol=1e-8)
    assert (ours.n_iter, ours.converged) == (2, dims == 1)  # a line settles at once


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("X", [R(0).normal(size=(35, 4)), R(0).integers(0, 3, (35, 4))])
def test_stress_is_kruskals(method, X):
    result, nonmetric = mds(X, method=method), method == "nonmetric"
    assert result.converged
    assert result.stress == pytest.approx(naive_stress(pdist(X), result.coordinates, nonmetric))
    assert stress(X, result.coordinates, nonmetric=nonmetric) == pytest.approx(result.stress)
    assert result.stress <= stress(X, mds(X).coordinates, nonmetric=nonmetric) + 1e-12


@pytest.mark.parametrize("method", METHODS[1:])
def test_stress_is_as_low_as_scikit_learns(method):
    start, metric = mds(B[::2]).coordinates, method == "metric"
    theirs, _ = smacof(squareform(pdist(B[::2])), metric=metric, init=start, n_init=1)
    assert mds(B[::2], method=method).stress <= naive_stress(pdist(B[::2]), theirs, not metric)


def test_nonmetric_recovers_a_map_from_order_alone():
    distances = pdist(R(0).random((30, 2)))
    result = mds(ce.Dissimilarity(np.log(distances)), method="nonmetric")
    assert result.stress < 1e-3
    assert (pdist(result.coordinates) ** 2).mean() == pytest.approx(1)
    assert spearmanr(pdist(result.coordinates), distances).statistic > 0.9999


def test_more_starts_escape_a_local_minimum():
    X = R(1).normal(size=(12, 6))
    runs = [mds(X, 1, "metric", init=X[:, :1], n_init=n_init, rng=0) for n_init in (1, 20, 20)]
    assert runs[1].stress < runs[0].stress
    assert_array_equal(runs[1].coordinates, runs[2].coordinates)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("scale", [1e200, 1e-200, 1e100])
def test_scale_and_offset(method, scale):
    plain, unit = mds(B[::4], method=method), 1 if method == "nonmetric" else scale
    for data in B[::4] * scale, ce.Dissimilarity(pdist(B[::4]) * scale):
        assert_allclose(mds(data, method=method).coordinates / unit, plain.coordinates, atol=1e-8)
    assert_allclose(mds(B[::4] + 1e9, method=method).coordinates, plain.coordinates, atol=1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_threads_change_nothing(method):
    X = R(0).normal(size=(600, 4))
    one, three = (mds(X, method=method, max_iter=2, workers=workers) for workers in (1, 3))
    assert_array_equal(one.coordinates, three.coordinates)
    assert one.stress == three.stress


def test_pairwise_deletion():
    X = [[0, 1], [np.nan, 2], [3, 4]]
    result = mds(X, missing="pairwise")
    assert_allclose(pdist(result.coordinates), [1.414214, 4.242641, 2.828427], rtol=1e-6)
    assert stress(X, result.coordinates, missing="pairwise") < 1e-7


def test_frames_and_layouts():
    frame = pd.DataFrame(T, index=list("abcdef"), columns=["x", "y"])
    result = pickle.loads(pickle.dumps(mds(frame)))
    assert list(result.to_frame().index) == list("abcdef")
    for data in pl.DataFrame(T), np.asfortranarray(T), T.astype(">f8"), frame.astype("Float64"):
        assert_array_equal(mds(data).coordinates, result.coordinates)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mds(T, 0), "dims must be from 1 to 6"),
        (lambda: mds(T, method="sammon"), "method must be one of"),
        (lambda: mds(T, n_init=2), "init and n_init"),
        (lambda: mds(T, method="metric", init=T[:3]), "init must have shape"),
        (lambda: mds(T, method="metric", init=T * 0), "same point"),
        (lambda: mds([[0, 1], [np.nan, 2], [3, 4]]), "row 1"),
        (lambda: mds(ce.Dissimilarity([-1, 2, 3])), "must not be negative"),
        (lambda: stress(T, T[:3]), "must have 6 rows"),
        (lambda: q_factor(T, 2), "k must be from 1 to 1"),
        (lambda: q_factor(P, 1), "two columns"),
        (lambda: q_factor(B, standardize="z"), "standardize must be one of"),
        (lambda: q_factor([[1, 2, 4], [0.1] * 3], 1, standardize="none"), "row 1 of X is constant"),
        (lambda: q_factor([[1, 2, 4], [2, 4, 8]], 2, standardize="none"), "at most 1, the rank"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_q_factor_matches_r():
    result, theirs = q_factor(ARRESTS, 2), np.reshape(FROM_R["q_loadings"], (16, 2))
    assert_allclose(result.eigenvalues, FROM_R["q_eig"])
    assert_same_axes(result.loadings, theirs[:, np.argsort(-(theirs**2).sum(axis=0))], 1e-6)


@pytest.mark.parametrize("rotation", ["varimax", "none"])
def test_all_factors_reproduce_the_correlations(rotation):
    result = q_factor(B, 7, rotation=rotation)
    assert_allclose(result.coordinates @ result.loadings.T, np.corrcoef(zscore(B)), atol=1e-10)
    assert result.explained.sum() == pytest.approx(1)


def test_q_factor_recovers_profile_shapes():
    rng, types = R(0), np.arange(90) % 3
    signs = np.where(np.arange(90) < 45, 1, -1)
    shapes = rng.normal(size=(3, 30))[types] * signs[:, None] + 0.3 * rng.normal(size=(90, 30))
    X = np.r_[shapes * rng.uniform(1, 5, (90, 1)) + rng.normal(size=(90, 1)), rng.random((1, 30))]
    result = q_factor(X, 3, standardize="none", threshold=0.6)
    assert same_partition((result.labels * 3 + result.signs)[:90], types * 3 + signs)
    assert (result.labels[90], result.signs[90]) == (-1, 0)


@pytest.mark.parametrize("loadings", [R(0).normal(size=(9, 2)), [[1, 1], [1, -1], [2, 2], [2, -2]]])
def test_varimax_beats_every_angle(loadings):
    angles = np.linspace(0, np.pi / 2, 500)
    turns = np.array([[np.cos(angles), np.sin(angles)], [-np.sin(angles), np.cos(angles)]]).T
    best = ((loadings @ turns) ** 2).var(axis=1).sum(axis=1).max()
    assert (varimax(loadings, normalize=False) ** 2).var(axis=0).sum() >= best - 1e-12


@pytest.mark.parametrize("offset", [0, 2**30])
def test_classical_scaling_of_a_table_of_several_blocks(offset):
    X, w = R(0).integers(-50, 50, (20_001, 4)) * [1.0, 2, 3, 0], np.array([16, 1, 1, 9])
    found, pca = mds(X + offset, 4, w=w), PCA(3, svd_solver="full")
    assert_same_axes(found.coordinates[:, :3], pca.fit_transform(X * np.sqrt(w)))
    assert_allclose(found.explained, [*pca.explained_variance_ratio_, 0])
    assert not found.coordinates[:, 3].any()

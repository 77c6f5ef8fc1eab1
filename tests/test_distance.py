"""pdist and cdist: SciPy's metrics against SciPy, and the inputs that it gets wrong."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import distance as scipy_distance

from cluster_ext import distance
from cluster_ext._core.source import condensed_index
from cluster_ext.distance import cdist, pdist
from tests.samples import P, R, T, like_scipy_to_the_bit

BINARY = ["dice", "hamming", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule"]
WEIGHTABLE = ["braycurtis", "canberra", "chebyshev", "cityblock", "correlation", "cosine"]
WEIGHTABLE += ["euclidean", "minkowski", "sqeuclidean", *BINARY]
SCIPY_METRICS = [*WEIGHTABLE, "jensenshannon", "mahalanobis", "seuclidean"]


def sample(metric, n, d):
    X = R(n + d).random((n, d))
    return X > 0.4 if metric in BINARY else X


def assert_like_scipy(X, metric, **options):
    tolerances = {"rtol": 1e-11, "atol": 1e-8 if metric == "jensenshannon" else 1e-14}
    expected = scipy_distance.pdist(X, metric, **options)
    assert_allclose(pdist(X, metric, **options), expected, **tolerances)
    for A, B in ((X[:3], X[3:]), (X[3:], X[:3]), (X[:37], X[37:])):
        expected = scipy_distance.cdist(A, B, metric, **options)
        assert_allclose(cdist(A, B, metric, **options), expected, **tolerances)


def test_every_public_name_is_there():
    assert all(callable(getattr(distance, name)) for name in scipy_distance.__all__)


@pytest.mark.parametrize("metric", SCIPY_METRICS)
@pytest.mark.parametrize(("n", "d"), [(41, 3), (70, 9), (131, 65)])
def test_matches_scipy(metric, n, d):
    assert_like_scipy(sample(metric, n, d), metric)


@pytest.mark.parametrize("metric", WEIGHTABLE)
def test_weights_match_scipy(metric):
    w = R(0).random(12)
    w[4] = 0
    assert_like_scipy(sample(metric, 45, 12), metric, w=w)


@pytest.mark.parametrize("p", [0.3, 1, 1.5, 2, 3, 8, 70.5, np.inf])
def test_minkowski_powers(p):
    X = R(1).normal(size=(50, 5))
    X[7] = X[8]
    assert_like_scipy(X, "minkowski", p=p)
    assert_like_scipy(X, "minkowski", p=p, w=R(2).random(5))


def test_given_scales_and_other_data():
    X = R(3).normal(size=(50, 4))
    assert_like_scipy(X, "seuclidean", V=np.array([1, 2, 3, 4.0]))
    assert_like_scipy(X, "mahalanobis", VI=np.linalg.inv(np.cov(X[:9].T)))
    assert_like_scipy(X, "mahalanobis", VI=np.ones((4, 4)) + np.diag([0, 0, 1, 1]))
    for metric in ("hamming", "canberra", "jaccard"):
        assert_like_scipy(X.round(), metric)
    assert_like_scipy(X, lambda u, v, k: k * abs(u - v).max(), k=2)


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cityblock", "chebyshev"])
@like_scipy_to_the_bit
def test_the_bits_are_scipys(metric):
    X = R(4).normal(size=(90, 17)).round(1)
    assert_array_equal(pdist(X, metric), scipy_distance.pdist(X, metric))


def test_blocks_of_a_large_cdist_meet():
    A, B = R(5).random((300, 40)), R(6).random((1700, 40))
    for left, right in ((A, B), (B, A[:2])):
        assert_allclose(cdist(left, right), scipy_distance.cdist(left, right), rtol=1e-14)


def test_out():
    out = np.empty(10)
    assert pdist(P, out=out) is out
    assert_array_equal(out, scipy_distance.pdist(P))
    frozen = np.empty(10)
    frozen.flags.writeable = False
    for bad in (np.empty(9), np.empty(10, "f4"), np.empty(20)[::2], frozen):
        with pytest.raises(ValueError, match="out must"):
            pdist(P, out=bad)
    X = R(0).random((4, 4))
    with pytest.raises(ValueError, match="share memory"):
        cdist(X, X, out=X)


def test_bad_options():
    with pytest.raises(TypeError, match="no option 'p'"):
        pdist(T, "cosine", p=3)
    with pytest.raises(ValueError, match="entry 1 is -1"):
        pdist(T, w=[1, -1])
    with pytest.raises(ValueError, match="p must be greater than 0"):
        pdist(T, "minkowski", p=0)
    with pytest.raises(ValueError, match="semidefinite"):
        pdist(T, "mahalanobis", VI=[[1, 2], [2, 1]])


def test_no_cancellation():
    assert_array_equal(pdist(P + 1e9), pdist(P))
    assert_allclose(pdist(T + 2.0**30, "mahalanobis"), pdist(T, "mahalanobis"), rtol=1e-6)
    for metric in ("cosine", "correlation", "jensenshannon"):
        assert pdist(np.tile(R(4).random(7), (2, 1)), metric).tolist() == [0]
    X = R(5).normal(size=(40, 7))
    assert pdist(np.r_[X, -X], "cosine").max() <= 2
    assert pdist(np.eye(3), "cosine").tolist() == [1, 1, 1]


@pytest.mark.parametrize("scale", [1e200, 1e-200])
def test_extreme_scales(scale):
    for metric in ("euclidean", "cityblock", "chebyshev"):
        assert_allclose(pdist(T * scale, metric), pdist(T, metric) * scale, rtol=1e-14)
    for metric in ("cosine", "canberra", "braycurtis", "seuclidean", "mahalanobis"):
        assert_allclose(pdist((T + 1) * scale, metric), pdist(T + 1, metric), atol=1e-13)
    with pytest.raises(ValueError, match="magnitude"):
        pdist(T * scale, "sqeuclidean")


def test_mixed_scales():
    for scale in (2.0**330, 2.0**-330):
        assert_array_equal(pdist(T * scale, "sqeuclidean"), pdist(T, "sqeuclidean") * scale**2)
    assert pdist([[0], [1], [1e200]]).tolist() == [1, 1e200, 1e200]
    assert_allclose(pdist([[0, 1e3], [0, 0]], "minkowski", p=200), [1000])
    with pytest.raises(ValueError, match="magnitudes"):
        pdist([[0], [1e-100], [1e250]])


@pytest.mark.parametrize("metric", [m for m in SCIPY_METRICS if m != "mahalanobis"])
def test_a_missing_value_is_never_swallowed(metric):
    X = np.ma.masked_equal([[3.0, 1], [-999, 2], [1, 4]], -999)
    assert np.isnan(pdist(X, metric)).tolist() == [True, False, True]
    assert np.isnan(cdist(X, X[2:], metric)).ravel().tolist() == [False, True, False]


def test_degenerate_data():
    assert np.isnan(pdist([[0.1, 0.1, 0.1], [1, 2, 4]], "correlation")).all()
    with pytest.raises(ValueError, match="singular covariance"):
        pdist(np.c_[T, T @ [0.3, 0.7]], "mahalanobis")
    with pytest.raises(ValueError, match="column 1 has no variance"):
        pdist(np.c_[P, np.ones(5)], "seuclidean")
    assert pdist([[2, 0, 3], [1, 1, 3]], "dice").tolist() == [0.2]


def test_tiny_inputs():
    assert [pdist(X).tolist() for X in (np.empty((0, 2)), np.ones((1, 2)), P[:2])] == [[], [], [1]]
    assert cdist(np.empty((0, 2)), T).shape == (0, 6)
    assert pdist(np.empty((3, 0))).tolist() == [0, 0, 0]


@pytest.mark.parametrize("n", [46_342, 65_537, 3_000_000])
def test_offsets_are_64_bit(n):
    assert condensed_index(n, n - 1, n - 2) == n * (n - 1) // 2 - 1
    assert condensed_index(n, 1, 2) == n - 1


def test_a_matrix_that_cannot_fit_is_refused():
    with pytest.raises(MemoryError, match="35,999,988,000,000 bytes"):
        pdist(np.zeros((3_000_000, 1)))

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import vq as scipy_vq

from bench.shapes import table
from cluster_ext import vq
from tests.samples import B_LABELS, B, P, R


def assert_same(ours, theirs):
    for mine, other in zip(ours, theirs, strict=True):
        assert (mine.dtype, mine.shape) == (other.dtype, other.shape)
        tolerance = 2e-4 if mine.dtype == np.float32 else 1e-9
        assert_allclose(mine, other, tolerance, tolerance)


def data(d, dtype):
    X = table("groups", 300, d or 1).astype(dtype)
    return X if d else X.ravel()


SEEDS = {
    "rng": lambda: {"rng": 3},
    "seed": lambda: {"seed": 3},
    "generator": lambda: {"seed": R(3)},
    "state": lambda: {"seed": np.random.RandomState(3)},
}


def test_every_public_name():
    assert all(hasattr(vq, name) for name in [*scipy_vq.__all__, "ClusterError", "py_vq"])


@pytest.mark.parametrize("d", [0, 2, 9])
@pytest.mark.parametrize("types", ["f8 f8", "f4 f4", "f4 f8", "i8 i8", "i2 f4", "i8 f4"])
def test_vq(d, types):
    obs_type, book_type = types.split()
    obs, book = (
        data(d, obs_type),
        (R(0).normal(size=(300, d) if d else 300)[:7] * 9).astype(book_type),
    )
    assert_same(vq.vq(obs, book), scipy_vq.vq(obs, book))


@pytest.mark.parametrize("seeding", SEEDS)
@pytest.mark.parametrize("d", [0, 2, 9])
def test_kmeans(d, seeding):
    X = data(d, "f8")
    ours, theirs = (m.kmeans(X, 6, iter=3, **SEEDS[seeding]()) for m in (vq, scipy_vq))
    assert_same(ours, theirs)


@pytest.mark.parametrize("thresh", [0, 0.01, 10])
def test_the_distortion_is_that_of_the_returned_book(thresh):
    X = np.random.default_rng(0).normal(size=(500, 3))
    book, distortion = vq.kmeans(X, 7, iter=3, thresh=thresh, rng=0)
    assert distortion == pytest.approx(scipy_vq.vq(X, book)[1].mean(), rel=1e-12)
    assert_same((book, distortion), scipy_vq.kmeans(X, 7, iter=3, thresh=thresh, rng=0))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_kmeans_drops_a_code_without_rows(dtype):
    X = data(3, dtype)
    guess = np.r_[X[:2], X[:1] + 1000, X[2:4]]
    assert len(vq.kmeans(X, guess)[0]) == 4
    assert_same(vq.kmeans(X, guess), scipy_vq.kmeans(X, guess))


@pytest.mark.parametrize("seeding", SEEDS)
@pytest.mark.parametrize("minit", ["random", "points", "++"])
@pytest.mark.parametrize(("d", "dtype"), [(0, "f8"), (2, "f4"), (9, "f8")])
def test_kmeans2(d, dtype, minit, seeding):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "One of the clusters is empty")
        X = data(d, dtype)
        assert_same(*(m.kmeans2(X, 5, 4, minit=minit, **SEEDS[seeding]()) for m in (vq, scipy_vq)))


def test_numpys_global_seed_is_honoured_as_in_scipy():
    before, results = np.random.get_state(), []  # noqa: NPY002
    for module in (vq, scipy_vq):
        np.random.seed(1)  # noqa: NPY002
        results.append(module.kmeans2(B, 4, minit="++"))
    np.random.set_state(before)  # noqa: NPY002
    assert_same(*results)


def test_empty_clusters_warn_or_raise():
    with pytest.warns(UserWarning, match="empty"):
        assert_allclose(vq.kmeans2(P, [[0.0], [99.0]])[0], [[5.2], [99]])
    with pytest.raises(scipy_vq.ClusterError):
        vq.kmeans2(P, [[0.0], [99.0]], missing="raise")


@pytest.mark.parametrize("X", [B + 1e9, (B + 1e5).astype("f4")])
@pytest.mark.parametrize("columns", [4, 8])
def test_vq_far_from_the_origin(X, columns):
    assert_array_equal(vq.vq(X[:, :columns], X[[0, 50], :columns])[0], B_LABELS)


def test_what_scipy_refuses():
    assert vq.kmeans2(np.c_[P, np.ones(5)], 2, rng=0)[0][:, 1].tolist() == [1, 1]
    assert_allclose(vq.kmeans(P, np.array([[3.0]]))[0], [[5.2]])
    assert_allclose(vq.kmeans(np.uint8([[3], [250]]), 1, rng=0)[1], 123.5)
    assert vq.vq(np.empty((0, 1)), P)[0].shape == (0,)


def test_long_float32_sums():
    X = np.tile(np.float32([[1.1, 0], [1.3, 0]]), (10**6, 1))
    assert_allclose(vq.kmeans2(X, X[:1], iter=1)[0], [[1.2, 0]], 1e-7)


@pytest.mark.parametrize("shape", [(50,), (50, 3), (50, 11), (50, 2, 3)])
@pytest.mark.parametrize("dtype", ["f4", "f8", "i4"])
def test_whiten(shape, dtype):
    X = (R(0).normal(size=shape) * 50).astype(dtype)
    assert_same([vq.whiten(X)], [scipy_vq.whiten(X)])


def test_whiten_leaves_a_constant_column():
    with pytest.warns(RuntimeWarning, match="standard deviation zero"):
        assert_array_equal(vq.whiten(np.c_[[0.1, 0.1, 0.1], [1, 2, 4]])[:, 0], 0.1)
    unchecked = vq.whiten([[np.nan, 1], [1, 3]], check_finite=False)
    assert_array_equal(unchecked, [[np.nan, 1], [np.nan, 3]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: vq.vq(pd.DataFrame({"a": [0, np.nan]}), P), r"obs .* row 1, column 0 \('a'\)"),
        (lambda: vq.vq(P, [[np.inf]]), "code_book .* row 0"),
        (lambda: vq.vq(P, B), "one column per variable"),
        (lambda: vq.vq(P, P.ravel()), "same rank"),
        (lambda: vq.vq(P, P[:0]), "one row per cluster"),
        (lambda: vq.vq(P * 1e200, P * 1e200), "magnitude"),
        (lambda: vq.vq(P * 1e-200, P * 1e-200), "magnitude"),
        (lambda: vq.whiten(P * 1e200), "magnitude"),
        (lambda: vq.whiten([[1.0], [np.nan]]), "row 1"),
        (lambda: vq.kmeans(P, 6), "at most the number of rows"),
        (lambda: vq.kmeans(P, 2.5), "integer"),
        (lambda: vq.kmeans(P, 2, thresh=-1), "thresh"),
        (lambda: vq.kmeans2(P, 2, minit="best"), "minit"),
        (lambda: vq.kmeans2(P, 2, missing="skip"), "missing"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()

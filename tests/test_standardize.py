import json
import pickle
import tracemalloc
from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.cluster.hierarchy import linkage
from sklearn.neighbors import NearestNeighbors

import cluster_ext as ce
from cluster_ext._inputs.arrays import names_of
from tests.samples import B, P, R, T

FROM_R = json.loads((Path(__file__).parent / "reference/standardize.json").read_text())["values"]
LINEAR = ["none", "zscore", "sd", "max", "range", "minmax", "sum"]
METHODS = [*LINEAR, "rank"]


@pytest.mark.parametrize("method", FROM_R)
def test_values_from_r(method):
    iris = ce.datasets.iris().iloc[:, :4]
    assert_allclose(ce.standardize(iris, method)[[0, 1, 149]], FROM_R[method], rtol=1e-12)


def test_statistics_merge_across_blocks():
    X = R(0).normal(size=(50_000, 3)) + np.linspace(0, 9, 50_000)[:, None]
    assert_allclose(ce.standardize(X, "zscore"), stats.zscore(X, ddof=1), atol=1e-12)
    assert_array_equal(ce.standardize(X), X / np.ptp(X, axis=0))
    assert_array_equal(ce.standardize(X.round(), "rank"), stats.rankdata(X.round(), axis=0))


@pytest.mark.parametrize("method", METHODS)
def test_new_rows_and_inverse(method):
    Z = pickle.loads(pickle.dumps(ce.standardize(B, method)))
    assert_array_equal(Z.transform(B[:3]), Z[:3])
    assert_allclose(Z.inverse_transform(), B, atol=1e-12)
    between = (B[:5] + B[50:55]) / 2
    assert_allclose(Z.inverse_transform(Z.transform(between)), between, atol=1e-12)
    assert not np.shares_memory(Z.values, B)


def test_new_ranks_interpolate_and_stop_at_the_ends():
    assert ce.standardize(P, "rank").transform([[-9], [2], [99]]).ravel().tolist() == [1, 2.5, 5]


@pytest.mark.parametrize("container", [np.array, pd.DataFrame, pl.DataFrame])
def test_serves_as_the_data(container):
    Z, plain = ce.standardize(container(B)), B / np.ptp(B, axis=0)
    assert_allclose(ce.agglomerate(Z).linkage, linkage(Z, "ward"))
    assert_array_equal(ce.kmeans(Z, 3, rng=0).labels, ce.kmeans(plain, 3, rng=0).labels)
    assert_array_equal(NearestNeighbors().fit(Z).kneighbors(Z)[1][:, 0], np.arange(100))
    assert_array_equal(2 * Z - Z.min(axis=0), 2 * plain - plain.min(axis=0))
    assert_array_equal(pd.DataFrame(Z), plain)
    assert (Z.shape, len(Z)) == (B.shape, 100)


def test_names_carry_through():
    frame = pd.DataFrame(T, list("abcdef"), ["x", "y"])
    Z = ce.standardize(frame)
    pd.testing.assert_frame_equal(Z.to_frame(), frame / (frame.max() - frame.min()))
    assert (list(names_of(Z).rows), names_of(Z).columns) == (list("abcdef"), ["x", "y"])
    assert list(Z.transform(frame[2:4]).index) == ["c", "d"]
    assert_array_equal(Z["y"], Z[:, 1])
    assert ce.standardize(Z, "zscore").columns == ["x", "y"]
    assert names_of(ce.standardize(T)).columns is None
    with pytest.raises(ValueError, match="in order"):
        Z.transform(frame[["y", "x"]])
    with pytest.raises(ValueError, match="2 columns"):
        Z.inverse_transform(B)


@pytest.mark.parametrize("method", METHODS)
def test_types_and_layouts(method):
    X = np.array([[3, 1], [250, 0], [7, 1]])
    nullable = pd.DataFrame({"a": pd.array(X[:, 0], "Int64"), "b": X[:, 1] > 0})
    others = [X.astype(kind) for kind in ("u1", "f2", "f4", ">f8", object)]
    for other in [*others, nullable, np.asfortranarray(X), X[::-1].copy()[::-1]]:
        assert_array_equal(ce.standardize(other, method), ce.standardize(X * 1.0, method))


@pytest.mark.parametrize("X", [P * 1e200, P * 1e-200, P + 1e9])
def test_extreme_scales(X):
    assert_allclose(ce.standardize(X, "zscore"), stats.zscore(P, ddof=1), atol=1e-7)


@pytest.mark.parametrize(
    ("method", "value"), [("zscore", 0), ("minmax", 0), ("sd", 0.1), ("range", 0.1)]
)
def test_constant_column(method, value):
    with pytest.warns(RuntimeWarning, match="column 0 of X is constant"):
        assert (ce.standardize(np.c_[[0.1] * 3, [1, 2, 4]], method)[:, 0] == value).all()


@pytest.mark.parametrize("method", METHODS)
def test_missing_values(method):
    X = np.ma.masked_equal([[0.0, 1], [-999, 2], [4, 5]], -999)
    with pytest.raises(ValueError, match="row 1, column 0 is missing"):
        ce.standardize(X, method)
    Z = ce.standardize(X, method, missing="keep")
    assert np.isnan(Z[1, 0])
    assert_allclose(Z[::2, :1], ce.standardize([[0], [4]], method))


def test_bad_input():
    for X, options, message in [
        (B - B.mean(axis=0), {"method": "sum"}, "positive sum, but that of column 0"),
        (-1 - P, {"method": "max"}, "positive max"),
        ([[1], [np.inf]], {"missing": "keep", "method": "sd"}, "row 1, column 0 is infinite"),
        ([[1, np.nan]] * 2, {"missing": "keep"}, "column 1 has none"),
        ([[1e308], [-1e308]], {}, "too large"),
        ([1, 2], {}, "pass a column"),
        (P, {"method": "z"}, "method must be one of"),
        (P, {"out": np.empty(5)}, "shape of X"),
    ]:
        with pytest.raises(ValueError, match=message):
            ce.standardize(X, **options)
    with pytest.raises(ValueError, match="row 0, column 0 is missing"):
        ce.standardize(P).transform([[np.nan]])
    for X in (P * 1j, P.astype(str), ce.Dissimilarity([1.0])):
        with pytest.raises(TypeError):
            ce.standardize(X)


@pytest.mark.parametrize("method", LINEAR)
def test_dask_gives_the_answer_in_memory(method):
    lazy = da.from_array(B, chunks=((40, 0, 59, 1), 3))
    Z, expected = ce.standardize(lazy, method), ce.standardize(B, method)
    for found, wanted in [(Z.values, expected), (Z.inverse_transform(), B)]:
        assert isinstance(found, da.Array)
        assert_allclose(found.compute(), wanted, atol=1e-12)
    assert_array_equal(expected.transform(lazy).values.compute(), expected)
    assert "Standardized" in repr(Z)


def test_dask_is_read_once_and_never_gathered():
    reads = []

    def read(block):
        reads.append(len(block))
        return block

    lazy = da.from_array(B, chunks=(25, 8)).map_blocks(read, meta=np.empty((0, 0)))
    Z = ce.standardize(lazy, "zscore")
    assert reads == [25] * 4
    Z[:10].compute()
    assert reads == [25] * 5


def test_kmeans_streams_lazy_standardised_data():
    Z, plain = ce.standardize(da.from_array(B, chunks=30)), ce.standardize(B)
    found, expected = (ce.kmeans(data, 2, init=plain[[0, 50]]) for data in (Z, plain))
    assert isinstance(found.labels, da.Array)
    assert isinstance(found.predict(Z), da.Array)
    assert_allclose(found.centers, expected.centers)


def test_dask_refusals():
    X = B.copy()
    X[77, 2] = np.nan
    lazy = da.from_array(X, chunks=25)
    with pytest.raises(ValueError, match="row 77, column 2 is missing"):
        ce.standardize(lazy)
    with pytest.raises(ValueError, match="cannot run on a Dask array"):
        ce.standardize(lazy, "rank")
    with pytest.raises(ValueError, match="missing"):
        ce.standardize(B).transform(lazy).values.compute()


def test_memory_maps_stream(tmp_path):
    X = R(0).random((500_000, 4), np.float32)
    np.save(tmp_path / "in.npy", X)
    source = np.load(tmp_path / "in.npy", mmap_mode="r")
    out = np.lib.format.open_memmap(tmp_path / "out.npy", "w+", np.float64, X.shape)
    expected = ce.standardize(X, "zscore")
    tracemalloc.start()
    Z = ce.standardize(source, "zscore", out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 3
    assert Z.values is out
    assert_array_equal(out, expected)


def test_ranks_of_many_short_columns_stay_within_their_columns():
    X = R(0).integers(0, 3, (9, 2500)) + 2.0 * np.arange(2500)  # each ends where the next starts
    X[1:][R(1).random((8, 2500)) < 0.2] = np.nan
    ranked = ce.standardize(X, "rank", missing="keep")
    assert_array_equal(ranked, stats.rankdata(X, axis=0, nan_policy="omit"))
    assert_array_equal(ranked.transform(X), ranked)
    assert_array_equal(ranked.inverse_transform(), X)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("n", [1000, 1001, 30_000])
def test_long_tables_in_either_layout(n, order):
    X, out = R(0).normal(5, [1, 2, 3], (n, 3)), np.empty((n, 3), order=order)
    Z = ce.standardize(X, "zscore", out=out)
    assert_allclose(out, stats.zscore(X, ddof=1), atol=1e-12)
    assert_allclose(Z.inverse_transform(), X, atol=1e-12)

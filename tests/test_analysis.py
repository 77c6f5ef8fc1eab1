import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist
from sklearn.cluster import KMeans
from sklearn.datasets import load_wine
from sklearn.metrics import adjusted_rand_score

import cluster_ext as ce
from tests.samples import B_LABELS, B, P, R, same_partition

quick = partial(ce.analyze, n_resamples=39, n_splits=3)
FRAME = pd.DataFrame(B, columns=list("abcdefgh"))
CLOUD = R(0).normal(size=(150, 4)) + 2 * R(1).normal(size=(150, 1))


def cautions(result):
    return " ".join(result.cautions)


def test_the_defaults_find_the_three_cultivars():
    X, cultivar = load_wine(return_X_y=True, as_frame=True)
    result = ce.analyze(X, outside=cultivar)
    assert result.k == 3 and adjusted_rand_score(cultivar, result.labels) > 0.85
    assert result.structure.pvalue < 0.01 and result.replication.adjusted_rand > 0.7
    assert result.description.crosstabs["target"].to_numpy().sum() == 178

    scaled = X / np.ptp(X, axis=0)
    seeds = scaled.groupby(hierarchy.cut_tree(hierarchy.ward(scaled), 3).ravel()).mean()
    np.testing.assert_array_equal(result.labels, KMeans(3, init=seeds, tol=0).fit_predict(scaled))
    np.testing.assert_allclose(result.centers, X.groupby(result.labels).mean())
    np.testing.assert_array_equal(result.predict(X.iloc[:, ::-1]), result.labels)


def test_one_cloud_is_one_cluster():
    result = quick(CLOUD)
    assert result.k == 1 and not result.labels.any() and result.replication is None
    assert "no significant structure" in result.summary()
    assert not result.predict(CLOUD + 100).any()


def test_segments_of_one_cloud_come_with_a_caution():
    for options in {"k": 3}, {"ks": [3]}, {"ks": range(2, 6)}:
        result = quick(CLOUD, **options)
        assert result.k > 1 and "slices of one cloud" in cautions(result)


def test_cars_rows_left_out_are_named():
    cars = ce.datasets.cars93()
    result = quick(cars, 3)
    np.testing.assert_array_equal(
        result.labels == -1, cars.select_dtypes("number").isna().any(axis=1)
    )
    assert "Chevrolet Astro" in result.decisions["rows"] and "luggage_room (11)" in cautions(result)
    assert {*result.set_aside, *result.data.columns} == set(cars.columns)
    np.testing.assert_array_equal(result.predict(cars), result.labels)


def test_a_messy_frame_gives_the_clean_answer_in_pandas_and_polars():
    messy = FRAME.to_dict("list") | {
        "a": [f"${value!r}" for value in FRAME["a"]],
        "id": list(range(100)),
        "name": [f"n{i}" for i in range(100)],
        "day": list(pd.date_range("2020", periods=100).date),
        "unit": [1] * 100,
    }
    first, second, clean = quick(pd.DataFrame(messy)), quick(pl.DataFrame(messy)), quick(FRAME)
    assert first.summary() == second.summary()
    np.testing.assert_array_equal(first.data, clean.data)
    assert same_partition(first.labels, B_LABELS)
    assert all(
        f"{name} (" in first.decisions["variables"] for name in ("a", "id", "name", "day", "unit")
    )


def test_missing_values():
    X = FRAME.copy()
    X.loc[3, "b"] = X.loc[7] = np.nan
    assert np.flatnonzero(quick(X).labels < 0).tolist() == [3, 7]
    filled = quick(X, missing="median")
    assert np.flatnonzero(filled.labels < 0).tolist() == [7]
    assert filled.data.loc[3, "b"] == X["b"].median()
    np.testing.assert_array_equal(filled.predict(X), filled.labels)
    with pytest.raises(ValueError, match=r"column 'b' of X .* row 3 is missing"):
        quick(X.drop(7), missing="raise")
    with pytest.raises(ValueError, match="too few rows of X are complete"):
        quick(FRAME.mask(R(0).random(B.shape) < 0.3))


def test_masked_cells_are_missing():
    X = np.ma.masked_equal(np.r_[B, [[-999] + [0] * 7]], -999)
    assert quick(X).labels[-1] == -1


def test_outliers_are_flagged_or_trimmed():
    X = np.r_[[[np.nan] * 8], B, [[-999] + [0] * 7]]
    flagged, trimmed = quick(X), quick(X, outliers="trim")
    assert 101 in flagged.outliers.rows and flagged.labels[101] >= 0
    assert "more than double the range of column 0" in cautions(flagged)
    assert trimmed.labels[101] == -1 and trimmed.k == 2
    assert quick(X, outliers="ignore").outliers is None


def test_signs_of_a_misread_file():
    totalled = quick(np.r_[B, [B.sum(axis=0)]])
    assert totalled.labels[-1] == -1 and "totals" in cautions(totalled)
    assert "header=None" in cautions(quick(pd.DataFrame(B[1:], columns=B[0].astype(str))))
    assert "spreadsheet's dates" in cautions(quick(FRAME.assign(joined=45000 + 7 * np.arange(100))))
    assert "known classes" in cautions(quick(FRAME.assign(target=B_LABELS)))
    assert "row 99 holds 'x'" in cautions(quick(FRAME.assign(z=["1", "2", "3"] * 33 + ["x"])))
    assert not quick(FRAME).cautions


def test_standardising_waits_for_a_marked_difference():
    assert quick(B).standardized.method == "none"
    stretched = quick(B * 10.0 ** np.arange(8))
    np.testing.assert_allclose(stretched.data, B / np.ptp(B, axis=0))
    assert "range of column 7" in stretched.decisions["standardisation"]
    np.testing.assert_allclose(quick(B, standardize="zscore").data.std(), 1)


def test_variable_weights_give_the_same_distances_on_any_scale():
    X = B[::2, :3] * [1, 30, 900]
    found = ce.variable_weights(X, rng=0)
    ours, expected = pdist(quick(X, variable_weights=found).data), pdist(X, w=found.weights)
    np.testing.assert_allclose(ours / ours.max(), expected / expected.max())
    named = quick(FRAME, columns=["a", "b"], variable_weights={"b": 4, "a": 1})
    np.testing.assert_allclose(named.data, B[:, :2] * [1, 2])


@pytest.mark.parametrize(
    "options",
    [
        {"method": "kmeans"},
        {"method": "diana"},
        {"method": "flexible", "beta": -0.4, "refine": True},
        {"method": "average", "metric": "cityblock"},
        {"method": lambda X, k: KMeans(k, random_state=0).fit(X), "ks": [1, 2, 3]},
        {"rules": "silhouette", "null": "normal"},
        {"null": None, "n_splits": 0},
        {"variable_weights": "optimal"},
    ],
)
def test_any_step_can_be_overridden(options):
    result = quick(FRAME + 1e9, **options)
    assert same_partition(result.labels, B_LABELS) and all(result.decisions.values())
    np.testing.assert_array_equal(result.predict(B + 1e9), result.labels)


@pytest.mark.parametrize(
    ("options", "fitted"),
    [
        ({}, {}),
        ({"metric": "minkowski", "p": 1}, {}),
        ({"metric": "seuclidean"}, {"V": CLOUD.var(axis=0, ddof=1)}),
        ({"metric": "mahalanobis"}, {"VI": np.linalg.inv(np.cov(CLOUD.T))}),
    ],
)
def test_without_centroids_new_rows_follow_the_nearest_row(options, fitted):
    result, new = quick(CLOUD, 6, method="complete", **options), 3 * R(5).normal(size=(40, 4))
    expected = result.labels[cdist(new, CLOUD, **options, **fitted).argmin(axis=1)]
    np.testing.assert_array_equal(result.predict(new), expected)


def test_the_result_repeats_and_pickles():
    result = quick(FRAME, workers=1)
    with ThreadPoolExecutor(2) as pool:
        assert quick(FRAME, workers=3, executor=pool).summary() == result.summary()
    copy = pickle.loads(pickle.dumps(result))
    assert repr(copy) == result.summary() and copy.predict(FRAME[:0]).shape == (0,)


def test_large_data_show_progress_and_state_each_sample(capsys):
    groups = np.arange(12_000) % 3
    result = quick(R(0).normal(size=(12_000, 5)) + 12 * np.eye(5)[groups])
    assert same_partition(result.labels, groups) and "100%" in capsys.readouterr().err
    for step in "test of structure", "number of clusters", "replication":
        assert "random sample of" in result.decisions[step]


@pytest.mark.parametrize(
    ("X", "options", "error", "message"),
    [
        (P, {}, ValueError, "at least 6 rows"),
        (np.ones((9, 2)), {}, ValueError, "constant"),
        (np.repeat(P[:2], 5, axis=0), {"k": 3}, ValueError, "2 distinct rows"),
        (ce.Dissimilarity(pdist(B)), {}, TypeError, "use agglomerate"),
        (B, {"standardise": "range"}, TypeError, "did you mean 'standardize'"),
        (B, {"n_clusters": 2}, TypeError, "did you mean 'k'"),
        (B, {"weights": np.ones(8)}, TypeError, "variable_weights"),
        (B, {"missing": "mean"}, ValueError, "missing must be one of"),
        (B, {"refine": True, "metric": "cosine"}, ValueError, "Euclidean"),
        (B, {"n_resamples": 9}, ValueError, "too few"),
        (B, {"variable_weights": [1, 2]}, ValueError, "8 values"),
    ],
)
def test_bad_input(X, options, error, message):
    with pytest.raises(error, match=message):
        quick(X, **options)


def test_the_data_are_clustered_once_when_the_test_overrules_a_rule():
    X, calls = R(0).normal(size=(90, 2)) + 12 * np.repeat(np.eye(3, 2), 30, axis=0), []

    def ward(data, k):
        calls.append(k)
        return ce.agglomerate(data)

    assert ce.choose_k(X, rules="beale").k == 1
    result = ce.analyze(X, method=ward, rules="beale", n_resamples=19, n_splits=0)
    assert (result.k, result.choice.ks[0], len(calls)) == (3, 1, 1)

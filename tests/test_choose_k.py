"""The choice of k: rules' picks, the vote, the answer 1, and awkward data."""

import pickle
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.spatial.distance import pdist

import cluster_ext as ce
from cluster_ext.stopping.rules import CLASSIC, RULES
from tests.samples import B_LABELS, B, P, R, same_partition

FOUR_LABELS = np.arange(120) // 30
FOUR = 12 * np.eye(4)[FOUR_LABELS] + R(0).normal(size=(120, 4))
QUICK = {"rules": "all", "test": False, "n_resamples": 4, "rng": 0}


def test_default_on_milligans_sets():
    design = ce.simulate.milligan_design(rng=7)
    hits = [ce.choose_k(each.X, n_resamples=39, rng=0, workers=1).k == each.k for each in design]
    assert np.mean(hits) >= 0.93


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.normal(size=(80, 4)),
        lambda rng: rng.normal(size=(80, 4)) + 2 * rng.normal(size=(80, 1)),
        lambda rng: rng.random((80, 2)),
        lambda rng: rng.lognormal(size=(80, 4)),
        lambda rng: rng.standard_t(3, (80, 4)),
        lambda rng: rng.integers(1, 6, (80, 4)),
    ],
)
def test_default_on_single_clouds(draw):
    choices = [ce.choose_k(draw(R(seed)), rng=seed, workers=1) for seed in range(10)]
    ones = [choice for choice in choices if choice.k == 1]
    assert len(ones) >= 9
    assert ones[0].structure.pvalue > 0.05 and not ones[0].labels.any() and not ones[0].at_edge


def test_weak_evidence_in_a_small_sample_is_tentative():
    design = ce.simulate.milligan_design(4, ks=[2], sizes=["10%"], ds=[4], rng=0)
    weak = [each for each in design if ce.choose_k(each.X, rng=0).tentative]
    choice = ce.choose_k(weak[0].X, rng=0)
    assert choice.k == 2 and choice.structure.pvalue > 0.05 and "tentative" in repr(choice)
    assert ce.choose_k(weak[0].X, alpha=0.05, rng=0).k == 1


def test_rules_pick_from_two_once_structure_is_found():
    assert ce.choose_k(FOUR, test=False).picks["duda_hart"] == 1
    assert ce.choose_k(FOUR, n_resamples=19, rng=0).picks["duda_hart"] == 4


def test_the_good_rules_agree_on_clear_groups():
    choice = ce.choose_k(FOUR, ks=range(2, 9), rules="all", n_resamples=19, rng=0)
    assert choice.k == 4 and same_partition(choice.labels, FOUR_LABELS)
    good = [
        "calinski_harabasz",
        "duda_hart",
        "c_index",
        "gamma",
        "beale",
        "ccc",
        "point_biserial",
        "g_plus",
        "mojena",
        "davies_bouldin",
        "stepsize",
        "sneath",
        "tau",
        "silhouette",
        "krzanowski_lai",
        "pseudo_t2",
        "dunn",
        "sd",
        "gap",
        "frey",
        "begovich_kane",
        "wong_schaack",
        "d_index",
        "det_ratio_second",
        "trace_w_second",
    ]
    assert {rule: choice.picks.get(rule) for rule in good} == dict.fromkeys(good, 4)
    assert len(CLASSIC) == 27


def test_picks_follow_from_the_values():
    choice = ce.choose_k(R(3).random((70, 3)), ks=range(1, 13), **QUICK)
    values, picks = choice.values, choice.picks
    for rule in "silhouette", "ccc", "stepsize", "log_p", "generalized_distance", "tau":
        assert picks[rule] == values[rule].idxmax()
    for rule in "c_index", "s_dbw", "mcclain_rao", "sd":
        assert picks[rule] == values[rule].idxmin()
    for rule in "scott_symons", "marriott", "trace_winv_b", "log_ss_ratio", "det_ratio":
        assert picks[rule] == values[rule].diff().abs().idxmax()
    assert picks["marriott_second"] == values.marriott.diff().diff().shift(-1).idxmax()
    assert picks["hartigan"] == (values.hartigan <= 10).idxmax()
    assert picks["duda_hart"] == 1


@pytest.mark.parametrize("X", [B + 100, B + 1e9, B * 1e200, B * 1e-200])
def test_shifts_and_scales_change_no_pick(X):
    expected, choice = (ce.choose_k(data, ks=range(1, 8), **QUICK) for data in (B, X))
    if X.min() > 50:
        pd.testing.assert_frame_equal(choice.values, expected.values, rtol=1e-5)
    else:  # SD adds a length's inverse to another's, so only its pick is free of scale
        pd.testing.assert_series_equal(choice.values.gap, expected.values.gap)
    assert (choice.picks, choice.skipped) == (expected.picks, expected.skipped)


@pytest.mark.parametrize(
    ("data", "rule", "reason"),
    [
        (np.c_[B, np.full(100, 0.1)], "ratkowsky_lance", "constant"),
        (np.c_[B, B @ np.arange(8) / 7], "scott_symons", "singular"),
        (R(0).normal(size=(12, 30)), "marriott", "singular"),
        (B[:, :1], None, None),
        (np.repeat(P[:3], 9, axis=0), "wolfe", None),
        (np.full((9, 2), 0.1), "calinski_harabasz", "equal"),
        (np.eye(9), "gamma", "equal"),
        (P[:2], "silhouette", "own cluster"),
        (P[:3], "log_p", None),
        (ce.Dissimilarity(pdist(B)), "ccc", "coordinates"),
        (ce.Dissimilarity(np.zeros(10)), "gamma", "equal"),
    ],
)
def test_undefined_rules_say_why_and_the_shape_is_the_same(data, rule, reason):
    choice = ce.choose_k(data, rules="all", n_resamples=19, rng=0)
    assert choice.values.shape == (len(choice.ks), len(RULES))
    assert sorted([*choice.picks, *choice.skipped.keys() - {"structure_test"}]) == sorted(RULES)
    assert choice.k in choice.ks
    if reason:
        assert reason in choice.skipped[rule] and f"{rule} skipped" in repr(choice)
        assert choice.values[rule].isna().all()


def test_degenerate_data_get_sensible_answers():
    assert ce.choose_k(np.full((9, 2), 0.1)).k == ce.choose_k(P[:2]).k == 1
    assert ce.choose_k(np.c_[B, np.ones(100)], rng=0).k == 2
    assert ce.choose_k(np.repeat(FOUR[::40], 20, axis=0), ks=range(2, 9)).k == 3
    nothing = ce.choose_k(ce.Dissimilarity(pdist(B)), rules="ccc")
    assert (nothing.k, nothing.labels, nothing.at_edge) == (None, None, False)


def test_every_way_to_give_the_partitions():
    rules, tree = ["classic", "silhouette"], ce.agglomerate(FOUR)
    expected = ce.choose_k(FOUR, ks=range(2, 7), rules=rules).values
    for arguments in (tree,), (FOUR, tree), (FOUR, lambda X, k: ce.agglomerate(X)):
        values = ce.choose_k(*arguments, ks=range(2, 7), rules=rules).values
        pd.testing.assert_frame_equal(values, expected)
    for method in [tree.cut(k) for k in range(7, 1, -1)], lambda X, k: tree.cut(k):
        choice = ce.choose_k(FOUR, method, ks=range(2, 7), rules=rules)
        heights = ["mojena", "stepsize"]
        pd.testing.assert_frame_equal(
            choice.values.drop(columns=heights), expected.drop(columns=heights)
        )
        assert "heights of a tree" in choice.skipped["mojena"]
    assert "method's name" in ce.choose_k(tree, rules="gap").skipped["gap"]


def test_kmeans_partitions():
    given = ce.choose_k(FOUR, [ce.kmeans(FOUR, k, rng=0) for k in range(2, 9)], rng=0)
    named = ce.choose_k(FOUR, "kmeans", rng=0)
    assert given.k == named.k == 4 and same_partition(named.labels, FOUR_LABELS)
    assert "nested" in named.skipped["duda_hart"]


def test_dissimilarities_metrics_and_frames():
    from_rows = ce.choose_k(FOUR, "average", metric="cityblock", rng=0)
    stored = ce.choose_k(ce.Dissimilarity(pdist(FOUR, "cityblock")), "average", rng=0)
    pd.testing.assert_frame_equal(from_rows.values, stored.values)
    assert from_rows.k == stored.k == 4
    assert ce.choose_k(ce.Dissimilarity(pdist(R(0).normal(size=(80, 3)))), rng=0).k == 1
    for frame in pd.DataFrame(FOUR).astype("Float64"), pl.DataFrame(FOUR):
        assert ce.choose_k(frame, "kmeans", ks=range(2, 7), rng=0).k == 4
    mixed = pd.DataFrame(FOUR).assign(kind=np.array(list("abcd"))[FOUR_LABELS])
    assert ce.choose_k(mixed, "average", metric="gower", rng=0).k == 4


def test_rows_that_the_tree_dropped():
    choice = ce.choose_k(np.r_[[[np.nan] * 8], B], missing="drop", rng=0)
    assert choice.labels.tolist() == [-1, *B_LABELS]


def test_edges_are_flagged():
    short = ce.choose_k(FOUR, ks=[2, 3, 4])
    assert short.at_edge and "calinski_harabasz" in short.rules_at_edge and "edge" in repr(short)
    assert short.structure is None
    assert not ce.choose_k(FOUR, ks=range(2, 6)).at_edge
    assert ce.choose_k(B, ks=range(2, 6)).at_edge
    assert ce.choose_k(FOUR, ks=[2, 4, 9]).k == 4


def test_named_rules_vote_alone_and_the_first_breaks_ties():
    cloud = R(0).random((60, 3))
    choice = ce.choose_k(cloud, rules=["trace_w", "c_index"])
    assert choice.structure is None and choice.k == choice.picks["trace_w"] == 2
    assert ce.choose_k(cloud, rules=["c_index", "trace_w"]).k == choice.picks["c_index"] > 2
    assert ce.choose_k(cloud, rules="c_index", test=True, rng=0).k == 1
    assert ce.choose_k(FOUR, rules="duda_hart", thresholds={"duda_hart": 100}).k == 1


def test_samples_are_declared():
    X = np.tile(FOUR, (10, 1)) + R(1).normal(size=(1200, 4)) / 2
    rules = ["calinski_harabasz", "c_index", "silhouette"]
    choice = ce.choose_k(X, rules=rules, max_rows=100, test=True, n_resamples=19, rng=0)
    assert choice.sampled == {"c_index": 100, "silhouette": 1000, "structure_test": 1000}
    assert choice.votes == {4: 3} and "sample of 100 rows" in repr(choice)
    exact = ce.choose_k(X, rules=rules, max_rows=None)
    assert not exact.sampled
    np.testing.assert_allclose(choice.values, exact.values, atol=0.05)


def test_seeds_threads_and_executors():
    def gaps(**how):
        return ce.criteria.gap(B, ks=[1, 2, 3], n_resamples=8, **how).gap

    first = gaps(rng=1, workers=1)
    assert np.array_equal(first, gaps(rng=1, workers=7))
    assert not np.array_equal(first, gaps(rng=2))
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert np.array_equal(first, gaps(rng=1, executor=pool))
        assert ce.criteria.perturbation(B, n_resamples=4, executor=pool).k == 2


def test_gap_and_perturbation():
    assert ce.criteria.gap(R(0).random((60, 3)), n_resamples=20, rng=0).k == 1
    assert ce.criteria.gap(FOUR, "kmeans", ks=[3, 4, 5], n_resamples=5, null="box", rng=0).k == 4
    assert ce.criteria.gap(FOUR, ks=[3], n_resamples=5, rng=0).k is None
    calm, stormy = (
        ce.criteria.perturbation(FOUR, noise=noise, n_resamples=20, rng=0)
        for noise in (0.5, [1, 1, 50, 50])
    )
    assert calm.shares[4] == 1 > stormy.shares[4]
    assert sum(stormy.shares.values()) == pytest.approx(1)


def test_modes_and_their_bootstrap():
    result = ce.criteria.wong_schaack(FOUR, neighbours=range(8, 40, 4))
    counted = [ce.agglomerate(FOUR, "density", k=k).n_modes for k in range(8, 40, 4)]
    assert result.k == 4 and result.modes.tolist() == counted
    assert ce.criteria.wong_schaack(ce.Dissimilarity(pdist(FOUR))).k == 4
    assert ce.criteria.wong_schaack(R(0).normal(size=(200, 4))).k == 1
    line = R(0).normal(size=(100, 1)) + 10 * B_LABELS[:, None]
    one, two = (ce.criteria.wong_schaack(line, at_most=m, n_resamples=39, rng=0) for m in (1, 2))
    assert one.pvalue <= 0.05 < two.pvalue


def test_the_result_is_frozen_and_pickles():
    choice = ce.choose_k(B, n_resamples=19, rng=0)
    assert repr(pickle.loads(pickle.dumps(choice))) == repr(choice)
    with pytest.raises(AttributeError):
        choice.k = 3


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"rules": "elbow"}, ValueError, "rules must be one of"),
        ({"rules": []}, ValueError, "at least one rule"),
        ({"ks": [0, 2]}, ValueError, "each of ks must be from 1 to 100"),
        ({"ks": [2.5]}, TypeError, "integer"),
        ({"ks": [2, 3], "test": True}, ValueError, "ks must hold both"),
        ({"n_resamples": 9}, ValueError, "no p-value can be as small"),
        ({"thresholds": {"gamma": 1}}, ValueError, "no rule in use"),
        ({"weights": np.ones(100)}, TypeError, "no weights"),
        ({"method": 3}, TypeError, "method must be"),
        ({"method": ce.agglomerate(P)}, ValueError, "tree has 5 leaves"),
        ({"method": [B_LABELS, 1 - B_LABELS]}, ValueError, "two of the partitions"),
        ({"method": [B_LABELS], "ks": [3]}, ValueError, "no partition given"),
        ({"method": [np.r_[-1, B_LABELS[1:]]]}, ValueError, "leaves out row 0"),
    ],
)
def test_bad_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        ce.choose_k(B, **arguments)


def test_rules_see_the_metrics_options_beside_a_callable():
    X = R(0).normal(size=(30, 3))
    labels, measure = np.arange(30) % 2, {"metric": "minkowski", "p": 1}
    choice = ce.choose_k(X, lambda data, k, p: labels, ks=[2], rules="silhouette", **measure)
    expected = ce.criteria.silhouette(X, labels, metric="cityblock")
    assert choice.values.loc[2, "silhouette"] == pytest.approx(expected)

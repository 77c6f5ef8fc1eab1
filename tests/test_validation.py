import pickle
from itertools import permutations
from math import comb

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats
from scipy.spatial.distance import pdist, squareform

import cluster_ext as ce
from cluster_ext._core.hypergeometric import log_upper_tails
from tests.samples import B_LABELS, B, R

V = ce.validation
IRIS = ce.datasets.iris()
MEASURES, SPECIES = IRIS.iloc[:, :4], IRIS["species"]
NOISE = R(9).normal(size=(150, 2))


@pytest.mark.parametrize("kind", ["observations", "dissimilarity", "labels"])
def test_hubert_baker_against_every_permutation(kind):
    X, classes = R(0).normal(size=(7, 2)), np.array([0, 0, 0, 1, 1, 2, 2])
    clusters = np.array([0, 0, 1, 1, 1, 1, 2])
    A = squareform(pdist(clusters[:, None]) == 0 if kind == "labels" else pdist(X))
    every = np.array(list(permutations(classes)))
    sums = ((every[:, :, None] == every[:, None]) * A).sum(axis=(1, 2))
    data = {"observations": X, "dissimilarity": ce.Dissimilarity(pdist(X)), "labels": clusters}
    result = V.hubert_baker(data[kind], classes, rng=0)
    assert (result.statistic, result.expected, result.sd) == pytest.approx(
        (sums[0], sums.mean(), sums.std())
    )
    exact = np.mean(sums >= sums[0] if kind == "labels" else sums <= sums[0] + 1e-9)
    assert result.pvalue == pytest.approx(exact, abs=0.05)


@pytest.mark.parametrize("scale", [1, 1e200, 1e-200])
def test_hubert_baker_on_iris(scale):
    result = V.hubert_baker(MEASURES * scale, SPECIES, n_resamples=99, rng=0)
    assert (result.statistic / scale, result.z) == pytest.approx((7033.84796594852, -78.65112862))
    assert result.pvalue == 0.01


def test_hubert_baker_leaves_out_unclustered_rows():
    partial = np.where(np.arange(100) % 3, B_LABELS, -1)
    kept = partial >= 0
    for data in B, B_LABELS:
        found = V.hubert_baker(data, partial, n_resamples=9, rng=0)
        assert repr(found) == repr(V.hubert_baker(data[kept], partial[kept], n_resamples=9, rng=0))
    with pytest.raises(ValueError, match="partition must divide"):
        V.hubert_baker(B, np.zeros(100))


@pytest.mark.parametrize("stored", [False, True])
def test_hubert_baker_over_many_tiles(stored):
    X, classes = R(0).normal(size=(500, 3)), np.r_[R(1).choice(3, 499, p=[0.7, 0.2, 0.1]), 3]
    d = pdist(X, "cityblock")
    data = ce.Dissimilarity(d) if stored else X
    result = V.hubert_baker(data, classes, metric="cityblock", n_resamples=1)
    assert result.statistic == pytest.approx(2 * d[pdist(classes[:, None]) == 0].sum(), rel=1e-12)


def test_hubert_baker_draws_tables_that_have_the_exact_moments():
    clusters, classes = (R(k).choice(k, 5000, p=R(k).dirichlet([3] * k)) for k in (3, 5))
    result = V.hubert_baker(clusters, classes, rng=0)
    assert result.null_distribution.mean() == pytest.approx(result.expected, abs=0.1 * result.sd)
    assert result.null_distribution.std() == pytest.approx(result.sd, rel=0.1)


@pytest.mark.parametrize("container", [dict, pd.DataFrame, pl.DataFrame])
def test_outside_variables_match_scipy(container):
    age, labels = R(0).normal(size=150) + np.arange(150) / 200, np.arange(150) // 50
    age[7], labels[9] = np.nan, -1
    pet, code = R(1).choice(["cat", "dog", "fish"], 150), R(2).integers(0, 40, 150)
    variables = container({"age": age + 1e6, "pet": pet, "code": code, "flat": np.ones(150)})
    table = V.outside_variables(labels, variables, clustered=NOISE, categorical="code")
    F = stats.f_oneway(*(age[labels == g] for g in range(3)), nan_policy="omit")
    chi = stats.chi2_contingency(pd.crosstab(labels, pet).iloc[1:])
    np.testing.assert_allclose(table["statistic"][:2], [F.statistic, chi.statistic])
    np.testing.assert_allclose(table["pvalue"][:2], [F.pvalue, chi.pvalue])
    assert table["n"].tolist() == [148, 149, 149, 149]
    assert table["sparse"].tolist() == [False, False, True, False]
    assert table["adjusted_pvalue"].min() == pytest.approx(3 * table["pvalue"].min())
    assert table.loc["flat", ["pvalue", "adjusted_pvalue"]].isna().all()


def test_anova_and_chi_square_fix_the_kind():
    assert V.chi_square(SPECIES, np.arange(150) % 2, clustered=NOISE)["pvalue"].item() == 1
    with pytest.raises(TypeError, match="'species' holds categories"):
        V.anova(np.arange(150) % 2, SPECIES, clustered=NOISE)


def test_manova():
    result = V.manova(SPECIES, MEASURES, clustered=NOISE)  # R's summary(manova(), "Wilks")
    assert (result.wilks_lambda, result.statistic) == pytest.approx((0.0234386, 199.145), rel=1e-5)
    assert (result.df, result.df_error) == (8, 288)
    one = MEASURES.iloc[:, 1]
    assert V.manova(SPECIES, one, clustered=NOISE).pvalue == pytest.approx(
        stats.f_oneway(*one.to_numpy().reshape(3, 50)).pvalue, rel=1e-9, abs=0
    )
    with pytest.raises(ValueError, match="collinear"):
        V.manova(SPECIES, np.c_[one, 2 * one], clustered=NOISE)


@pytest.mark.parametrize("test", [V.outside_variables, V.anova, V.chi_square, V.manova])
@pytest.mark.parametrize(
    ("variables", "clustered"),
    [
        (MEASURES.iloc[:, :1], MEASURES),
        ({MEASURES.columns[0]: NOISE[:, 0]}, MEASURES),
        (MEASURES.to_numpy()[:, 2], ce.standardize(MEASURES)),
        (-np.log(MEASURES.to_numpy()), MEASURES),
        (MEASURES.sum(axis=1), MEASURES),
        (MEASURES.to_numpy(), ce.principal_components(MEASURES, 4)),
    ],
)
def test_clustered_variables_are_refused(test, variables, clustered):
    with pytest.raises(ValueError, match="must not have been clustered"):
        test(SPECIES, variables, clustered=clustered)


@pytest.mark.parametrize("gaps", [0, 0.3, 0.97])
def test_refusal_rests_on_all_the_rows(gaps):
    X, labels = R(0).normal(size=(1500, 3)), np.arange(1500) % 3
    missing = np.where(R(1).random(1500) < gaps, np.nan, 0)
    missing[-2:] = 0
    for values, reason in (np.exp(-X[:, 1]), "column 1 of"), (X @ [1, 2, 3], "a linear"):
        variables = {"fair": R(2).normal(size=1500), "copy": values + missing}
        with pytest.raises(ValueError, match=f"'copy' was: it is {reason}"):
            V.anova(labels, variables, clustered=X)
        variables["copy"][-1] += 50
        assert V.anova(labels, variables, clustered=X)["pvalue"].notna().all()


@pytest.mark.parametrize("seed", range(20))
def test_chi_square_is_sparse_by_cochrans_rule(seed):
    labels, codes = (R([seed, k]).choice(k, 120, p=R([k, seed]).dirichlet([4] * k)) for k in (3, 4))
    peer = stats.chi2_contingency(pd.crosstab(labels, codes))
    found = V.chi_square(labels, codes, clustered=NOISE[:120]).iloc[0]
    assert (found["pvalue"], found["df"]) == pytest.approx((peer.pvalue, peer.dof))
    expected = peer.expected_freq
    assert found["sparse"] == (expected.min() < 1 or (expected < 5).mean() > 0.2)


def test_a_related_variable_is_not_refused():
    table = V.anova(SPECIES, MEASURES.iloc[:, 3], clustered=MEASURES.iloc[:, :3])
    assert table["statistic"].item() == pytest.approx(960.007, rel=1e-5)


def test_sneath():
    line = np.linspace(0, 1, 400)[:, None]
    halves = V.sneath(line, line[:, 0] > 0.5)
    assert halves.overlap == pytest.approx(0.083, abs=2e-3) and halves.pvalue > 0.3
    assert V.sneath(line, line[:, 0] > 0.5, overlap=0.3).pvalue < 1e-6
    assert V.sneath(MEASURES, SPECIES, ["setosa", "virginica"]).pvalue < 1e-6
    with pytest.raises(ValueError, match="clusters must name two"):
        V.sneath(MEASURES, SPECIES)
    with pytest.raises(ValueError, match="but 1 has one"):
        V.sneath(B, np.arange(100) // 99)


@pytest.mark.parametrize("conditional", [False, True])
def test_profiles_match_scipy(conditional):
    X, labels = R(0).integers(0, 9, (20, 2)), np.r_[[0] * 6, [1] * 11, 2, -1, -1]
    X[:6] += 7
    d, (i, j) = pdist(X), np.triu_indices(20, 1)
    named = V.validity_profiles(X, labels, found_in_data=False, conditional=conditional)
    found = V.validity_profiles(ce.Dissimilarity(d), labels, conditional=conditional)
    assert np.array_equal(named.thresholds, np.unique(d))
    joined = d <= named.thresholds[:, None]
    for g, size in enumerate(named.sizes):
        inside = (labels[i] == g).astype(int) + (labels[j] == g)
        A, C = (inside == 2).sum(), (inside == 1).sum()
        t, e, b = (joined[:, rows].sum(axis=1) for rows in (inside >= 0, inside == 2, inside == 1))
        compact = stats.hypergeom.sf(e - 1, 190 - C * conditional, A, t - b * conditional)
        isolated = stats.hypergeom.cdf(b, 190 - A * conditional, C, t - e * conditional)
        np.testing.assert_allclose(10 ** named.compactness[g], compact)
        np.testing.assert_allclose(10 ** named.isolation[g], isolated)
        np.testing.assert_allclose(10 ** found.isolation[g], (comb(20, size) * isolated).clip(0, 1))
    assert repr(pickle.loads(pickle.dumps(found))) == repr(found)


def test_profiles_over_many_tiles():
    X, labels = R(0).normal(size=(300, 2)), R(1).integers(-1, 3, 300)
    found = V.validity_profiles(X, labels, found_in_data=False, n_thresholds=13)
    d, (i, j) = ce.distance.pdist(X), np.triu_indices(300, 1)
    leaving = d[(labels[i] == 1) != (labels[j] == 1)]
    counts = (leaving <= found.thresholds[:, None]).sum(axis=1)
    expected = stats.hypergeom.cdf(counts, len(d), len(leaving), found.ranks)
    np.testing.assert_allclose(10 ** found.isolation[1], expected, rtol=1e-6)


@pytest.mark.parametrize("hits", [4000, 4990, 5001, 5100, 9000])
def test_tails_of_large_populations(hits):
    expected = stats.hypergeom.logsf(hits - 1, 40_000, 20_000, 10_000)
    found = log_upper_tails(np.array([[40_000.0, 20_000, 10_000, hits]]))
    assert found == pytest.approx([expected], abs=1e-8)

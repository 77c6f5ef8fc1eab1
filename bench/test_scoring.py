"""Scorers and simulations. A study of the size of Wong and Ho's should take under 30 seconds."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from cluster_ext import datasets, simulate
from cluster_ext.scoring import ClusterScorer, DiscriminantScorer, compare, hit_rates

SIZES = pytest.mark.parametrize("n", [150, 10_000, 100_000])


def audits(n=4356, d=100):
    """Skewed, correlated and often zero, as the lines of a tax return are."""
    rng = np.random.default_rng(0)
    latent = rng.normal(size=(n, 5)) @ rng.normal(size=(5, d)) / 3 + rng.normal(size=(n, d))
    X = np.exp(latent / 2) * (rng.random((n, d)) < rng.uniform(0.3, 1, d))
    amount = np.exp(X[:, :20].mean(axis=1) + rng.normal(size=n) / 2)
    return X, amount > np.quantile(amount, 0.88), amount, rng.integers(0, 3, n)


def test_study_4356x100_15_scorers_400_replicates(race):
    X, hit, amount, strata = audits()

    def check(result):
        assert result.rates.shape[:2] == (400, 16)
        assert result.summary().hit_rate["forward"] > 2 * result.base_rate

    options = {"train_size": 2500, "strata": strata, "weights": 1 + strata, "rng": 0}
    race(lambda: compare(X, hit, amount, n_resamples=400, **options), {}, check)


@SIZES
@pytest.mark.parametrize("call", ["fit", "decision_function"])
def test_discriminant(race, call, n):
    """Every variable enters, so that the models agree. Only our side ranks the variables."""
    X, hit = audits(n, 30)[:2]
    ours = DiscriminantScorer(max_variables=None, enter=1).fit(X, hit)
    theirs = LinearDiscriminantAnalysis("lsqr").fit(X, hit)
    arguments = (X, hit) if call == "fit" else (X,)

    def check(*answers):
        scores = [a.decision_function(X) if call == "fit" else a for a in answers]
        assert np.corrcoef(scores)[0, 1] == pytest.approx(1)

    peers = {"scikit-learn": lambda: getattr(theirs, call)(*arguments)}
    race(lambda: getattr(ours, call)(*arguments), peers, check)


@SIZES
def test_cluster_scorer_fit(race, n):
    X, hit, amount, _ = audits(n, 15)

    def check(scorer):
        assert_allclose(scorer.centers_, [X[scorer.labels_ == j].mean(axis=0) for j in range(5)])

    race(lambda: ClusterScorer(k=5).fit(X, hit, amount), {}, check)


@SIZES
def test_cluster_scorer_scores(race, n):
    X, scorer = audits(n, 15)[0], ClusterScorer(ratio="none").fit(*audits(2000, 15)[:2])

    def by_scipy():
        clusters = zip(scorer.centers_, scorer.sds_, strict=True)
        return -np.min([cdist([c], X, "seuclidean", V=sd**2)[0] for c, sd in clusters], axis=0)

    race(lambda: scorer.decision_function(X), {"SciPy": by_scipy}, assert_allclose)


@SIZES
def test_hit_rates(race, n):
    X, hit = audits(n, 30)[:2]
    scores = X.sum(axis=1)
    expected = hit[scores.argsort()[-n // 10 :]].mean()
    race(lambda: hit_rates(scores, hit, [10]), {}, partial(assert_allclose, expected))


@SIZES
@pytest.mark.parametrize("generator", ["milligan", "normal_mixture", "gamma_mixture"])
def test_simulate(race, generator, n):
    def check(*sets):
        for X, labels in sets:
            assert X.shape == (n, 8)
            assert_array_equal(np.bincount(labels), n // 5)

    blobs = {"scikit-learn": lambda: make_blobs(n, 8, centers=5, random_state=0)}
    peers = blobs if generator == "normal_mixture" else {}
    race(lambda: getattr(simulate, generator)(5, 8, n=n, rng=0), peers, check)


@pytest.mark.parametrize("n", [50, 500])
def test_recovery_study_of_108_sets(race, n):
    def check(study):
        assert len(study) == 4 * 108 and study.adjusted_rand.mean() > 0.9

    race(lambda: simulate.recovery_study(design=simulate.milligan_design(n=n, rng=0)), {}, check)


def test_five_datasets_292_rows(race):
    race(
        lambda: [getattr(datasets, name)() for name in datasets.__all__],
        {},
        lambda frames: assert_array_equal(sum(map(len, frames)), 292),
    )

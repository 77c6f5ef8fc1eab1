"""Indices that cluster many simulated data sets: the gap statistic, and perturbed copies."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from .._resampling import resample
from .candidates import cluster_and_measure
from .evidence import Evidence, Needs, Reading, Rerun, Undefined
from .nulls import Sampler, Uniform


def _rerun[T](e: Evidence, sampler: Sampler, judge: Callable[[Evidence], T], title: str) -> list[T]:
    """Cluster each draw as the data were, and judge its partitions."""
    if e.rerun is None:
        raise Undefined("it clusters new data, so it needs the method's name or a callable")
    clusterer, resampling = e.rerun
    nested = Rerun(clusterer, resampling._replace(executor=None, progress=False))
    task = partial(_judge_a_draw, sampler, judge, nested, e.ks, e.wanted, e.needs)
    return resample(task, rng=e.rng, workers=e.workers, description=title, **resampling._asdict())


def _judge_a_draw[T](
    sampler: Sampler,
    judge: Callable[[Evidence], T],
    rerun: Rerun,
    ks: np.ndarray,
    wanted: tuple[int, ...] | None,
    needs: Needs,
    index: int,
    rng: Generator,
) -> T:
    leaves, solutions = cluster_and_measure(sampler(rng), rerun.clusterer, ks.tolist(), rng, 1)
    e = Evidence.of(leaves, solutions, 1, wanted=wanted, needs=needs, rng=rng, rerun=rerun)
    return judge(e)


def _log_within(e: Evidence) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log(e.within) + 2 * np.log(e.pairs.unit)


def gap_curve(
    e: Evidence, reference: Callable[[np.ndarray], Sampler] = Uniform
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """ln tr W, the gap, and its standard error."""
    X = e.observations
    if not e.total:
        raise Undefined("all rows are equal")
    simulated = np.array(_rerun(e, reference(X), _log_within, "gap references"))
    observed = _log_within(e)
    errors = simulated.std(axis=0) * np.sqrt(1 + 1 / len(simulated))
    return observed, simulated.mean(axis=0) - observed, errors


def read_gap(e: Evidence, gaps: np.ndarray, errors: np.ndarray) -> Reading:
    """The key is the rise in the gap from k to k + 1, in standard errors."""
    rises = (e.following(gaps) - gaps) / e.following(errors)
    return Reading(gaps, np.where(gaps == np.inf, 0, rises))


def gap(e: Evidence) -> Reading:
    """Tibshirani, Walther and Hastie's gap, against data uniform on each variable's range."""
    return read_gap(e, *gap_curve(e)[1:])


def _add_noise(X: np.ndarray, noise: np.ndarray, rng: Generator) -> np.ndarray:
    return X + noise * rng.standard_normal(X.shape)


def perturbed_shares(
    e: Evidence, choose: Callable[[Evidence], int | None], needs: Needs, noise: np.ndarray | None
) -> np.ndarray:
    """The share of noisy copies of the data in which `choose` gives each k.

    By default the noise has a tenth of each variable's standard deviation.
    """
    X = e.observations
    if noise is None:
        offsets = X - X[0]
        reach = abs(offsets).max() or 1.0
        noise = (offsets / reach).std(axis=0, ddof=1) * reach / 10
    sampler = partial(_add_noise, X, noise)
    answers = _rerun(replace(e, needs=needs), sampler, choose, "perturbed copies")
    shares = np.array([answers.count(k) for k in e.ks.tolist()]) / len(answers)
    if not shares.any():
        raise Undefined("the rule gives no answer on any perturbed copy")
    return shares

"""The rules that simulate, each with its own settings and its own result."""

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._inputs.options import Seed, as_number, as_weights, look_up
from ..measures.pairs import MetricLike
from ..methods.dispatch import MethodLike
from .candidates import gather_evidence
from .evidence import Resampling, Undefined
from .nulls import NULLS
from .resampled import gap_curve, perturbed_shares, read_gap
from .rules import RULES


@dataclass(frozen=True, eq=False)
class Gap:
    """The gap statistic at each of `ks`. `k` is None if every one of them is too few."""

    k: int | None
    ks: np.ndarray
    gap: np.ndarray
    standard_error: np.ndarray
    log_w: np.ndarray  # ln tr W of the data

    def __repr__(self) -> str:
        rows = zip(self.ks, self.gap, self.standard_error, strict=True)
        lines = [f"k = {k}: {gap:.3f} ± {error:.3f}" for k, gap, error in rows]
        return "\n".join([f"Gap(k={self.k})", *lines])


@dataclass(frozen=True, eq=False)
class Perturbation:
    """The share of noisy copies that chose each k, and the k with the largest."""

    k: int
    shares: dict[int, float]


def gap(
    X: Any,
    method: MethodLike = "ward",
    *,
    ks: int | Iterable[int] | None = None,
    n_resamples: int = 100,
    null: str = "uniform",
    metric: MetricLike = "euclidean",
    rng: Seed = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
    **options: Any,
) -> Gap:
    """Tibshirani, Walther and Hastie's gap: how far ln tr W lies below its mean for one cloud.

    It chooses the smallest k whose gap is within a standard error of the next one's, or above it.
    `null` is one model of `structure_test`: "uniform" on each variable's range, or "box" along
    the principal axes, which suits correlated data. The other arguments are those of `choose_k`.
    Where a reference set has no scatter left, as at k = n, the gap and its error may be NaN.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(60, 2)) + np.repeat([[0], [8]], 30, axis=0)
    >>> gap(X, rng=0).k
    2
    """
    rule, reference = RULES["gap"], look_up(NULLS, null, "null")
    resampling = Resampling(n_resamples, executor, progress)
    e, _ = gather_evidence(X, method, ks, rule.needs, metric, options, resampling, rng, workers)
    try:
        with np.errstate(all="ignore"):
            log_w, gaps, errors = gap_curve(e, reference)
            reading = read_gap(e, gaps, errors)
    except Undefined as reason:
        raise ValueError(f"gap is undefined here: {reason}") from None
    try:
        k = rule.decide(e, reading)
    except Undefined:
        k = None
    return Gap(k, *(column[e.searched] for column in (e.ks, gaps, errors, log_w)))


def perturbation(
    X: Any,
    method: MethodLike = "ward",
    *,
    noise: Any = None,
    rule: str = "calinski_harabasz",
    ks: int | Iterable[int] | None = None,
    n_resamples: int = 100,
    metric: MetricLike = "euclidean",
    rng: Seed = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
    **options: Any,
) -> Perturbation:
    """Add normal error to the data many times, and count the answers that `rule` gives.

    This adapts Begovich and Kane's (1982) idea; the error model and the counting are our own.
    `noise` is the error's standard deviation, one for all variables or one for each; by default,
    a tenth of each variable's. The other arguments are those of `choose_k`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(60, 4)) + np.repeat([[0], [8]], 30, axis=0)
    >>> perturbation(X, noise=0.5, ks=[2, 3, 4], rng=0)
    Perturbation(k=2, shares={2: 1.0, 3: 0.0, 4: 0.0})
    """
    judge = look_up(RULES, rule, "rule")
    resampling = Resampling(n_resamples, executor, progress)
    e, _ = gather_evidence(X, method, ks, judge.needs, metric, options, resampling, rng, workers)
    try:
        if noise is not None:
            d = e.observations.shape[1]
            each = np.full(d, as_number(noise, "noise", 0)) if np.isscalar(noise) else noise
            noise = as_weights(each, d, "noise")
        shares = perturbed_shares(e, judge.answer, judge.needs, noise)[e.searched]
    except Undefined as reason:
        raise ValueError(f"perturbation is undefined here: {reason}") from None
    by_k = dict(zip(e.answers, shares.tolist(), strict=True))
    return Perturbation(e.answers[shares.argmax()], by_k)

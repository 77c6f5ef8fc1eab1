"""Monte Carlo tests of "these data are one cloud", with the search over k paid for."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .._inputs.dissimilarity import Dissimilarity
from .._inputs.incomplete import take_rows
from .._inputs.options import Seed, as_count, as_number
from .._inputs.seeds import as_generator
from .._resampling import resample
from .._thread_limits import one_thread
from .nulls import Sampler, coordinates_for, null_models
from .scores import ward_r_squared

# Clusters a data set into each of the ks and scores each partition. Large means structure.
type Score = Callable[[Any, Sequence[int], np.random.Generator], np.ndarray]

MAX_ROWS = 1000  # the largest n at which the default null is calibrated
_RESAMPLES_BETWEEN_LOOKS = 8
_TIE = 1e-9  # statistics this close, relatively, differ only by rounding


@dataclass(frozen=True, eq=False, repr=False)
class StructureTest:
    """The outcome of a test for cluster structure.

    Attributes
    ----------
    statistic : float
        For one k, the statistic itself. For several, its largest z-score over k.
    pvalue : float
        (1 + null values at least as large) / (1 + resamples).
    null_distribution : array
        `statistic` for each resample of the model `null`.
    null : str
        The model that explains the data best, and so sets `pvalue`.
    pvalues : dict
        The p-value under each model that was run.
    k : int
        Where the data depart most from that model. It is no estimate of the number of clusters.
    values : dict
        The raw statistic at each k.
    n_rows, n_tested : int
        Rows given, and rows used. They differ when `sampled`.
    """

    statistic: float
    pvalue: float
    null_distribution: np.ndarray
    null: str
    pvalues: dict[str, float]
    k: int
    values: dict[int, float]
    n_rows: int
    n_tested: int

    @property
    def sampled(self) -> bool:
        """Whether the test ran on a random sample of the rows."""
        return self.n_tested < self.n_rows

    def __repr__(self) -> str:
        sample = f", on a sample of {self.n_tested:,} of {self.n_rows:,} rows" * self.sampled
        return (
            f"StructureTest(statistic={self.statistic:.4g}, pvalue={self.pvalue:.4g}, "
            f"null={self.null!r}, n_resamples={len(self.null_distribution)}{sample})"
        )


def monte_carlo_test(
    data: Any,
    ks: Sequence[int],
    score: Score = ward_r_squared,
    *,
    null: Any = "unimodal",
    n_resamples: int = 999,
    max_rows: int | None = MAX_ROWS,
    stop_above: float | None = None,
    rng: Seed = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
) -> StructureTest:
    """Compare the scores of checked `data` with those of draws from each model.

    `ks` run from 2 to n − 1. Structure is shown only if every model is rejected, so the p-value is
    the largest of theirs. With `stop_above`, the test ends once that can no longer be as small.
    """
    n_resamples = as_count(n_resamples, "n_resamples")
    level = 1.0 if stop_above is None else as_number(stop_above, "stop_above", 0, 1)
    rng, n_rows = as_generator(rng), len(data)
    if max_rows is not None and n_rows > as_count(max_rows, "max_rows", max(ks) + 1):
        data = take_rows(data, np.sort(rng.choice(n_rows, max_rows, replace=False)))
    models = null_models(null, data)
    with one_thread():
        if isinstance(data, Dissimilarity) and not callable(null):
            data = coordinates_for(models, data)
        observed = np.asarray(score(data, ks, rng), float)
    if np.isnan(observed).all():
        raise ValueError(
            "the statistic is undefined on data at every k: the rows are all equal, "
            "or it needs a within-cluster scatter matrix and that is singular"
        )

    outcomes = {}
    for name, fit in models.items():
        with one_thread():
            sampler = fit(data)
        simulated = resample(
            partial(_score_a_draw, sampler, score, ks),
            n_resamples,
            rng=rng,
            workers=workers,
            executor=executor,
            progress=progress,
            description=f"{name} null",
            until=None if level == 1 else _Hopeless(observed, level * (n_resamples + 1)),
        )
        if np.isnan(np.array(simulated)).all():
            raise ValueError(f"the statistic is undefined on every draw from the {name} null")
        statistics, best = _search(np.array([observed, *simulated]))
        outcomes[name] = pvalue(statistics[0], statistics[1:]), statistics, best
        if outcomes[name][0] > level:
            break

    weakest = max(outcomes, key=lambda name: (outcomes[name][0], -outcomes[name][1][0]))
    p, statistics, best = outcomes[weakest]
    return StructureTest(
        float(statistics[0]),
        p,
        statistics[1:],
        weakest,
        {name: outcome[0] for name, outcome in outcomes.items()},
        int(ks[best]),
        dict(zip(map(int, ks), observed.tolist(), strict=True)),
        n_rows,
        len(data),
    )


def pvalue(observed: float, simulated: np.ndarray) -> float:
    """The upper tail, with the observed value counted among the simulated: never 0."""
    threshold = observed * (1 - _TIE * np.sign(observed))
    return (1 + int(np.count_nonzero(simulated >= threshold))) / (1 + len(simulated))


def _score_a_draw(
    sampler: Sampler, score: Score, ks: Sequence[int], index: int, rng: np.random.Generator
) -> np.ndarray:
    drawn = sampler(rng)
    try:
        return score(drawn, ks, rng)
    except ValueError as error:
        error.add_note(
            "This arose on a draw from the null, not on the data. If the metric needs values "
            "within the variables' ranges, use null='copula'."
        )
        raise


def _search(scores: np.ndarray) -> tuple[np.ndarray, int]:
    """Each data set's statistic, and the column that gives the first one's.

    The observed row is standardised together with the simulated ones, so all stay exchangeable.
    An undefined score is no evidence of structure.
    """
    if scores.shape[1] > 1:
        finite = np.isfinite(scores)
        counts = np.maximum(finite.sum(axis=0), 1)
        means = scores.sum(axis=0, where=finite) / counts
        scores = scores - means
        spreads = np.sqrt(np.square(scores).sum(axis=0, where=finite) / counts)
        varies = spreads > _TIE * abs(means)
        scores = np.where(finite, 0, scores) + np.divide(
            scores, spreads, out=np.zeros_like(scores), where=finite & varies
        )
    scores = np.where(np.isnan(scores), -np.inf, scores)
    return scores.max(axis=1), int(scores[0].argmax())


class _Hopeless:
    """Besag and Clifford's rule: stop once more than `allowed` data sets are as extreme."""

    def __init__(self, observed: np.ndarray, allowed: float) -> None:
        self.scores, self.allowed = [observed], allowed

    def __call__(self, simulated: np.ndarray) -> bool:
        self.scores.append(simulated)
        count = len(self.scores)
        if count % max(_RESAMPLES_BETWEEN_LOOKS, 2 ** (count.bit_length() - 3)):
            return False
        statistics, _ = _search(np.array(self.scores))
        return int(np.count_nonzero(statistics >= statistics[0])) > self.allowed

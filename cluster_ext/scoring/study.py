"""Compare scorers on repeated stratified subsamples."""

from collections.abc import Hashable, Mapping
from concurrent.futures import Executor
from copy import copy
from dataclasses import dataclass, replace
from functools import cache
from numbers import Integral
from typing import Any

import numpy as np
lazy from sklearn.base import clone
lazy from sklearn.utils.validation import has_fit_parameter

from .._inputs.arrays import Names
from .._inputs.options import Seed, as_count, as_labels, as_number
from .._resampling import resample
from ..prepare.table import Table
from .cases import Cases, FitError, Scorer, as_cases
from .clusters import ClusterScorer
from .comparison import Comparison
from .discriminant import PAPER_VARIABLES, DiscriminantScorer
from .rates import CUTOFFS, as_cutoffs, hit_rates
from .selection import select

BASELINE = "one cluster"
_AVERAGED = np.arange(1.0, 11)


def paper_scorers(k: int = 8, min_size: int = 2, **options: Any) -> dict[str, Scorer]:
    """Wong and Ho's 13 linkages and 2 discriminants, by name. `options` are `ClusterScorer`'s.

    As in SAS, "average", "centroid", "median" and "ward" work on squared distances, unless their
    names end in "nosquare".
    """
    scorers: dict[str, Scorer] = {}
    for method in ("average", "centroid", "median", "ward"):
        scorers[method] = ClusterScorer(method, k, min_size, square=True, **options)
        scorers[f"{method} nosquare"] = ClusterScorer(method, k, min_size, square=False, **options)
    for method in ("complete", "single", "mcquitty", "flexible", "eml"):
        scorers[method] = ClusterScorer(method, k, min_size, **options)
    return scorers | {method: DiscriminantScorer(method) for method in ("forward", "stepwise")}


def compare(
    X: Any,
    hit: Any,
    amount: Any = None,
    scorers: Any = None,
    *,
    n_resamples: int = 100,
    train_size: float = 4 / 7,
    strata: Any = None,
    weights: Any = None,
    n_variables: int | None = PAPER_VARIABLES,
    cutoffs: Any = CUTOFFS,
    baseline: bool = True,
    rng: Seed = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
) -> Comparison:
    """Fit every scorer to the same random subsamples, and rank the cases left out of each.

    Parameters
    ----------
    X, hit, amount
        The cases, as for `ClusterScorer.fit`.
    scorers : dict from names to scorers, or a list of scorers, optional
        `ClusterScorer`, `DiscriminantScorer` or scikit-learn classifiers; copies are fitted. By
        default, `paper_scorers()`.
    n_resamples : int
    train_size : int or float
        The cases to model on: a count or a share. The default is about the paper's.
    strata : labels, optional
        Each subsample has these in proportion. By default, hits and other cases.
    weights : array_like, optional
        Sampling weights: for selection, discriminants, hit rates and classifiers that take them.
    n_variables : int or None
        Cluster scorers get at most this many columns, chosen by forward selection within each
        modelling set. None gives them all. Other scorers always get all.
    cutoffs : percentages
    baseline : bool
        Add "one cluster", the distance to the mean of all hits, which clustering should beat.
    rng, workers, executor, progress
        The seed alone decides the result, whatever the threads or `concurrent.futures` executor.
    """
    cases = as_cases(X, hit, amount, weights)
    cases.require_both_outcomes()
    named = _named(paper_scorers() if scorers is None else scorers)
    if baseline:
        named.setdefault(BASELINE, ClusterScorer(k=1, ratio="none"))
    percents = np.array(as_cutoffs(cutoffs), ndmin=1)
    n = len(cases.X)
    if not isinstance(train_size, Integral):
        train_size = round(as_number(train_size, "train_size (as a share)", 0, 1) * n)
    task = _Replicate(
        cases,
        list(named.values()),
        as_labels(cases.hit if strata is None else strata, n, "strata")[0] + 1,
        as_count(train_size, "train_size (in cases)", 2, n - 1),
        None if n_variables is None else as_count(n_variables, "n_variables"),
        np.r_[percents, _AVERAGED],
    )
    results = resample(
        task, n_resamples, rng=rng, workers=workers, executor=executor, progress=progress
    )
    names = list(named)
    rates, extra = np.split(np.array([rates for rates, _ in results]), [len(percents)], axis=2)
    reasons = {names[i]: why for _, failed in reversed(results) for i, why in failed.items()}
    base_rate = float(np.average(cases.hit, weights=cases.weights))
    return Comparison(names, percents, rates, extra.mean(axis=2), base_rate, reasons)


def _named(scorers: Any) -> dict[Hashable, Any]:
    if isinstance(scorers, Mapping):
        named = dict(scorers)
    else:
        named = {}
        for scorer in scorers if isinstance(scorers, list | tuple) else [scorers]:
            name = scorer.method if isinstance(scorer, Scorer) else type(scorer).__name__
            named[f"{name} ({len(named) + 1})" if name in named else name] = scorer
    if not named:
        raise ValueError("scorers must hold at least one scorer")
    for name, scorer in named.items():
        ranks = hasattr(scorer, "decision_function") or hasattr(scorer, "predict_proba")
        if isinstance(scorer, type) or not (ranks and hasattr(scorer, "fit")):
            raise TypeError(
                "scorers must be objects with fit, and decision_function or predict_proba, "
                f"but {name!r} is {scorer!r}"
            )
    return named


def stratified_rows(strata: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """A mask of `count` random rows, with each stratum's share right to within one row."""
    shuffled = rng.permutation(len(strata))
    by_stratum = shuffled[strata[shuffled].argsort(kind="stable")]
    chosen = np.zeros(len(strata), bool)
    steps = np.arange(count) * len(strata) + rng.integers(len(strata))
    chosen[by_stratum[steps // count]] = True
    return chosen


@dataclass(frozen=True, eq=False)
class _Replicate:
    cases: Cases
    scorers: list[Any]
    strata: np.ndarray
    train_size: int
    n_variables: int | None
    percents: np.ndarray

    def __call__(self, index: int, rng: np.random.Generator) -> tuple[np.ndarray, dict[int, str]]:
        """Each scorer's hit rates, and the reasons of those that failed."""
        modelled = stratified_rows(self.strata, self.train_size, rng)
        train, test = self.cases.take(modelled), self.cases.take(~modelled)
        seed = int(rng.integers(2**31))

        @cache
        def for_clusters() -> tuple[Cases, np.ndarray]:
            if self.n_variables is None:
                return train, test.X
            columns = select(train.products, False, self.n_variables).variables
            if not columns:
                raise FitError("no variable passed forward selection: try n_variables=None")
            narrow = replace(train, X=train.X.take(columns, axis=1), names=Names())
            return narrow, test.X.take(columns, axis=1)

        rates, failed = np.full((len(self.scorers), len(self.percents)), np.nan), {}
        for i, scorer in enumerate(self.scorers):
            try:
                if test.weights is not None and not test.weights.any():
                    raise FitError("the cases left for testing all have weight 0")
                past, new = for_clusters() if isinstance(scorer, ClusterScorer) else (train, test.X)
                if isinstance(scorer, Scorer):
                    scores = copy(scorer)._fit(past)._score(new)
                else:
                    scores = _classifier_scores(scorer, past, new, seed)
                rates[i] = hit_rates(scores, test.hit, self.percents, test.weights)
            except FitError as error:
                failed[i] = str(error)
        return rates, failed


def _classifier_scores(classifier: Any, past: Cases, new: np.ndarray, seed: int) -> np.ndarray:
    def named(X: np.ndarray) -> Any:
        return X if past.names.columns is None else Table(X, past.names).to_frame()

    past.require_both_outcomes()
    model = clone(classifier)
    # Left as None, these would draw from NumPy's global state.
    unseeded = [
        name
        for name, value in model.get_params().items()
        if name.endswith("random_state") and value is None
    ]
    model.set_params(**dict.fromkeys(unseeded, seed))
    step, last = model.steps[-1] if hasattr(model, "steps") else (None, model)
    keyword = "sample_weight" if step is None else f"{step}__sample_weight"
    weighted = past.weights is not None and has_fit_parameter(last, "sample_weight")
    model.fit(named(past.X), past.hit.astype(int), **({keyword: past.weights} if weighted else {}))
    if hasattr(model, "decision_function"):
        return model.decision_function(named(new))
    return model.predict_proba(named(new))[:, 1]

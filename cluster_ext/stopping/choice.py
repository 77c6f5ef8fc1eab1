"""Step 6: how many clusters?"""

from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

import numpy as np

from .._inputs.options import Seed, as_count, as_number
from ..measures.pairs import MetricLike
from .candidates import gather_evidence
from .evidence import N_RESAMPLES, Resampling, Undefined
from .one_cluster import FEWEST_MEMBERS, judge
from .result import Choice
from .rules import RULE_SETS
from .vote import MAX_SORTED_ROWS, as_rules, labels_at, needs_of, vote

__all__ = ["Choice", "choose_k"]


def choose_k(
    data: Any,
    method: Any = "ward",
    *,
    ks: int | Iterable[int] | None = None,
    rules: str | Iterable[str] | None = None,
    thresholds: Mapping[str, float] | None = None,
    test: bool | None = None,
    alpha: float | None = None,
    n_resamples: int = N_RESAMPLES,
    metric: MetricLike = "euclidean",
    max_rows: int | None = MAX_SORTED_ROWS,
    rng: Seed = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
    **options: Any,
) -> Choice:
    """Choose the number of clusters: 1 unless a test finds structure, and then by a vote of rules.

    Parameters
    ----------
    data : array_like or frame of shape (n, d), Dissimilarity, or Tree
    method : str, callable, Tree, or list of partitions
        Any clustering method's name or ``method(data, k)``, which is given `options`; or a tree of
        these data; or one `Partition` or vector of labels for each k.
    ks : iterable of int, optional
        The possible answers. By default from 1 to 15, or to 1.5 √n if that is less.
    rules : str or iterable of str, optional
        Names from `criteria.RULES`, or "default", "classic" or "all". The k with the most votes
        wins; a tie goes to the earliest rule named.
    thresholds : dict, optional
        By rule, a critical value or a level in place of the usual one.
    test : bool, optional
        Whether `structure_test` decides between one cluster and more. By default it does when
        `ks` includes 1 and the rules are not named one by one. If it finds structure, the rules
        pick from 2 upward.
    alpha : float, optional
        The level of that test. By default 0.05, with some benefit of the doubt for up to 100 rows:
        see `Choice.tentative`.
    n_resamples : int
        For each of the test's null models, and for the rules that simulate.
    max_rows : int or None
        Rules that sort all pairs take a sample of this many rows from larger data, and rules that
        only sum over pairs one of ten times as many. The result lists them.
    rng, workers, executor, progress
        `executor` is any `concurrent.futures.Executor`. Only `rng` affects the result.

    Returns
    -------
    Choice

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(90, 4))
    >>> choose_k(X, rng=0).k
    1
    >>> X[:30, 0] += 9
    >>> X[60:, 1] += 9
    >>> choose_k(X, rng=0).k
    3
    """
    chosen = as_rules(rules, thresholds or {})
    alpha = None if alpha is None else as_number(alpha, "alpha", 0, 1)
    if max_rows is not None:
        max_rows = as_count(max_rows, "max_rows", 4)
    resampling = Resampling(n_resamples, executor, progress)
    e, tree = gather_evidence(
        data, method, ks, needs_of(chosen), metric, options, resampling, rng, workers
    )
    one_or_more = e.answers[0] == 1 < e.answers[-1]
    if test is None:
        test = one_or_more and (rules is None or (isinstance(rules, str) and rules in RULE_SETS))
    if not test:
        return vote(e, tree, chosen, False, max_rows)
    if not one_or_more:
        raise ValueError("test=True decides between one cluster and more, so ks must hold both")

    structure, one_cluster, tentative, skipped, sampled = None, True, False, {}, {}
    try:
        structure, one_cluster, tentative = judge(e, alpha, resampling)
    except Undefined as reason:
        skipped["structure_test"] = str(reason)
    if structure and structure.n_tested < e.n:
        sampled["structure_test"] = structure.n_tested
    choice = vote(e, tree, chosen, not one_cluster, max_rows)
    if tentative and choice.k:
        labels = e.labels[e.ks.searchsorted(choice.k)]
        one_cluster = int(np.bincount(labels).min()) < FEWEST_MEMBERS
    if one_cluster:
        choice = replace(choice, k=1, labels=labels_at(e, tree, 1))
    return replace(
        choice,
        structure=structure,
        tentative=tentative and not one_cluster,
        skipped=skipped | choice.skipped,
        sampled=sampled | choice.sampled,
    )

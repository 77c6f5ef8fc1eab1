"""`analyze`: check the arguments, then take the steps in order."""

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import replace
from difflib import get_close_matches
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from .._inputs.dissimilarity import Dissimilarity, warn_if_distance_matrix
from .._inputs.options import Seed, as_count, as_number, as_workers, look_up
from .._inputs.seeds import as_generator
from .._inputs.tables import read_table
from ..interpret.description import describe_table
from ..interpret.wording import counted
from ..measures.pairs import MetricLike
from ..methods.dispatch import MethodLike
from ..methods.partitioning import Partition
from ..prepare.standardization import FORMS
from ..stopping.candidates import gather_evidence
from ..stopping.evidence import N_RESAMPLES, Resampling
from ..stopping.vote import as_rules, labels_at, needs_of, vote
from .clustering import Classifier, Method
from .inference import assess_replication, assess_structure, settle_k
from .preparation import MISSING, OUTLIERS, prepare
from .record import Record
from .result import Analysis

_SLOW_CELLS = 50_000  # from here an analysis takes seconds, and shows its progress
_N_STAGES = 5
_SYNONYMS = {"n_clusters": ["k"], "random_state": ["rng"], "seed": ["rng"], "linkage": ["method"]}


def analyze(
    X: Any,
    k: int | None = None,
    *,
    columns: Any = None,
    outside: Any = None,
    missing: str = "drop",
    outliers: str = "flag",
    standardize: str = "auto",
    variable_weights: Any = None,
    metric: MetricLike = "euclidean",
    method: MethodLike = "ward",
    refine: bool | None = None,
    ks: Iterable[int] | None = None,
    rules: str | Iterable[str] | None = None,
    null: Any = "unimodal",
    alpha: float = 0.05,
    n_resamples: int = 499,
    n_splits: int = 50,
    rng: Seed = 0,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Analysis:
    """Cluster a table by Milligan and Cooper's advice, and record every decision.

    Parameters
    ----------
    X : pandas or Polars frame, mapping of columns, or array of shape (n, d)
    k : int, optional
        By default 1 if the test finds no structure, and otherwise the stopping rules' vote.
    columns : list of names, optional
        The variables to cluster. By default, all numeric columns but identifiers and constants.
    outside : names of columns of X, or a frame, mapping or vector, optional
        Variables to compare with the clusters, and not to cluster. Text columns are, anyway.
    missing : {"drop", "median", "raise"}
        Dropped rows are named, and get the label -1.
    outliers : {"flag", "trim", "ignore"}
        Flagged rows are named and kept. Trimmed ones get the label -1.
    standardize : str
        A form of `standardize`. "auto" is "range" if one variable's range is over four times
        another's, and otherwise "none".
    variable_weights : "optimal", the result of `variable_weights`, a vector or a mapping, optional
        Weights for the standardised variables' squared differences. "optimal" is De Soete's.
    metric, method, **options
        Any method's name or ``method(data, k)``, as for `choose_k`.
    refine : bool, optional
        Whether to run K-means from the clusters' centroids. By default, after Ward's method.
    ks, rules
        The numbers of clusters to search and the rules that vote, as for `choose_k`.
    null, alpha, n_resamples
        The null model of `structure_test`, or None for no test; its level; its draws per model.
    n_splits : int
        Split halves for `replicate`; 0 for none.
    rng : seed or Generator
        Fixed by default, so that the same data give the same report.
    workers, executor
        Threads, and an executor for the resampling. Neither changes the result.
    progress : bool, optional
        Show a bar. By default, for large data.

    Examples
    --------
    >>> from cluster_ext import datasets
    >>> result = analyze(datasets.iris(), k=3)
    >>> result.description.crosstabs["species"]
    species  setosa  versicolor  virginica
    cluster
    0            50           0          0
    ...
    """
    if isinstance(X, Dissimilarity) or metric == "gower":
        raise TypeError(
            "analyze clusters numeric variables. For a Dissimilarity or Gower's measure, "
            "use agglomerate and choose_k, and then describe"
        )
    _check_options(options)
    look_up(MISSING, missing, "missing")
    look_up(OUTLIERS, outliers, "outliers")
    look_up({"auto": None, **FORMS}, standardize, "standardize")
    alpha, n_splits = as_number(alpha, "alpha", 0, 1), as_count(n_splits, "n_splits", 0)
    if null is not None and alpha * (as_count(n_resamples, "n_resamples") + 1) < 1:
        raise ValueError(f"n_resamples={n_resamples} is too few for a test at alpha={alpha:g}")
    k = None if k is None else as_count(k, "k")
    how, workers = Method.of(method, metric, refine, options), as_workers(workers)
    table = read_table(X, columns, outside)
    warn_if_distance_matrix(table.variables.to_numpy(), "X", stacklevel=2)
    # A stream for each step, so that overriding one step changes no other's draws.
    streams = iter(np.random.default_rng(as_generator(rng).integers(2**63)).spawn(_N_STAGES))
    pool: dict[str, Any] = {"workers": workers, "executor": executor}
    shown = table.variables.size >= _SLOW_CELLS if progress is None else progress

    with tqdm(total=_N_STAGES, disable=not shown, bar_format="{l_bar}{bar}| {elapsed}") as bar:
        record = Record(bar)
        with record.stage("preparing"):
            asked = missing, outliers, standardize, variable_weights
            prepared = prepare(table, *asked, next(streams), workers, record)
            points = prepared.weighted(prepared.standardized.values)
            data = pd.DataFrame(
                points, table.variables.index[prepared.rows], table.variables.columns
            )
            if k is not None and k > (distinct := len(data) - int(data.duplicated().sum())):
                raise ValueError(f"k must be at most the {distinct} distinct rows, got {k}")
        seed = int(next(streams).integers(2**63))
        with record.stage("clustering"):
            voters, resampling = as_rules(rules, {}), Resampling(N_RESAMPLES, executor, False)
            evidence, tree = gather_evidence(
                data, method, ks, needs_of(voters), metric, options, resampling, seed, workers
            )
        with record.stage("testing"):
            draws = {"n_resamples": n_resamples, "rng": next(streams), **pool}
            test = assess_structure(prepared, points, null, alpha, record, **draws)
            choice = vote(evidence, tree, voters, test is not None and test.pvalue <= alpha)
        with record.stage("refining"):
            k = settle_k(choice, k, test, alpha, record)
            if tree is not None or k in evidence.answers:
                first = labels_at(evidence, tree, k)
            else:
                first = how.clusterer.labels(points, k, seed, workers)
            found, partition = how.finish(points, first, workers)
            _state_method(how, first, partition, record)
        with record.stage("replicating"):
            replication = assess_replication(
                points, found, how, n_splits, record, rng=next(streams), **pool
            )
        bar.set_description("done")

    n_found = int(found.max()) + 1
    labels = np.full(len(table.variables), -1, np.intp)
    space = np.full(table.variables.shape, np.nan)
    labels[prepared.rows], space[prepared.rows] = found, points
    labels.flags.writeable = False
    return Analysis(
        n_found,
        labels,
        record.in_order(),
        tuple(record.cautions),
        data,
        how.measure,
        alpha,
        describe_table(table, labels, np.arange(n_found), space),
        replace(choice, k=k, labels=first, structure=test),
        test,
        partition,
        replication,
        prepared,
        Classifier.of(points, found, how.measure, workers),
    )


def _check_options(options: dict[str, Any]) -> None:
    """A slip in one of `analyze`'s own names would pass for an option of the metric."""
    if options.keys() & {"weights", "w"}:
        raise TypeError("analyze takes no weights for rows; for columns, pass variable_weights")
    own = list(signature(analyze).parameters)
    for name in options:
        if close := _SYNONYMS.get(name) or get_close_matches(name, own, 1, 0.8):
            raise TypeError(f"analyze has no argument {name!r}; did you mean {close[0]!r}?")


def _state_method(
    how: Method, first: np.ndarray, partition: Partition | None, record: Record
) -> None:
    clusterer = how.clusterer
    metric = getattr(clusterer.metric, "__name__", clusterer.metric)
    settings = ", ".join(f"{name}={value!r:.40}" for name, value in clusterer.options.items())
    if (clusterer.method, metric, settings) == ("ward", "euclidean", ""):
        text = (
            "Rows were clustered by Ward's method on Euclidean distances, which recovered known "
            "clusters well in the studies that Milligan and Cooper (1987) review."
        )
    else:
        text = f"Rows were clustered by the method {clusterer.name!r}"
        text += f" ({settings})" * bool(settings)
        text += (
            f" and the measure {metric!r}" * (not callable(clusterer.method)) + ", as requested."
        )
    record.state("method", text)
    if partition is not None:
        record.state(
            "method",
            "A first grouping can misplace rows, so K-means was then run from the clusters' "
            f"centroids; it moved {counted(int((partition.labels != first).sum()), 'row')}.",
        )
        if not partition.converged:
            record.cautions.append(f"K-means had not converged after {partition.n_iter} passes.")

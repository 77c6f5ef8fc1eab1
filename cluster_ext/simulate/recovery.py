"""Run methods over a design, and score how well each recovers the true clusters."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np
lazy import pandas as pd

from .._inputs.lists import as_list
from .._inputs.options import Seed, look_up
from .._inputs.seeds import as_generator
from .._resampling import resample
from ..inference import agreement
from ..methods.dispatch import Clusterer
from ..prepare import standardization
from .simulation import Simulation
from .truncated import milligan_design


def recovery_study(
    methods: Any = ("single", "complete", "average", "ward"),
    design: Iterable[Simulation] | None = None,
    *,
    standardize: str | Sequence[str] = "none",
    indices: str | Sequence[str] = ("adjusted_rand", "rand"),
    rng: Seed = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """Cluster each data set into its true number of clusters, by each method.

    Parameters
    ----------
    methods : a method, a list of them, or a dict from labels to methods
        A method is a name such as "ward", "diana" or "kmeans"; a pair of a name and a dict of its
        options; or ``function(data, k)``, returning labels, a `Partition` or a `Tree`.
    design : iterable of Simulation, optional
        By default `milligan_design()`, drawn from `rng`.
    standardize : one or several methods of `standardize`
    indices : one or several names of functions in `agreement`
        Added outliers are not scored. Rows that a method leaves unclustered count as one cluster.
    rng, workers, executor, progress
        The seed alone decides the result, whatever the threads or `concurrent.futures` executor.

    Returns
    -------
    DataFrame
        A row for each data set, standardisation and method: `dataset` (its position in the design),
        its factors, `standardize`, `method`, and a column for each index.

    Examples
    --------
    >>> study = recovery_study(["single", "ward"], rng=0)
    >>> len(study), list(study.columns[-4:])
    (216, ['standardize', 'method', 'adjusted_rand', 'rand'])
    """
    rng = as_generator(rng)
    clusterers = _clusterers(methods)
    forms = as_list(standardize)
    if not forms:
        raise ValueError("standardize must name at least one method")
    for form in forms:
        look_up(standardization.FORMS, form, "standardize")
    if design is None:
        design = milligan_design(rng=rng)
    datasets = [design] if isinstance(design, Simulation) else as_list(design)
    if not datasets or not all(isinstance(dataset, Simulation) for dataset in datasets):
        raise TypeError("design must hold one or more Simulations, such as milligan_design() gives")
    names = as_list(indices)
    task = partial(_recover, datasets, clusterers, forms, names)
    results = resample(
        task,
        len(datasets),
        rng=rng,
        workers=workers,
        executor=executor,
        progress=progress,
        description="data sets",
    )
    return pd.DataFrame([row for rows in results for row in rows])


def _clusterers(methods: Any) -> dict[Hashable, Clusterer]:
    def is_pair(method: Any) -> bool:
        return isinstance(method, tuple) and len(method) == 2 and isinstance(method[1], Mapping)

    def clusterer(method: Any) -> Clusterer:
        method, options = (method[0], dict(method[1])) if is_pair(method) else (method, {})
        return Clusterer(method, options.pop("metric", "euclidean"), options)

    if isinstance(methods, Mapping):
        named = {label: clusterer(method) for label, method in methods.items()}
    else:
        listed = [
            clusterer(method) for method in ([methods] if is_pair(methods) else as_list(methods))
        ]
        named = {each.name: each for each in listed}
        if len(named) < len(listed):
            raise ValueError(
                "methods must have different names: pass a dict from labels to methods"
            )
    if not named:
        raise ValueError("methods must hold at least one method")
    return named


def _recover(
    datasets: list[Simulation],
    clusterers: dict[Hashable, Clusterer],
    forms: list[str],
    indices: list[str],
    index: int,
    rng: np.random.Generator,
) -> list[dict[str, Any]]:
    dataset, rows = datasets[index], []
    # One seed for all methods, so that adding a method changes no other's result.
    seed = int(rng.integers(2**63))
    scored = dataset.labels >= 0
    for form in forms:
        data = dataset.data
        if form != "none":
            if dataset.dissimilarity is not None:
                raise ValueError(
                    f"standardize={form!r} needs coordinates, "
                    f"but data set {index} has perturbed distances"
                )
            data = standardization.standardize(data, form).values
        for label, clusterer in clusterers.items():
            try:
                found = clusterer(data, [dataset.k], seed, keep_tree=False).labels[0]
            except Exception as error:
                error.add_note(f"while running {label!r} on data set {index}, {dataset!r}")
                raise
            scores = agreement.indices(
                dataset.labels[scored], found[scored], indices, unclustered="group"
            )
            rows.append(
                {
                    "dataset": index,
                    **dataset.factors,
                    "standardize": form,
                    "method": label,
                    **scores,
                }
            )
    return rows

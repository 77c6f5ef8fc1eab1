"""Milligan's (1985) generator of truncated normal clusters, its error conditions and its design."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np
from numpy.random import Generator

from .._inputs.dissimilarity import Dissimilarity
from .._inputs.lists import as_list
from .._inputs.memory import require_memory
from .._inputs.options import Seed, as_count, as_number
from .._inputs.seeds import as_generator
from ..measures.pairs import empty_distances
from .simulation import Simulation
from .sizes import PATTERNS, cluster_sizes, describe_sizes, shuffled_labels

_REACH = 1.5  # a cluster's box extends this many standard deviations from its centre


def milligan(
    k: int = 3,
    d: int = 4,
    sizes: str | Sequence[int] = "equal",
    *,
    n: int = 50,
    outliers: float = 0.0,
    noise_variables: int = 0,
    perturbation: float = 0.0,
    rng: Seed = None,
) -> Simulation:
    """Clusters of truncated normal points, which never overlap on the first variable.

    One seed gives the same clustered points under every error condition.

    Parameters
    ----------
    k, d : int
        Clusters and variables.
    sizes : "equal", "10%", "60%" or k counts
        "10%" and "60%" give the first cluster that share of the rows. Counts override `n`.
    n : int
        Rows, not counting outliers.
    outliers : float
        Extra rows as a share of `n` (Milligan used 0.2 and 0.4), appended with the label -1.
        Each is drawn about a centre with three times its spread, and lies in no cluster's box.
    noise_variables : int
        Extra columns (Milligan used 1 and 2), uniform over the range of the first.
    perturbation : float
        Normal error added to each coordinate difference of each pair, in units of the pair's mean
        cluster standard deviation: 1 is "low" and 2 "high". See `Simulation.dissimilarity`.

    Examples
    --------
    >>> X, labels = milligan(3, 4, "10%", rng=0)
    >>> X.shape, np.bincount(labels)
    ((50, 4), array([ 5, 22, 23]))
    """
    k, d = as_count(k, "k"), as_count(d, "d")
    counts = cluster_sizes(sizes, k, n)
    n = int(counts.sum())
    outliers = as_number(outliers, "outliers", 0, 1)
    noise_variables = as_count(noise_variables, "noise_variables", 0)
    perturbation = as_number(perturbation, "perturbation", 0, 1e100)
    require_memory(48.0 * n * (1 + outliers) * (d + noise_variables), "the data set", "Lower n.")
    rng = as_generator(rng)

    centers, sds = _boxes(k, d, rng)
    labels = home = shuffled_labels(counts, rng)
    X = centers[labels] + sds[labels] * _truncated_normal((n, d), rng)
    span = X[:, 0].min(), X[:, 0].max()
    if extra := round(outliers * n):
        # Evenly spaced through the sorted labels, so each cluster gets its share.
        sources = np.sort(labels)[((np.arange(extra) + 0.5) * n / extra).astype(int)]
        X = np.r_[X, _outliers(centers, sds, sources, rng)]
        labels, home = np.r_[labels, np.full(extra, -1)], np.r_[labels, sources]
    if noise_variables:
        X = np.c_[X, rng.uniform(*span, (len(X), noise_variables))]
    factors = describe_sizes(sizes, counts, d) | {
        "outliers": outliers,
        "noise_variables": noise_variables,
        "perturbation": perturbation,
    }
    distances = _perturbed(X, perturbation * sds[home], rng) if perturbation else None
    return Simulation(X, labels, centers, sds, factors, distances)


def milligan_design(
    replicates: int = 3,
    *,
    ks: Sequence[int] = (2, 3, 4, 5),
    ds: Sequence[int] = (4, 6, 8),
    sizes: Sequence[str] = tuple(PATTERNS),
    rng: Seed = None,
    **conditions: float,
) -> list[Simulation]:
    """Data sets for every combination of `ks`, `ds` and `sizes`: by default, Milligan's 108.

    `conditions` are `n` and the error conditions of `milligan`.

    Examples
    --------
    >>> len(milligan_design(rng=0, outliers=0.2))
    108
    """
    cells = list(product(*map(as_list, (ks, ds, sizes)), range(as_count(replicates, "replicates"))))
    children = as_generator(rng).spawn(len(cells))
    design = []
    for (k, d, pattern, replicate), child in zip(cells, children, strict=True):
        drawn = milligan(k, d, pattern, rng=child, **conditions)  # type: ignore[arg-type]
        design.append(replace(drawn, factors=drawn.factors | {"replicate": replicate}))
    return design


def _boxes(k: int, d: int, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    lengths = rng.uniform(10, 40, (k, d))
    sds = lengths / (2 * _REACH)
    order = rng.permutation(k)
    gaps = rng.uniform(0.25, 0.75, k - 1) * (sds[order[:-1], 0] + sds[order[1:], 0])
    ends = np.cumsum(lengths[order, 0] + np.r_[0, gaps])
    starts = rng.uniform(0, 0.67 * ends[-1], (k, d))
    starts[order, 0] = ends - lengths[order, 0]
    return starts + lengths / 2, sds


def _truncated_normal(shape: tuple[int, int], rng: Generator) -> np.ndarray:
    draws = rng.standard_normal(shape).ravel()
    pending = np.flatnonzero(abs(draws) > _REACH)
    while len(pending):
        draws[pending] = rng.standard_normal(len(pending))
        pending = pending[abs(draws[pending]) > _REACH]
    return draws.reshape(shape)


def _outliers(
    centers: np.ndarray, sds: np.ndarray, sources: np.ndarray, rng: Generator
) -> np.ndarray:
    points = np.empty((len(sources), centers.shape[1]))
    pending = np.arange(len(sources))
    while len(pending):
        owners = sources[pending]
        means, spreads = centers[owners], 3 * sds[owners]
        points[pending] = drawn = rng.normal(means, spreads)
        inside = np.zeros(len(pending), bool)
        for center, sd in zip(centers, sds, strict=True):
            inside |= (abs(drawn - center) <= _REACH * sd).all(axis=1)
        pending = pending[inside]
    return points


def _perturbed(X: np.ndarray, errors: np.ndarray, rng: Generator) -> Dissimilarity:
    """`errors` is each row's error SD on the clustered variables, which come first in `X`."""
    n, d = errors.shape
    values, start = empty_distances(n * (n - 1) // 2), 0
    for i in range(n - 1):
        gaps = X[i] - X[i + 1 :]
        gaps[:, :d] += rng.standard_normal((len(gaps), d)) * (errors[i] + errors[i + 1 :]) / 2
        values[start : start + len(gaps)] = np.linalg.norm(gaps, axis=1)
        start += len(gaps)
    return Dissimilarity(values)

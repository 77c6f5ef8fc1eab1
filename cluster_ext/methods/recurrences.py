"""The agglomerative methods that rest on a Lance-Williams recurrence."""

from typing import Any

import numpy as np

from .._core.adjusted import Adjusted
from .._core.clusters import merge_closest
from .._core.dandrade import Medians
from .._core.eml import Likelihood, merge_by_likelihood
from .._core.flexible import FlexibleChain
from .._core.numbering import linkage_matrix
from .._core.rows import Rows
from .._core.scored import Scored, WithinClusters
from .._core.source import Source
from .._core.tie_rule import merge_by_tie_rule
from .._inputs.memory import require_memory
from .._inputs.options import as_number, as_vector
from .centroids import merge_centroids
from .history import subtree_sums
from .leaves import Request
from .linkage import LINKAGES, SQUARE_LIMIT, build_linkage, linkage_of
from .rows import Linkage, new_rows
from .tree import Tree

DANDRADE_LIMIT = 10_000  # its last median is of up to n²/4 values, and its worst case is cubic
CUBIC_TIE_LIMIT = 1_000  # for methods in which SAS's tie rule must score every pair at every step


def lance_williams(rule: Linkage, request: Request) -> Tree:
    """Ward, centroid and median keep roots in their rows; other rules are given squares."""
    leaves, workers = request.leaves, request.workers
    pairs, weights = leaves.pairs, leaves.weights
    squares = request.squared and not rule.rooted and rule.update not in ("single", "complete")
    if rule.rooted and not request.squared:
        rule = rule._replace(rooted=False)
    if rule.update in ("single", "complete", "weighted", "median", "linear"):
        weights = None  # sizes play no part
    if request.tie_rule:
        merges = _merge(request, Scored(_rows(request, rule, squares)))
        if rule.driver != "queue":  # rising but for rounding
            merges[:, 2] = np.maximum.accumulate(merges[:, 2])
        return _tree(request, merges, squares)
    if weights is None and not squares:
        return _wrap(request, build_linkage(pairs, rule, workers))
    if rule.rooted and leaves.is_euclidean and pairs.n > SQUARE_LIMIT:
        merges = merge_centroids(leaves.coordinates(), rule.update, weights, workers)
        return _tree(request, merges, False, by_height=rule.driver != "queue")
    Z = linkage_of(_source(request, rule, squares), rule, weights, 1.0, workers)
    Z[:, 2] = (_signed_roots(Z[:, 2]) if squares else Z[:, 2]) * pairs.unit
    return _wrap(request, Z)


def flexible(by_size: bool, request: Request, beta: Any = None, coefficients: Any = None) -> Tree:
    """Lance and Williams's flexible-beta, or with `by_size`, Belbin's flexible average."""
    n = request.leaves.pairs.n
    if coefficients is None:
        beta = (-0.1 if by_size else -0.25) if beta is None else as_number(beta, "beta")
        if beta >= 1:
            raise ValueError(f"beta must be less than 1, got {beta:g}")
        alpha = 1 - beta if by_size else (1 - beta) / 2
        values = (alpha, alpha, beta, 0.0)
    elif beta is None:
        values = tuple(as_vector(coefficients, "coefficients", 4).tolist())
    else:
        raise ValueError("give beta or coefficients, not both: beta is the third coefficient")
    rule = Linkage("linear-by-size" if by_size else "linear", "queue", False, values)
    if coefficients is None and beta <= 0 and not request.tie_rule and n > SQUARE_LIMIT:
        rows = _rows(request, rule, request.squared, chained=True)
        merges = np.empty((n - 1, 4))
        FlexibleChain(rows, beta, by_size).run(merges)
        return _tree(request, merges, request.squared, by_height=True)
    tree = lance_williams(rule, request)
    heights = tree.linkage[:, 2]
    if not np.isfinite(heights).all():
        raise OverflowError("the dissimilarities between clusters overflowed float64")
    if coefficients is None:  # rising but for rounding
        np.maximum.accumulate(heights, out=heights)
    return tree


def eml(request: Request, penalty: Any = 2.0, dim: Any = None) -> Tree:
    """Heights are Ward's, for the merges that the likelihood chooses."""
    leaves, penalty = request.leaves, as_number(penalty, "penalty", 0, 100)
    if not request.squared:
        raise ValueError("method 'eml' is defined by sums of squares, so square must not be False")
    if dim is None and not leaves.is_euclidean:
        raise ValueError(
            "method 'eml' needs complete Euclidean observations, or else dim, "
            "the number of variables behind the dissimilarities"
        )
    dim = leaves.n_columns if dim is None else as_number(dim, "dim", 1)
    masses = leaves.masses
    n_values = masses.sum() * dim
    rows = _rows(request, LINKAGES["ward"]._replace(rooted=False), True)
    clusters = Likelihood(rows, penalty / n_values, leaves.weights is None)
    if request.tie_rule:
        _refuse_past(request, CUBIC_TIE_LIMIT, " with ties='sas'", "Leave ties as None.")
        merges = _merge(request, clusters)
    else:
        merges = np.empty((clusters.n - 1, 4))
        merge_by_likelihood(clusters, merges)
    merges[:, 2] = np.sqrt(clusters.gaps)
    Z = linkage_matrix(merges, False, leaves.pairs.unit)
    sizes = subtree_sums(Z, masses)
    entropy = sizes * np.log(sizes)
    gained = entropy[len(masses) :] - entropy[Z[:, :2].astype(np.intp)].sum(axis=1)
    ratios, before = np.full(len(Z), np.nan), clusters.gaps.cumsum()[:-1]
    np.divide(clusters.gaps[1:], before, out=ratios[1:], where=before > 0)
    columns = {"log_likelihood_ratio": n_values * np.log1p(ratios) - penalty * gained}
    return _wrap(request, Z, merges, columns)


def within(a: float, b: float, request: Request) -> Tree:
    """Merge the pair whose union, of size N, has the least sum over its pairs over a N² + b N."""
    if b < 0:
        request.leaves.require_counts(f"method {request.method!r} counts pairs of cases")
    rows = _rows(request, LINKAGES["average"], request.squared)
    return _tree(request, _merge(request, WithinClusters(rows, a, b)), request.squared)


def dandrade(request: Request) -> Tree:
    """Merge the pair whose dissimilarities have the least lower median."""
    if request.leaves.weights is not None:
        raise ValueError("method 'dandrade' takes no weights: repeat the rows instead")
    _refuse_past(request, DANDRADE_LIMIT, "", "Use 'average', or a sample of the rows.")
    if request.tie_rule:
        _refuse_past(request, CUBIC_TIE_LIMIT, " with ties='sas'", "Leave ties as None.")
    pairs = request.leaves.pairs
    require_memory(2.0 * pairs.n**2, f"dandrade linkage of {pairs.n:,} rows", "Use 'average'.")
    clusters = Medians(_rows(request, LINKAGES["single"], False), pairs.source(scaled=True))
    return _tree(request, _merge(request, clusters), False)


def _refuse_past(request: Request, limit: int, qualifier: str, alternative: str) -> None:
    if request.leaves.pairs.n > limit:
        raise ValueError(
            f"method {request.method!r}{qualifier} is limited to {limit:,} rows, "
            f"got {request.leaves.pairs.n:,}. {alternative}"
        )


def _source(request: Request, rule: Linkage, squares: bool) -> Source:
    source = request.leaves.pairs.source(scaled=True)
    masses = request.leaves.weights if rule.update == "ward" else None
    if masses is None and not squares:
        return source
    return Adjusted(source, squares, masses, rule.rooted)


def _rows(request: Request, rule: Linkage, squares: bool, chained: bool = False) -> Rows:
    rule = rule._replace(driver="chain" if chained else "queue")
    return new_rows(_source(request, rule, squares), rule, request.leaves.weights, request.workers)


def _merge(request: Request, clusters: Scored) -> np.ndarray:
    merges = np.empty((clusters.n - 1, 4))
    (merge_by_tie_rule if request.tie_rule else merge_closest)(clusters, merges)
    return merges


def _signed_roots(squares: np.ndarray) -> np.ndarray:
    return np.copysign(np.sqrt(abs(squares)), squares)


def _tree(request: Request, merges: np.ndarray, squares: bool, by_height: bool = False) -> Tree:
    if squares:
        merges[:, 2] = _signed_roots(merges[:, 2])
    return _wrap(request, linkage_matrix(merges, by_height, request.leaves.pairs.unit), merges)


def _wrap(
    request: Request,
    Z: np.ndarray,
    merges: np.ndarray | None = None,
    columns: dict[str, np.ndarray] | None = None,
) -> Tree:
    columns = columns or {}
    if request.tie_rule and merges is not None:
        columns["tie"] = merges[:, 3] > 0
    return Tree(Z, request.method, request.leaves, request.squared, request.nosquare, columns)

"""``scipy.cluster.hierarchy``, several times faster and in far less memory."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.cluster import hierarchy as _scipy
from scipy.cluster.hierarchy import *  # noqa: F403
from scipy.cluster.hierarchy import ClusterWarning as ClusterWarning

from ._inputs.arrays import as_floats
from ._inputs.dissimilarity import Dissimilarity
from ._inputs.options import as_number, as_workers, look_up
from ._inputs.trees import as_linkage
from .measures.pairs import MetricLike, as_scipy_pairs
from .methods import cuts
from .methods.linkage import LINKAGES, build_linkage, plain_small_linkage

__all__ = list(_scipy.__all__)


def linkage(
    y: ArrayLike | Dissimilarity,
    method: str = "single",
    metric: MetricLike = "euclidean",
    optimal_ordering: bool = False,
    *,
    workers: int | None = None,
) -> np.ndarray:
    """Agglomerative clustering, as SciPy's linkage matrix.

    Parameters
    ----------
    y : array_like or Dissimilarity
        Observations of shape (n, d), or a condensed distance vector. Observations are quicker,
        and never need the distance matrix. Wrap a square matrix in `Dissimilarity`.
    method : {"single", "complete", "average", "weighted", "ward", "centroid", "median"}
        The last three need Euclidean distances, unsquared.
    metric : str or callable
        Any metric of `pdist`. Ignored for distances.
    optimal_ordering : bool
        Whether to apply `optimal_leaf_ordering`.
    workers : int, optional
        Threads; by default, all that the process may use. They never change the result.

    Returns
    -------
    ndarray of shape (n - 1, 4)
        Row i joins two clusters, at a height, into cluster n + i, of the size given last.

    Examples
    --------
    >>> linkage([[0.0], [1.0], [5.0]], "average")
    array([[0. , 1. , 1. , 2. ],
           [2. , 3. , 4.5, 3. ]])
    """
    rule = look_up(LINKAGES, method, "method")
    usual = metric == "euclidean" and not optimal_ordering and workers is None
    if usual and (Z := plain_small_linkage(y, rule)) is not None:
        return Z
    workers = as_workers(workers)
    pairs = as_scipy_pairs(y, metric, workers, euclidean_for=method if rule.rooted else None)
    Z = build_linkage(pairs, rule, workers)
    return cuts.optimally_ordered(Z, pairs, workers) if optimal_ordering else Z


def _shortcut(method: str) -> Callable[..., np.ndarray]:
    def shortcut(y: Any, *, workers: int | None = None) -> np.ndarray:
        return linkage(y, method, workers=workers)

    shortcut.__name__ = shortcut.__qualname__ = method
    shortcut.__doc__ = f'``linkage(y, "{method}")``.'
    return shortcut


single = _shortcut("single")
complete = _shortcut("complete")
average = _shortcut("average")
weighted = _shortcut("weighted")
ward = _shortcut("ward")
centroid = _shortcut("centroid")
median = _shortcut("median")


def is_valid_linkage(
    Z: ArrayLike, warning: bool = False, throw: bool = False, name: str | None = None
) -> bool:
    """SciPy's check, which here also refuses wrong sizes, NaN heights and impossible children."""
    if not _scipy.is_valid_linkage(Z, warning, throw, name):
        return False
    try:
        as_linkage(Z, name or "Z")
    except ValueError as error:
        if throw:
            raise
        if warning:
            warnings.warn(str(error), ClusterWarning, stacklevel=2)
        return False
    return True


def cut_tree(
    Z: ArrayLike, n_clusters: ArrayLike | None = None, height: ArrayLike | None = None
) -> np.ndarray:
    """Labels from 0, one column for each cut; by default, for every cut.

    Parameters
    ----------
    n_clusters : int or array_like, optional
        Exactly this many: the first n - k merges are made, whatever their heights.
    height : float or array_like, optional
        Merges strictly below this are made. (`fcluster` includes a merge at the height itself.)

    Examples
    --------
    >>> cut_tree(linkage([[0], [1], [3], [7]]), [2, 3]).T
    array([[0, 0, 0, 1],
           [0, 0, 1, 2]])
    """
    tree = as_linkage(Z)
    n = len(tree) + 1
    if height is not None:
        if n_clusters is not None:
            raise ValueError("At least one of either height or n_clusters must be None")
        return cuts.cut_below_heights(tree, _not_nan(height, "height")).T
    ks = np.arange(n, 0, -1) if n_clusters is None else as_floats(n_clusters, "n_clusters").ravel()
    wrong = ks[~((ks >= 1) & (ks <= n) & (ks == np.floor(ks)))]
    if len(wrong):
        raise ValueError(f"n_clusters must be whole numbers from 1 to {n}, got {wrong[0]:g}")
    return cuts.cut_labels(tree, ks).T


def fcluster(
    Z: ArrayLike,
    t: float,
    criterion: str = "inconsistent",
    depth: int = 2,
    R: ArrayLike | None = None,
    monocrit: ArrayLike | None = None,
) -> np.ndarray:
    """Flat clusters, numbered from 1 as SciPy numbers them.

    Parameters
    ----------
    t : float
        The largest value that a cluster may have under `criterion`; for the two "maxclust"
        criteria, the most clusters. Tied heights can give fewer: `cut_tree` gives exactly k.
    criterion : {"inconsistent", "distance", "maxclust", "monocrit", "maxclust_monocrit"}
    depth, R
        For "inconsistent": the depth of `inconsistent`, or its result.
    monocrit : array_like of shape (n - 1,)
        For the "monocrit" criteria: a value for each merge, never less than its children's.

    Examples
    --------
    >>> fcluster(linkage([[0], [1], [3], [7]]), 2, "distance")
    array([1, 1, 1, 2], dtype=int32)
    """
    tree, limits = as_linkage(Z), _not_nan(t, "t")
    if limits.size != 1:
        raise ValueError(f"t must be one number, got shape {limits.shape}")
    n, limit = len(tree) + 1, limits.item()
    if criterion == "inconsistent":
        if R is None:
            R = _scipy.inconsistent(tree, min(as_number(depth, "depth", 0), n))
        table = as_floats(R, "R")
        _scipy.is_valid_im(table, throw=True, name="R")
        values = _per_merge(table[:, 3], "R", n)
    elif criterion in ("distance", "maxclust"):
        values = tree[:, 2]
    elif criterion in ("monocrit", "maxclust_monocrit"):
        values = _per_merge(monocrit, "monocrit", n)
    else:
        raise ValueError(f"Invalid cluster formation criterion: {criterion}")
    if criterion != "monocrit":
        values = cuts.subtree_maxima(tree, values)
    if criterion.startswith("maxclust"):
        if limit < 1:
            raise ValueError(f"t must be at least 1 cluster for {criterion!r}, got {t}")
        if limit >= n:
            return np.arange(1, n + 1, dtype=np.intc)
        last = n - int(limit) - 1
        limit = np.partition(values, last)[last]
    return cuts.flat_clusters(tree, values <= limit)


def fclusterdata(
    X: ArrayLike,
    t: float,
    criterion: str = "inconsistent",
    metric: MetricLike = "euclidean",
    depth: int = 2,
    method: str = "single",
    R: ArrayLike | None = None,
    *,
    workers: int | None = None,
) -> np.ndarray:
    """`linkage` of observations, then `fcluster`."""
    if np.ndim(X) != 2:
        raise TypeError("The observation matrix X must be an n by m array.")
    # As in SciPy, any metric goes with any method here.
    workers, rule = as_workers(workers), look_up(LINKAGES, method, "method")
    Z = build_linkage(as_scipy_pairs(X, metric, workers, name="X"), rule, workers)
    return fcluster(Z, t, criterion, depth, R)


def cophenet(
    Z: ArrayLike, Y: ArrayLike | Dissimilarity | None = None, *, workers: int | None = None
) -> np.ndarray | tuple[float, np.ndarray]:
    """The condensed cophenetic distances; given distances `Y`, their correlation comes first.

    Examples
    --------
    >>> cophenet(linkage([[0], [1], [3]]))
    array([1., 2., 2.])
    """
    workers, tree = as_workers(workers), as_linkage(Z)
    if Y is None:
        return cuts.cophenetic_distances(tree, workers)
    if not isinstance(Y, Dissimilarity) and np.ndim(Y) != 1:
        raise ValueError(f"Y must be a condensed vector, got shape {np.shape(Y)}")
    pairs = as_scipy_pairs(Y, "euclidean", workers, name="Y")
    correlation = np.float64(cuts.cophenetic_correlation(tree, pairs, workers))
    return correlation, cuts.cophenetic_distances(tree, workers)


def optimal_leaf_ordering(
    Z: ArrayLike,
    y: ArrayLike | Dissimilarity,
    metric: MetricLike = "euclidean",
    *,
    workers: int | None = None,
) -> np.ndarray:
    """Z with children swapped, so that the sum of distances between adjacent leaves is least.

    `y` and `metric` are as for `linkage`. Takes O(n³) time and 10 n² bytes.

    Examples
    --------
    >>> X = [[0], [3], [1], [7]]
    >>> leaves_list(optimal_leaf_ordering(linkage(X), X))
    array([3, 1, 2, 0], dtype=int32)
    """
    workers = as_workers(workers)
    return cuts.optimally_ordered(as_linkage(Z), as_scipy_pairs(y, metric, workers), workers)


def _not_nan(values: Any, name: str) -> np.ndarray:
    array = as_floats(values, name)
    if np.isnan(array).any():
        raise ValueError(f"{name} must be given, and must not be NaN")
    return array


def _per_merge(values: Any, name: str, n: int) -> np.ndarray:
    array = _not_nan(values, name)
    if array.shape != (n - 1,):
        raise ValueError(f"{name} must have one row for each of {n - 1} merges, got {array.shape}")
    return array

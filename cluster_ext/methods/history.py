"""The statistics that SAS's PROC CLUSTER prints beside each merge."""

import numpy as np

from .._core.adjusted import Adjusted
from .._core.subtrees import accumulate, across_merges, between_squares
from .._interruptible import eigvalsh, product
from .cuts import subtree_maxima
from .leaves import Leaves


def subtree_sums(
    Z: np.ndarray, of_leaves: np.ndarray | float, of_merges: np.ndarray | float = 0.0
) -> np.ndarray:
    """By node (leaves, then merges): the sum of the values at and below it."""
    values = np.empty(2 * len(Z) + 1)
    values[: len(Z) + 1], values[len(Z) + 1 :] = of_leaves, of_merges
    accumulate(Z, values)
    return values


def first_leaves(Z: np.ndarray) -> np.ndarray:
    """By node (leaves, then merges): the lowest leaf at or below it."""
    left, right = Z[:, 0], Z[:, 1]
    of_merges = -subtree_maxima(Z, -np.minimum(left, right))
    return np.concatenate([np.arange(len(Z) + 1), of_merges.astype(np.intp)])


def cubic_clustering(
    spreads: np.ndarray, n: float, ks: np.ndarray, unexplained: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Sarle's expected R² and cubic clustering criterion for each k >= 2, given its 1 - R².

    `spreads` are the roots of the covariance eigenvalues, falling, the first of them positive.
    """
    s = spreads[spreads > 1e-7 * spreads[0]] / spreads[0]  # the rest are rounding
    log_volumes, dims = np.log(s).cumsum(), np.arange(1, len(s) + 1)
    # Dimension q is wide enough to hold clusters from this k on; the thresholds rise with q.
    thresholds = np.maximum.accumulate(log_volumes - dims * np.log(s))
    q = np.minimum(np.searchsorted(thresholds, np.log(ks), "right"), ks - 1)
    u = s / np.exp((log_volumes[q - 1] - np.log(ks)) / q)[:, None]
    terms = np.where(dims <= q[:, None], 1, u**2) / (n + u)
    expected = terms.sum(axis=1) / (u**2).sum(axis=1) * (n - ks) ** 2 / n * (1 + 4 / n)
    with np.errstate(divide="ignore", invalid="ignore"):
        ccc = np.log(expected / unexplained) * np.sqrt(n * q / 2) / (1.001 - expected) ** 1.2
    return 1 - expected, ccc


def principal_spreads(X: np.ndarray, masses: np.ndarray) -> np.ndarray:
    """The roots of the covariance eigenvalues, up to a common factor."""
    centred = X - X[0]
    centred -= np.average(centred, axis=0, weights=masses)
    centred *= np.sqrt(masses / masses.sum())[:, None] / abs(centred).max()
    products = product(centred.T, centred) if len(X) >= X.shape[1] else product(centred, centred.T)
    return np.sqrt(eigvalsh(products)[::-1].clip(0))


def merge_statistics(
    Z: np.ndarray, leaves: Leaves, nosquare: bool, workers: int
) -> dict[str, np.ndarray]:
    """The history's columns from `rmsstd` to `pseudo_t2`. With `nosquare`, d stands for d²."""
    n, masses, unit = len(Z) + 1, leaves.masses, leaves.pairs.unit
    a, b = Z[:, :2].T.astype(np.intp)
    sizes = subtree_sums(Z, masses)
    X = leaves.coordinates() if leaves.is_euclidean and not nosquare else None
    if X is not None:
        between = between_squares(Z, X, sizes)
        within = subtree_sums(Z, 0.0, between)
    else:
        source = leaves.pairs.source(scaled=True)
        source = source if nosquare else Adjusted(source, True, None, False)
        within = subtree_sums(Z, 0.0, across_merges(Z, source, masses, workers)) / sizes
        between = within[n:] - within[a] - within[b]
    ks, pooled = np.arange(n - 1, 0, -1), between.cumsum()
    total, mass, size = pooled[-1], sizes[-1], sizes[n:]
    explained = np.r_[between[:0:-1].cumsum()[::-1], 0.0]
    ersq, ccc = np.full((2, n - 1), np.nan)
    if X is not None and total > 0:
        shown = (ks > 1) & (5 * ks <= mass)
        ersq[shown], ccc[shown] = cubic_clustering(
            principal_spreads(X, masses), mass, ks[shown], pooled[shown] / total
        )
        ersq[-1] = ccc[-1] = 0
    with np.errstate(all="ignore"):
        variance = within[n:] / ((1 if X is None else X.shape[1]) * (size - 1))
        pseudo_f = explained / (ks - 1) / (pooled / (mass - ks))
        pseudo_t2 = between / ((within[a] + within[b]) / (size - 2))
        return {
            "rmsstd": np.where(size > 1, np.sqrt(variance), np.nan) * unit ** (1 - nosquare / 2),
            "bss": between * unit * (1 if nosquare else unit),
            "sprsq": between / total,
            "rsq": explained / total,
            "ersq": ersq,
            "ccc": ccc,
            "pseudo_f": np.where(mass > ks, pseudo_f, np.nan),
            "pseudo_t2": np.where((size > 2) & (Z[:, 3] > 2), pseudo_t2, np.nan),
        }


def typical_dissimilarity(Z: np.ndarray, leaves: Leaves, squared: bool, workers: int) -> float:
    """The mean dissimilarity, or the root mean square. A weight counts as copies at distance 0."""
    masses, source = leaves.masses, leaves.pairs.source(scaled=True)
    if squared and leaves.is_euclidean:
        sizes = subtree_sums(Z, masses)
        total = between_squares(Z, leaves.coordinates(), sizes).sum() * sizes[-1]
    else:
        total = across_merges(Z, Adjusted(source, squared, None, False), masses, workers).sum()
    mean = total / (masses.sum() * (masses.sum() - 1) / 2)
    return (np.sqrt(mean) if squared else mean) * leaves.pairs.unit

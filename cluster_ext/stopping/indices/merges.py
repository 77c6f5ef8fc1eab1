"""Indices of a single step in a tree: the split of one cluster, or the height of a merge.

A split takes m rows, with the sum of squares J₁, into two parts whose sums add up to J₂. One that
is too small or too tight to be tested counts as not worth making.
"""

import numpy as np
lazy from scipy.special import betainc, betaln, fdtrc

from ..disjunction import disjunction
from ..evidence import Evidence, Reading, Undefined
from ..scatter import log_determinants


def _split_squares(e: Evidence) -> np.ndarray:
    """m, J₁ and J₂ of the split that leads from each k to k + 1."""
    columns, squares = np.full((3, len(e.ks)), np.nan), e.cluster_squares
    for p, parent, first, second in e.splits:
        columns[:, p] = e.partitions.sizes[parent], squares[parent], squares[[first, second]].sum()
    return columns


def duda_hart(e: Evidence) -> Reading:
    """Duda and Hart's J₂ / J₁: the sum of squares in two clusters over that in their union."""
    m, whole, parts = _split_squares(e)
    expected = 1 - 2 / (np.pi * e.dims)
    z = (expected - parts / whole) / np.sqrt(2 * (1 - 8 / (np.pi**2 * e.dims)) / (m * e.dims))
    return Reading(parts / whole, np.where((m == 2) | (whole == 0), -np.inf, z))


def pseudo_t2(e: Evidence) -> Reading:
    """Pseudo t² of two clusters, (J₁ - J₂)(m - 2) / J₂. It decides as Duda and Hart's rule does."""
    m, whole, parts = _split_squares(e)
    return Reading((whole - parts) * (m - 2) / parts, duda_hart(e).key)


def beale(e: Evidence) -> Reading:
    """Beale's F ratio for two clusters against one, on p and (m - 2) p degrees of freedom."""
    m, whole, parts = _split_squares(e)
    values = (whole - parts) / parts / (2 ** (2 / e.dims) * (m - 1) / (m - 2) - 1)
    pvalues = fdtrc(e.dims, (m - 2) * e.dims, values.clip(0))
    return Reading(values, np.where((m == 2) | (whole == 0), 1, pvalues))


def sneath(e: Evidence) -> Reading:
    """Sneath's index of the disjunction of two clusters; √3 for a uniform one cut in half."""
    values, pvalues = np.full((2, len(e.ks)), np.nan)
    for p, _, first, second in e.splits:
        result = disjunction(e.members(p + 1, first), e.members(p + 1, second))
        values[p], pvalues[p] = result.index, 1 if np.isnan(result.index) else result.pvalue()
    return Reading(values, pvalues)


def _mahalanobis(e: Evidence) -> np.ndarray:
    """m₁, m₂ and D² for the two clusters that merge in going from each k to k - 1."""
    columns = np.full((3, len(e.ks)), np.nan)
    centers, sizes = e.scatter.centers, e.partitions.sizes
    for p, parent, first, second in e.splits:
        if sizes[parent] < e.scatter.d + 2:
            continue
        residuals = np.concatenate([e.members(p + 1, g) - centers[g] for g in (first, second)])
        pooled = residuals.T @ residuals / (sizes[parent] - 2)
        if not np.isnan(log_determinants(pooled[None])[0]):
            scales = np.sqrt(pooled.diagonal())
            gap = (centers[first] - centers[second]) / scales
            square = gap @ np.linalg.solve(pooled / np.outer(scales, scales), gap)
            columns[:, p + 1] = sizes[first], sizes[second], square
    return columns


def generalized_distance(e: Evidence) -> np.ndarray:
    """The Mahalanobis distance between two clusters, under their pooled covariance."""
    return np.sqrt(_mahalanobis(e)[2])


def log_p(e: Evidence) -> np.ndarray:
    """|ln p| of Hotelling's T² between two clusters. An index: as a test it is invalid."""
    d = e.scatter.d
    values = np.full(len(e.ks), np.nan)
    for p, (first, second, square) in enumerate(_mahalanobis(e).T):
        if not np.isnan(square):
            m = first + second
            t_squared = first * second / m * square
            values[p] = -_log_beta_tail((m - d - 1) / 2, d / 2, 1 / (1 + t_squared / (m - 2)))
    return values


def _log_beta_tail(a: float, b: float, x: float) -> float:
    """ln I_x(a, b), by its hypergeometric series where the value itself would underflow."""
    if (tail := betainc(a, b, x)) > 1e-280:
        return np.log(tail)
    steps = np.arange(200 + a // 10)  # so far out in the tail, 1 - x is at least about 600 / a
    series = 1 + np.cumprod((a + b + steps) / (a + 1 + steps) * x).sum()
    return a * np.log(x) + b * np.log1p(-x) - betaln(a, b) + np.log(series / a)


def _heights(e: Evidence) -> np.ndarray:
    """By k, the height of the merge that leads from k clusters to k - 1; NaN at 0, 1 and n + 1."""
    if e.heights is None:
        raise Undefined("it needs the heights of a tree")
    if not np.isfinite(e.heights).all():
        raise Undefined("the tree has infinite heights")
    return np.r_[np.nan, np.nan, e.heights[::-1], np.nan]


def stepsize(e: Evidence) -> np.ndarray:
    """The rise in height from the merge that leaves k clusters to the next."""
    heights = _heights(e)
    return heights[e.ks] - heights[e.ks + 1] if np.nanmax(abs(heights)) else e.ks * np.nan


def mojena(e: Evidence) -> Reading:
    """The z-score, among all heights, of the merge that leads from k clusters to k - 1.

    Merging stops at the first to pass the threshold, so k is acceptable if no earlier one did.
    """
    heights = _heights(e)
    heights /= np.nanmax(abs(heights)) or 1
    known = heights[2:-1]
    spread = known.std(ddof=1) if len(known) > 1 else 0
    scores = (heights - known.mean()) / (spread if spread > 1e-12 else np.inf)
    highest_so_far = np.fmax.accumulate(scores[::-1])[::-1]
    return Reading(scores[e.ks], highest_so_far[e.ks + 1])

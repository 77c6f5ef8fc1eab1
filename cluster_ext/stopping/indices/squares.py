"""Indices made of sums of squares and scatter matrices: T in all, W within clusters, B = T - W."""

import numpy as np
lazy from scipy.special import chdtrc

from ..._interruptible import solve
from ...methods.history import cubic_clustering, principal_spreads
from ..evidence import Evidence, Reading, Undefined


def _between(e: Evidence) -> np.ndarray:
    return np.where(e.partitions.k > 1, np.maximum(e.total - e.within, 0), 0)


def r_squared(e: Evidence) -> np.ndarray:
    """R² = tr B / tr T, the share of the sum of squares that lies between clusters."""
    return _between(e) / e.total


def calinski_harabasz(e: Evidence) -> np.ndarray:
    """Calinski and Harabasz's pseudo F, [tr B / (k - 1)] / [tr W / (n - k)]. High is good."""
    return _between(e) / (e.k - 1) / (e.within / (e.n - e.k))


def ccc(e: Evidence) -> np.ndarray:
    """Sarle's cubic clustering criterion: R² against that of a uniform box. High is good."""
    values, judged = np.full(len(e.ks), np.nan), ~np.isnan(e.k)
    if not e.scatter.total:
        return values
    spreads = principal_spreads(e.X, np.ones(e.n))
    unexplained = e.within[judged] / e.total
    values[judged] = cubic_clustering(spreads, e.n, e.partitions.k[judged], unexplained)[1]
    return values


def log_ss_ratio(e: Evidence) -> np.ndarray:
    """Hartigan's ln(tr B / tr W)."""
    return np.log(_between(e) / e.within) + 0 * e.k


def ratkowsky_lance(e: Evidence) -> np.ndarray:
    """Ratkowsky and Lance's mean over variables of √(B / T), divided by √k. High is good."""
    unexplained = e.partitions.total(e.scatter.squares) / e.scatter.total_squares
    return np.sqrt((1 - unexplained).clip(0)).mean(axis=1) / np.sqrt(e.k)


def trace_w(e: Evidence) -> Reading:
    """tr W, the sum of squares within clusters."""
    return e.in_units(e.within, 2)


def ball_hall(e: Evidence) -> Reading:
    """Ball and Hall's index, as tr W / k."""
    return e.in_units(e.within / e.partitions.k, 2)


def trace_cov_w(e: Evidence) -> Reading:
    """tr W / (n - k), the trace of the pooled covariance."""
    return e.in_units(e.within / (e.n - e.partitions.k), 2)


def hartigan(e: Evidence) -> Reading:
    """Hartigan's (tr W_k / tr W_k+1 - 1)(n - k - 1). Nothing is left to split at tr W = 0."""
    values = (e.within / e.following(e.within) - 1) * (e.n - e.ks - 1)
    return Reading(values, np.where(e.within == 0, 0, values))


def krzanowski_lai(e: Evidence) -> np.ndarray:
    """|G_k / G_k+1|, where G_k is the fall in k^(2/p) tr W from k - 1 to k."""
    weighted = e.ks ** (2 / e.dims) * e.within
    falls = e.previous(weighted) - weighted
    return abs(falls / e.following(falls))


def det_ratio(e: Evidence) -> np.ndarray:
    """Friedman and Rubin's det T / det W."""
    return np.exp(e.scatter.log_det_ratio)


def scott_symons(e: Evidence) -> np.ndarray:
    """Scott and Symons's n ln(det T / det W)."""
    return e.n * e.scatter.log_det_ratio


def marriott(e: Evidence) -> Reading:
    """Marriott's k² det W."""
    logs = 2 * np.log(e.partitions.k) + e.scatter.log_det_within
    in_units = logs + 2 * e.scatter.d * np.log(e.pairs.unit)
    return Reading(np.exp(in_units), np.exp(logs - np.fmax.reduce(logs)))


def trace_winv_b(e: Evidence) -> np.ndarray:
    """Friedman and Rubin's tr(W⁻¹B)."""
    scatter = e.scatter
    regular = ~np.isnan(scatter.log_det_within)
    if not regular.any():
        raise Undefined(SINGULAR)
    scales = np.outer(*[scatter.total_squares**-0.5] * 2)
    W = scatter.within_matrices[regular] * scales
    values = np.full(len(e.ks), np.nan)
    values[regular] = solve(W, scatter.total_matrix * scales - W).trace(axis1=1, axis2=2)
    return values


def wolfe(e: Evidence) -> Reading:
    """Wolfe's likelihood ratio of k + 1 against k normal clusters, and its χ² p-value."""
    d, logs = e.scatter.d, e.scatter.log_det_within
    values = (e.n - 1 - d - (e.ks + 1) / 2) * (logs - e.following(logs))
    return Reading(values, chdtrc(2 * d, values.clip(0)))


SINGULAR = "W is singular: there are too few rows, or a constant or collinear variable"

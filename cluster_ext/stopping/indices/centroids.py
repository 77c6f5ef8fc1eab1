"""Indices that compare the spread of clusters with the distances between their centroids."""

import numpy as np

from ..evidence import Evidence, Reading

_DISTANCES_AT_A_TIME = 2**14  # they and their temporaries stay in cache


def davies_bouldin(e: Evidence, q: float = 1) -> np.ndarray:
    """Davies and Bouldin's mean over clusters of the worst (s + s') / distance. Low is good.

    A cluster's spread s is the mean, of order `q`, of its rows' distances from the centroid.
    """
    reach = e.radii.max() or 1.0  # keeps any power in range
    powers = np.bincount(e.partitions.of_rows().ravel(), (e.radii.ravel() / reach) ** q)
    spreads = reach * (powers / e.partitions.sizes) ** (1 / q)
    values = np.empty(len(e.ks))
    for p, distances in enumerate(e.center_distances):
        own = spreads[e.partitions.span(p)]
        ratios = (own[:, None] + own) / distances
        np.fill_diagonal(ratios, 0)
        values[p] = ratios.max(axis=1).mean()
    return np.where(np.isfinite(values * e.k), values, np.nan)


def d_index(e: Evidence) -> Reading:
    """Lebart's D index: the mean distance of a row from its centroid."""
    return e.in_units(e.radii.mean(axis=1), 1)


def hubert_gamma(e: Evidence) -> Reading:
    """Hubert's Γ: the correlation of two rows' distance with that of their centroids."""
    partitions, moments = e.partitions, np.empty((2, len(e.ks)))
    for p, distances in enumerate(e.center_distances):
        sizes = partitions.sizes[partitions.span(p)]
        moments[:, p] = sizes @ distances @ sizes, sizes @ distances**2 @ sizes
    mean, mean_square = moments / (2 * partitions.n_pairs)
    covariance = (e.sums.linked - e.sums.total * mean) / partitions.n_pairs
    values = covariance / np.sqrt(mean_square - mean**2) / e.sums.deviation
    return Reading(values, np.where(partitions.k == 1, 0, values))


def _scattering(e: Evidence) -> np.ndarray:
    """For each cluster, the length of its vector of variances over that of all rows."""
    variances = e.scatter.squares / e.total / e.partitions.sizes[:, None]
    overall = e.scatter.total_squares / e.total / e.n
    return np.linalg.norm(variances, axis=1) / np.linalg.norm(overall)


def sd(e: Evidence) -> Reading:
    """Halkidi's SD = Dis(k_max) Scat(k) + Dis(k), for the largest k searched."""
    separation = np.full(len(e.ks), np.nan)
    for p, distances in enumerate(e.center_distances):
        apart = distances[~np.eye(len(distances), dtype=bool)]
        if len(apart) and apart.all():
            separation[p] = apart.max() / apart.min() * (1 / distances.sum(axis=1)).sum()
    weight = separation[e.searched & ~np.isnan(separation)][-1:].sum()
    return e.in_units(weight * e.partitions.total(_scattering(e)) / e.k + separation, -1)


def s_dbw(e: Evidence) -> np.ndarray:
    """Halkidi and Vazirgiannis's S_Dbw: scattering, plus density between clusters. Low is good."""
    partitions = e.partitions
    scattering = partitions.total(_scattering(e))
    overall = e.total * np.linalg.norm(e.scatter.total_squares / e.total) / e.n
    radii = np.sqrt(scattering * overall) / e.k
    values = scattering / e.k
    for p in np.flatnonzero(~np.isnan(values)).tolist():
        k, (at_center, at_midpoint) = partitions.k[p], _densities(e, p, radii[p])
        peaks = at_center + at_center.diagonal()
        peaks = np.maximum(peaks, peaks.T)
        counted = (peaks > 0) & ~np.eye(k, dtype=bool)
        values[p] += ((at_midpoint + at_midpoint.T) / peaks)[counted].sum() / (k * (k - 1))
    return values


def _densities(e: Evidence, p: int, radius: float) -> np.ndarray:
    """[g, f]: how many rows of cluster g are near centroid f, and near the midpoint of g and f."""
    span, k = e.partitions.span(p), e.partitions.k[p]
    clusters, centers = e.partitions.of_rows(p) - span.start, e.scatter.centers[span]
    quarters, counts = e.center_distances[p] ** 2 / 4, np.zeros((2, k, k), np.intp)
    step = max(64, _DISTANCES_AT_A_TIME // k)
    for start in range(0, e.n, step):
        rows = slice(start, start + step)
        own, squares = clusters[rows], e.distances(e.X[rows], centers) ** 2
        # Apollonius's theorem gives the distance to the midpoint of two centroids.
        halfway = (squares + e.radii[p, rows, None] ** 2) / 2 - quarters.take(own, axis=0)
        for count, each in zip(counts, (squares, halfway), strict=True):
            near, others = np.divmod(np.flatnonzero(each <= radius**2), k)
            np.add.at(count.ravel(), own[near] * k + others, 1)
    return counts

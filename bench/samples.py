"""Seeded tables with labels, for what is done after clustering."""

import numpy as np

import cluster_ext as ce


def clustered(n: int, d: int = 10, k: int = 8) -> tuple[np.ndarray, np.ndarray]:
    """One skewed cloud, and K-means's unequal slices of it."""
    X = np.random.default_rng(0).gamma(2, size=(n, d))
    return X, ce.kmeans(X, k, n_init=1, max_iter=5, rng=0).labels


def separated(n: int) -> tuple[np.ndarray, np.ndarray]:
    """Three groups in four variables, which any method should find, and each row's group."""
    rng = np.random.default_rng(0)
    groups = rng.choice(3, n, p=[0.25, 0.35, 0.4])
    return 12 * np.eye(3, 4)[groups] + rng.normal(size=(n, 4)), groups

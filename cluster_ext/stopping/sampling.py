"""Samples of the rows, for sums over pairs that would otherwise cost too much."""

import numpy as np

from .._inputs.options import Seed
from .._inputs.seeds import as_generator


def sample_rows(labels: np.ndarray, size: int, rng: Seed) -> np.ndarray:
    """`size` random rows, with two from every cluster of every partition, even if that is more."""
    shuffled = as_generator(rng).permutation(labels.shape[1])
    kept = np.zeros(len(shuffled), bool)
    for row in labels[:, shuffled]:
        order = row.argsort(kind="stable")
        rising = row[order]
        leading = np.ones(len(row), bool)  # the first two of each cluster
        leading[2:] = rising[2:] != rising[:-2]
        kept[order] |= leading
    kept[np.flatnonzero(~kept)[: max(0, size - kept.sum())]] = True
    return np.sort(shuffled[kept])

"""Isolated rows, which a null model keeps rather than redraws."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from .clouds import Sampler


class KeepingStrays:
    """A model of all but a few isolated rows, which join every draw as they are.

    One wild row holds much of the total sum of squares. Redrawn, it would make the statistic vary
    so widely as to hide any clusters among the rest. The rest keep their sum of squares too.
    """

    def __init__(self, model: Callable[[np.ndarray], Sampler], X: np.ndarray) -> None:
        rows = _stray_rows(X)
        self.strays, bulk = X[rows], np.delete(X, rows, axis=0)
        self.sampler, self.mean = model(bulk), bulk.mean(axis=0)
        self.size = _size(bulk - self.mean)

    def __call__(self, rng: Generator) -> np.ndarray:
        drawn = self.sampler(rng)
        if not len(self.strays):
            return drawn
        drawn -= drawn.mean(axis=0)
        drawn *= self.size / (_size(drawn) or 1)
        return np.concatenate([drawn + self.mean, self.strays])


def is_binary(X: np.ndarray) -> bool:
    return bool((np.equal(X, X.min(axis=0)) | np.equal(X, X.max(axis=0))).all())


def _size(offsets: np.ndarray) -> float:
    """The root sum of squares, without overflow."""
    largest = abs(offsets).max()
    return largest and largest * np.linalg.norm(offsets / largest)


def _stray_rows(X: np.ndarray) -> np.ndarray:
    """Far rows with at most one other within twice the median radius: up to 5%, and up to 8."""
    offsets = X - np.median(X, axis=0)
    offsets /= abs(offsets).max() or 1
    radii = np.linalg.norm(offsets, axis=1)
    reach = 2 * np.median(radii)
    furthest = radii.argsort(kind="stable")[::-1][
        : min(len(X) // 20, 8) if reach and not is_binary(X) else 0
    ]
    near = [
        np.count_nonzero(np.linalg.norm(offsets - offsets[i], axis=1) <= reach) for i in furthest
    ]
    return furthest[np.less_equal(near, 2)]

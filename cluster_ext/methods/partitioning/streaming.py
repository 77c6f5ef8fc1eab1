"""Lloyd's and Jancey's methods on chunks, step for step as the in-memory kernels take them.

Only centres, sums and single rows leave a chunk. The functions that take `rows` run beside it.
"""

from functools import reduce
from math import inf
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from ..._core.observations import Observations
from ..._core.seeding import TIED_GAINS, chances_left
from ..._inputs.arrays import extent_of
from ..._inputs.options import Seed
from ..._inputs.partitions import Sample, as_centers, check_magnitude
from ..._inputs.seeds import as_generator
from .chunks import Chunks
from .nearest import nearest_labels, own_distances, sum_of_squares, track_clusters
from .seeds import count_restarts, draw_rows, draw_spread, first_rows

METHODS = ("lloyd", "forgy", "jancey")
INITS = ("k-means++", "random", "first")


class Summary(NamedTuple):
    """What one pass learns of some rows."""

    means: np.ndarray
    masses: np.ndarray
    sse: float

    def joined(self, other: Summary) -> Summary:
        masses = self.masses + other.masses
        shares = other.masses / np.where(masses > 0, masses, 1)
        means = self.means + (other.means - self.means) * shares[:, None]
        return Summary(means, masses, self.sse + other.sse)


class Outcome(NamedTuple):
    summary: Summary
    centers: np.ndarray
    n_iter: int
    converged: bool


def _magnitude(rows: np.ndarray) -> float:
    return extent_of(rows).magnitude


def _summarise(
    rows: np.ndarray,
    weights: np.ndarray | None,
    centers: np.ndarray,
    magnitude: float,
    workers: int,
) -> Summary:
    data = Observations(rows, weights)
    state = track_clusters(Sample(data, known_magnitude=magnitude), centers, workers)
    sse = sum_of_squares(data, centers, state.assign(), workers)
    return Summary(*state.totals.means(), sse)


def _squares(rows: np.ndarray, point: np.ndarray, workers: int) -> np.ndarray:
    return own_distances(Observations(rows), point[None], None, False, workers)


def _nearer(rows: np.ndarray, squares: Any, point: np.ndarray, workers: int) -> np.ndarray:
    return np.minimum(squares, _squares(rows, point, workers))


def _chances(squares: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    return squares if weights is None else squares * weights


def _first_chances(
    rows: np.ndarray, weights: np.ndarray | None, seed: np.ndarray, workers: int
) -> float:
    return _chances(_squares(rows, seed, workers), weights).sum()


def _try_seeds(
    rows: np.ndarray, weights: np.ndarray | None, squares: np.ndarray, candidates: np.ndarray
) -> np.ndarray:
    return chances_left(Observations(rows, weights), squares, candidates)


def _draw(
    rows: np.ndarray, weights: np.ndarray | None, squares: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    running = _chances(squares, weights).cumsum()
    last = running.searchsorted(running[-1])  # rounding may put a target past the end
    return rows[np.minimum(running.searchsorted(targets, "right"), last)]


def _own_squares(rows: np.ndarray, old: np.ndarray, new: np.ndarray, workers: int) -> np.ndarray:
    data = Observations(rows)
    return own_distances(data, new, nearest_labels(Sample(data), old, workers), False, workers)


def _farthest(
    rows: np.ndarray, weights: np.ndarray | None, squares: np.ndarray
) -> tuple[float, np.ndarray]:
    counted = squares if weights is None else squares * (weights > 0)
    return counted.max(), rows[counted.argmax()].astype(float)


class Stream:
    """Weighted chunks, checked."""

    def __init__(self, chunks: Chunks, weights: np.ndarray | None, tol: float) -> None:
        self.chunks, self.workers, self.all_weights = chunks, chunks.workers, weights
        self.weights = chunks.spread(weights)
        self.magnitude = max(chunks.map(_magnitude))
        check_magnitude(self.magnitude, "X")
        self.threshold = -1.0
        if tol > 0:
            whole = self.summarise(self.summarise(np.zeros((1, chunks.d))).means)
            self.threshold = tol * whole.sse / (whole.masses[0] * chunks.d)

    def summarise(self, centers: np.ndarray) -> Summary:
        parts = self.chunks.map(_summarise, self.weights, centers, self.magnitude, self.workers)
        return reduce(Summary.joined, parts)

    def best_run(
        self, k: int, init: Any, n_init: int | None, rng: Seed, max_iter: int, reflect: bool
    ) -> Outcome:
        generator = as_generator(rng)
        starts = (self.seeds(k, init, generator) for _ in range(count_restarts(init, n_init)))
        runs = (self.iterate(seeds, max_iter, reflect) for seeds in starts)
        return min(runs, key=lambda outcome: outcome.summary.sse)

    def seeds(self, k: int, init: Any, rng: np.random.Generator) -> np.ndarray:
        n, weights = self.chunks.n, self.all_weights
        if not isinstance(init, str):
            return as_centers(init, "init", k, self.chunks.d)
        if init == "k-means++":
            return self.spread_seeds(*draw_spread(n, weights, k, rng))
        rows = first_rows(weights, k) if init == "first" else draw_rows(n, weights, k, rng)
        return self.chunks.take(rows)

    def spread_seeds(self, first: int, uniforms: np.ndarray) -> np.ndarray:
        chunks = self.chunks
        squares: Any = inf
        seeds = chunks.take(np.array([first])).repeat(len(uniforms) + 1, axis=0)
        sums = np.array(chunks.map(_first_chances, self.weights, seeds[0].copy(), self.workers))
        for step, numbers in enumerate(uniforms):
            ends = sums.cumsum()
            if ends[-1] == 0:
                break
            squares = chunks.keep(_nearer, squares, seeds[step].copy(), self.workers)
            targets = numbers * ends[-1]
            homes = ends.searchsorted(targets, "right")
            candidates = chunks.gather(
                _draw, homes, targets - np.r_[0, ends][homes], self.weights, squares
            )
            left = np.array(chunks.map(_try_seeds, self.weights, squares, candidates))
            gains = ends[-1] - left.sum(axis=0)
            winner = (gains >= gains.max() - TIED_GAINS * abs(gains.max())).argmax()
            seeds[step + 1], sums = candidates[winner], left[:, winner]
        return seeds

    def refill(self, old: np.ndarray, new: np.ndarray, empty: np.ndarray) -> bool:
        """Put the empty clusters' centres, in `new`, on the farthest rows."""
        squares, refilled = self.chunks.keep(_own_squares, old, new.copy(), self.workers), False
        for j in np.flatnonzero(empty):
            square, row = max(self.chunks.map(_farthest, self.weights, squares), key=itemgetter(0))
            if square == 0:
                break
            new[j], refilled = row, True
            squares = self.chunks.keep(_nearer, squares, row, self.workers)
        return refilled

    def iterate(self, centers: np.ndarray, max_iter: int, jancey: bool) -> Outcome:
        summary, still = self.summarise(centers), False
        for n_iter in range(1, max_iter + 1):
            reflect, empty = jancey and not still and n_iter < max_iter, summary.masses == 0
            means = np.where(empty[:, None], centers, summary.means)
            old, centers = centers, means + (means - centers) if reflect else means.copy()
            refilled = empty.any() and self.refill(old, centers, empty)
            before, summary = summary, self.summarise(centers)
            # No labels are kept, but the same means can only come from the same labels.
            still = np.array_equal(before.means, summary.means) or (
                ((means - old) ** 2).sum() <= self.threshold and bool(summary.masses.all())
            )
            if still and not (reflect or refilled):
                return Outcome(summary, centers, n_iter, True)
        return Outcome(summary, centers, max_iter, False)

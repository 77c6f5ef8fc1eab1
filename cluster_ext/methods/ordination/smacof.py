"""Least-squares scaling by majorisation (de Leeuw's SMACOF), metric and nonmetric."""

from collections.abc import Callable
from math import inf, sqrt
from typing import NamedTuple

import numpy as np
lazy from scipy.optimize import isotonic_regression

from ..._core.majorization import Triangle, guttman_transform
from ..._core.pairwise import write_condensed
from ..._core.source import Source
from ..._inputs.memory import memory_allowance, require_memory
from ..._interruptible import interruptibly
from ...measures.pairs import Computed, Pairs, as_pairs

_CHEAP_COLUMNS = 8  # up to here, a distance is about as quick to recompute as to read back
_PERFECT = 1e-7  # a stress that is heading for zero never stops falling in ratio


class Move(NamedTuple):
    """What one pass over the pairs says of a configuration."""

    following: np.ndarray  # its Guttman transform
    loss: float  # what that is sure not to raise
    stress: float


type Step = Callable[[np.ndarray], Move]


class Descent(NamedTuple):
    coordinates: np.ndarray
    stress: float
    n_iter: int
    converged: bool


def stress_ratio(errors: float, spread: float) -> float:
    """Kruskal's stress-1, from Σ(target − distance)² and Σ distance²."""
    return sqrt(errors / spread) if spread else inf if errors else 0.0


def scaled_condensed(pairs: Pairs, workers: int) -> np.ndarray:
    values = np.empty(pairs.n * (pairs.n - 1) // 2)
    write_condensed(pairs.source(scaled=True), values, workers)
    return values


def fixed_step(targets: Source, workers: int) -> Step:
    def step(coordinates: np.ndarray) -> Move:
        following, errors, spread = guttman_transform(targets, coordinates, workers)
        return Move(following, errors, stress_ratio(errors, spread))

    return step


def metric_step(pairs: Pairs, workers: int) -> Step:
    """Distances are laid out once, unless they are cheap to compute or memory is short."""
    room = 8 * pairs.n**2
    cheap = isinstance(pairs, Computed) and pairs.X.shape[1] <= _CHEAP_COLUMNS
    if not cheap and memory_allowance(room) == room:
        return fixed_step(Triangle(scaled_condensed(pairs, workers), pairs.n), workers)
    return fixed_step(pairs.source(scaled=True), workers)


def nonmetric_step(pairs: Pairs, workers: int) -> Step:
    """The targets are the monotone regression of the distances, with a mean square of 1."""
    require_memory(
        40.0 * pairs.n**2,
        f"nonmetric scaling of {pairs.n:,} objects",
        "Use method='metric', or scale a sample of the rows.",
    )
    targets = scaled_condensed(pairs, workers)
    order = interruptibly(50 * len(targets), targets.argsort)
    repeats = np.diff(targets[order]) == 0
    tied = np.flatnonzero(np.r_[repeats, False] | np.r_[False, repeats])
    tied_pairs, tie = order[tied], np.r_[True, ~repeats][tied].cumsum()

    def step(coordinates: np.ndarray) -> Move:
        distances = as_pairs(coordinates).condensed(workers)
        if not (longest := distances.max()):
            return Move(coordinates, 0.0, 0.0)
        if len(tied):  # Kruskal's primary approach: tied pairs may take any order
            order[tied] = tied_pairs[(tie + distances[tied_pairs] / (2 * longest)).argsort()]
        fitted = isotonic_regression(distances.take(order)).x
        targets[order] = fitted
        following, errors, spread = guttman_transform(
            Triangle(targets, pairs.n), coordinates, workers
        )
        size = sqrt(np.einsum("i,i->", fitted, fitted) / len(fitted))
        return Move(following / size, errors / spread, stress_ratio(errors, spread))

    return step


def descend(step: Step, start: np.ndarray, max_iter: int, tol: float) -> Descent:
    """Step until a plain step lowers the loss by no more than `tol` of itself.

    Steps carry Nesterov's momentum, which saves most of them. It is dropped, and the point that it
    led to with it, whenever the loss rises.
    """
    coordinates, now = start, step(start)
    previous, streak = start, 0
    for n_iter in range(1, max_iter + 1):
        momentum = max(streak - 1, 0) / (streak + 2)
        point = now.following + momentum * (now.following - previous)
        trial = step(point)
        stalled = now.loss - trial.loss <= tol * trial.loss
        if trial.loss <= now.loss:
            coordinates, previous, now = point, now.following, trial
        if (stalled and not momentum) or now.stress < _PERFECT:
            return Descent(coordinates, now.stress, n_iter, True)
        streak = 0 if stalled else streak + 1
    return Descent(coordinates, now.stress, max_iter, False)

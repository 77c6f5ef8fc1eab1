"""The unimodal distribution nearest to one variable's values, rounding and all."""

from typing import NamedTuple

import numpy as np
lazy from scipy.optimize import isotonic_regression

_TURNING_POINTS = 16  # modes tried; the fit changes little between neighbours
_MOST_KNOTS = 1000
# Frequencies of a rating scale within this Kolmogorov distance (times 1/√n) of unimodal are kept.
# Smoothing away mere sampling error would make a flat scale look clustered beside its own null.
_SAMPLING_ERROR = 0.6


class Levels(NamedTuple):
    """A variable's distinct values. Each stands for the cell from `lows` to `highs`."""

    values: np.ndarray
    counts: np.ndarray
    lows: np.ndarray
    highs: np.ndarray

    @property
    def coarse(self) -> bool:
        """Whether the average value is shared by two rows or more."""
        return bool(self.counts.mean() >= 2)


def levels_of(column: np.ndarray) -> Levels:
    """A repeated value is taken as rounded: its cell reaches halfway to its neighbours.

    It reaches no further than its nearer neighbour is, so a real gap stays empty.
    """
    values, counts = np.unique(column, return_counts=True)
    if len(values) == 1:
        return Levels(values, counts, values, values)
    gaps = np.diff(values)
    below, above = np.r_[gaps[0], gaps], np.r_[gaps, gaps[-1]]
    reach = np.where(counts > 1, np.minimum(below, above), 0)
    reach = np.where(np.maximum(below, above) < 1.9 * reach, reach, reach / 2)
    down, up = np.minimum(below / 2, reach), np.minimum(above / 2, reach)
    return Levels(values, counts, values - down, values + up)


def unimodal_quantiles(levels: Levels, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The fitted quantiles at `shares`, and which of them were rounded to a repeated value."""
    values, counts, lows, highs = levels
    n = int(counts.sum())
    level = np.repeat(np.arange(len(values)), counts)
    within = (np.arange(n) - (counts.cumsum() - counts)[level] + 0.5) / counts[level]
    spread = lows[level] + within * (highs - lows)[level]
    ranks = (np.arange(n) + 0.5) / n
    if n > _MOST_KNOTS:
        fewer = np.linspace(ranks[0], ranks[-1], _MOST_KNOTS)
        ranks, spread = fewer, np.interp(fewer, ranks, spread)
    knots, distance = _nearest_unimodal(spread, ranks)
    if levels.coarse and distance < _SAMPLING_ERROR / np.sqrt(n):
        knots = spread
    quantiles = np.interp(shares, ranks, knots)
    cell = np.maximum(np.searchsorted(lows, quantiles, "right") - 1, 0)
    rounded = quantiles <= highs[cell]
    return np.where(rounded, values[cell], quantiles), rounded


def _nearest_unimodal(ordered: np.ndarray, ranks: np.ndarray) -> tuple[np.ndarray, float]:
    """Quantiles whose spacings fall and then rise, and their Kolmogorov distance from the data."""
    spacings = np.diff(ordered)
    best, least = ordered, np.inf
    for turn in np.unique(np.linspace(0, len(spacings), _TURNING_POINTS + 1).astype(int)):
        steps = np.concatenate(
            [
                ordered[:1],
                isotonic_regression(spacings[:turn], increasing=False).x if turn else [],
                isotonic_regression(spacings[turn:]).x if turn < len(spacings) else [],
            ]
        )
        knots = steps.cumsum()
        distance = abs(np.interp(ordered, knots, ranks) - ranks).max()
        if distance < least:
            best, least = knots, distance
    return best, least

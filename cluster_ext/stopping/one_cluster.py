"""The decision between one cluster and more, which no stopping rule makes reliably."""

from typing import NamedTuple

import numpy as np

from ..methods.ordination.classical import classical_scaling
from .among import Among
from .evidence import Evidence, Resampling, Undefined, has_numeric_rows
from .monte_carlo import MAX_ROWS, StructureTest, monte_carlo_test

_LEVEL = 0.05
# In a small sample the skewed and heavy-tailed models can mimic a real cluster of a few rows, and
# their p-values are far too large. The box model's are not, so it keeps the usual level.
_FEW_ROWS, _LENIENT_LEVEL = 100, 0.25
FEWEST_MEMBERS = 4  # of each cluster in a tentative answer: fewer are more likely a tail
_TESTED_KS, _TESTED_DIMS = 10, 20  # the most for which the structure test is calibrated


class Verdict(NamedTuple):
    test: StructureTest
    one_cluster: bool
    tentative: bool


def judge(e: Evidence, alpha: float | None, resampling: Resampling) -> Verdict:
    """Run the default structure test, whatever method made the partitions."""
    level, n_resamples = _LEVEL if alpha is None else alpha, resampling.n_resamples
    if level * (n_resamples + 1) < 1:
        raise ValueError(
            f"with n_resamples={n_resamples} no p-value can be as small as alpha={level:g}"
        )
    # On principal coordinates the skewed model fits less well, and has no slack to give.
    doubt = alpha is None and e.n <= _FEW_ROWS and has_numeric_rows(e.pairs)
    lenient = _LENIENT_LEVEL if doubt else level
    X = _coordinates(e)
    test = monte_carlo_test(
        X,
        range(2, min(_TESTED_KS, len(X) - 1) + 1),
        stop_above=lenient,
        rng=e.rng,
        workers=e.workers,
        **resampling._asdict(),
    )
    tentative = test.pvalues.get("box", 1) <= level < test.pvalue <= lenient
    return Verdict(test, test.pvalue > level and not tentative, tentative)


def _coordinates(e: Evidence) -> np.ndarray:
    """The observations, or else the principal coordinates of as many rows as the test takes."""
    if e.n < 3:
        raise Undefined("there are only two rows")
    if e.points is not None or has_numeric_rows(e.pairs):
        X = e.observations if e.points is None else e.points
    else:
        rows = np.sort(np.random.default_rng(e.rng).permutation(e.n)[:MAX_ROWS])
        scaling = classical_scaling(Among(e.pairs, rows), min(_TESTED_DIMS, e.n - 1), e.workers)
        X = scaling.coordinates[:, scaling.coordinates.any(axis=0)]
    if not np.ptp(X, axis=0).any():
        raise Undefined("all rows are equal")
    return X

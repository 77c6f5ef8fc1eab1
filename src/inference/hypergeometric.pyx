"""Logarithms of hypergeometric tails. SciPy's logsf sums a whole tail, here millions of terms."""

from libc.float cimport DBL_EPSILON
from libc.math cimport exp, lgamma, log, log1p

import numpy as np

from .threads cimport Team


cpdef double log_choose(double n, double k) noexcept nogil:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)


cdef double log_falling_tail(
    double marked, double unmarked, double draws, double hits
) noexcept nogil:
    """`hits` is past the mean, so the terms fall ever faster, and the sum can stop early."""
    cdef double x = hits, term = 1, total = 1
    while term > DBL_EPSILON * total:
        term *= (marked - x) * (draws - x) / ((x + 1) * (unmarked - draws + x + 1))
        total += term
        x += 1
    return (
        log_choose(marked, hits) + log_choose(unmarked, draws - hits)
        - log_choose(marked + unmarked, draws) + log(total)
    )


def log_upper_tails(const double[:, ::1] cases):
    """ln P[at least `hits`], for each row of whole numbers (population, marked, draws, hits)."""
    result = np.zeros(cases.shape[0])
    cdef double[::1] logs = result
    cdef double marked, unmarked, draws, hits
    cdef Team team = Team(1, 0)
    cdef Py_ssize_t i
    with nogil:
        for i in range(cases.shape[0]):
            marked, draws, hits = cases[i, 1], cases[i, 2], cases[i, 3]
            unmarked = cases[i, 0] - marked
            if hits <= max(0.0, draws - unmarked):
                continue
            if hits * cases[i, 0] > marked * draws:
                logs[i] = log_falling_tail(marked, unmarked, draws, hits)
            else:  # the other tail is the one whose terms fall
                logs[i] = log1p(-exp(log_falling_tail(unmarked, marked, draws, draws - hits + 1)))
            team.check_interrupt()
    return result

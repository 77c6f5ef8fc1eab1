"""A linear score of a few columns. Not BLAS, whose rounding depends on a row's position."""

import numpy as np

from .threads cimport Team


def linear_scores(
    const double[:, ::1] X, const Py_ssize_t[::1] columns, const double[::1] origin,
    const double[::1] slopes, double intercept,
):
    """Σ (X[:, columns] - origin) slopes + intercept, summed in order, so that equal rows tie."""
    out = np.empty(X.shape[0])
    cdef double[::1] scores = out
    cdef Team team = Team(1, 0)
    cdef Py_ssize_t i, c
    cdef double total
    with nogil:
        for i in range(X.shape[0]):
            total = 0
            for c in range(columns.shape[0]):
                total += (X[i, columns[c]] - origin[c]) * slopes[c]
            scores[i] = total + intercept
            if i % 4096 == 0:
                team.check_interrupt()
    return out

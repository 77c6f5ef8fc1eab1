# The exact distance of two points, where a search has narrowed the choice to a few.

from libc.math cimport fabs


cdef enum Norm:
    EUCLIDEAN, CITYBLOCK, CHEBYSHEV


cdef inline double squared_distance(
    Norm norm, const double* high, const double* low, Py_ssize_t d, Py_ssize_t a, Py_ssize_t b
) noexcept nogil:
    """Points are rows of `high`, plus those of `low` unless it is NULL."""
    cdef Py_ssize_t feature
    cdef double gap, total = 0
    for feature in range(d):
        gap = high[a * d + feature] - high[b * d + feature]
        if low != NULL:
            gap += low[a * d + feature] - low[b * d + feature]
        if norm == EUCLIDEAN:
            total += gap * gap
        elif norm == CITYBLOCK:
            total += fabs(gap)
        else:
            total = max(total, fabs(gap))
    return total if norm == EUCLIDEAN else total * total

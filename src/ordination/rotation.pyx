"""Varimax rotation, a pair of factors at a time.

The common iteration by singular values can stall or swing between two positions on perfectly
simple structure, which is just what clear types of rows give.
"""

from libc.math cimport atan2, cos, hypot, sin

from .threads cimport Team


cdef double turn(double* x, double* y, Py_ssize_t n) noexcept nogil:
    """Turn two factors through their best angle, in Kaiser's closed form; return the gain."""
    cdef double u, v, sum_u = 0, sum_v = 0, along = 0, across = 0, pull, angle, cosine, sine
    cdef Py_ssize_t i
    for i in range(n):
        u, v = x[i] * x[i] - y[i] * y[i], 2 * x[i] * y[i]
        sum_u, sum_v = sum_u + u, sum_v + v
        along, across = along + (u * u - v * v), across + u * v
    along = (along - (sum_u * sum_u - sum_v * sum_v) / n) / n
    across = 2 * (across - sum_u * sum_v / n) / n
    pull = hypot(along, across)
    if pull > 1e-14:  # otherwise every angle is as good, and the direction is rounding
        angle = atan2(across, along) / 4
        cosine, sine = cos(angle), sin(angle)
        for i in range(n):
            x[i], y[i] = cosine * x[i] + sine * y[i], cosine * y[i] - sine * x[i]
    return (pull - along) / 4


def varimax_sweep(double[:, ::1] factors):
    """Turn each pair of the (k, n) factors once, in place, and return the gain in the criterion."""
    cdef Py_ssize_t i, j
    cdef double gain = 0
    cdef Team team = Team(1, 0)
    with nogil:
        for j in range(factors.shape[0]):
            for i in range(j):
                gain += turn(&factors[i, 0], &factors[j, 0], factors.shape[1])
            team.check_interrupt()
    return gain

cimport cython

from .arena cimport Arena


@cython.final
cdef class Codebook:
    cdef readonly Py_ssize_t k, d
    cdef readonly double magnitude  # the greatest that was given; infinite if any was NaN
    cdef Py_ssize_t width  # k, rounded up to whole vectors
    cdef double* rows      # (k, d)
    cdef double* columns   # (d, width); the padding is infinite
    cdef Arena arena

    cdef void place(self, Py_ssize_t j, const double* center) noexcept nogil
    cdef void measure(self, const double* x, double* squares) noexcept nogil
    cdef Py_ssize_t nearest(self, const double* x, double* squares) noexcept nogil
    cdef Py_ssize_t first_within(
        self, const double* x, double radius, double* squares
    ) noexcept nogil


cdef inline double squared_gap(const double* a, const double* b, Py_ssize_t d) noexcept nogil:
    cdef Py_ssize_t f
    cdef double total = 0
    for f in range(d):
        total += (a[f] - b[f]) * (a[f] - b[f])
    return total

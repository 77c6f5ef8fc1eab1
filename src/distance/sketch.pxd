cimport cython
from libc.stdint cimport int16_t, int32_t

from .source cimport Source


cdef extern from *:
    """
    #define PANEL (4 * FLANES)
    """
    enum:
        PANEL  # points in a panel

cdef union Word:
    int16_t codes[2]
    int32_t pair
    float value


@cython.final
cdef class Sketch(Source):
    cdef Py_ssize_t d
    cdef Py_ssize_t stride  # words to a point: its codes, its step, and its term
    cdef bint root
    cdef double gain
    cdef double shrink      # takes every coordinate to within 1 of `origin`
    cdef double unit        # a bound, times this, is at most the squared distance
    cdef const double[::1] origin
    cdef Word* points
    cdef Word* panels       # [panel][word][point]

    cdef void encode(self, Py_ssize_t item, const double* high, const double* low) noexcept nogil
    cdef void place(self, Py_ssize_t item, Py_ssize_t column) noexcept nogil
    cdef void drop_last(self) noexcept nogil
    cdef double ceiling(self, Py_ssize_t a, Py_ssize_t b, double bound) noexcept nogil
    cdef void bound(
        self, const Py_ssize_t* objects, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        float* out, Py_ssize_t out_stride,
    ) noexcept nogil

cimport cython
from libc.stdint cimport int32_t

from .members cimport no_pairs
from .source cimport Source


cdef enum:
    GROUPS = 16    # totalled together, and interleaved: totals[column * GROUPS + group]
    BAND = 16      # members measured at once
    STRETCH = 256  # member columns at a time

cdef struct Pass:  # some groups' members against one stretch of the inner columns
    Py_ssize_t low, high, count
    Py_ssize_t objects[BAND]
    Py_ssize_t owners[BAND]
    double values[BAND * STRETCH]
    double totals[GROUPS * STRETCH]


@cython.final
cdef class Grouped(Source):
    cdef Source inner
    cdef int kind
    cdef bint rooted
    cdef const Py_ssize_t[::1] owners
    cdef const double[::1] masses
    cdef Py_ssize_t* members         # group g's rise from members[starts[g]]
    cdef Py_ssize_t* starts
    cdef double* sizes
    cdef double* spreads
    cdef unsigned char[::1] retired  # by group: its members need no columns
    cdef double* column_sizes
    cdef double* column_spreads
    cdef Py_ssize_t* first           # by column: the first of its members' columns in `inner`
    # By column of `inner`.
    cdef Py_ssize_t* listed
    cdef double* listed_masses
    cdef int32_t* listed_columns

    cdef void add_pairs(
        self, Pass* work, const Py_ssize_t* groups, Py_ssize_t count, Py_ssize_t low,
        Py_ssize_t high, bint rightwards, double* totals,
    ) noexcept nogil
    cdef void finish(
        self, Py_ssize_t group, const double* row, const double* sizes, const double* spreads,
        Py_ssize_t start, Py_ssize_t stop, double* out,
    ) noexcept nogil


cdef inline void clear(int kind, double* totals, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t place
    for place in range(count):
        totals[place] = no_pairs(kind)


cdef inline void separate(const double* interleaved, Py_ssize_t count, double* rows) noexcept nogil:
    cdef Py_ssize_t column, r
    for column in range(count):
        for r in range(GROUPS):
            rows[r * STRETCH + column] = interleaved[column * GROUPS + r]

from .arena cimport Arena
from .clusters cimport Neighbour
from .links cimport Links
from .rows cimport Rows
from .threads cimport Team


cdef class Chain:
    cdef Team team
    cdef Links links

    cdef int prepare(self, Py_ssize_t n, heights, Arena arena) except -1
    cdef int nearest(self, Py_ssize_t item, Neighbour previous, Neighbour* found) except -1 nogil
    cdef int merge(self, Py_ssize_t a, Py_ssize_t b, double gap) except -1 nogil
    cdef int merge_all(self) except -1 nogil


cdef class RowChain(Chain):
    cdef Rows rows
    cdef double allowance

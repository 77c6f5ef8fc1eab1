cimport cython
from libc.stdint cimport int32_t

from .arena cimport Arena
from .source cimport Source
from .threads cimport Team


cdef enum:
    ROOM = 32  # entries in a list, which is cut to half that when it fills

cdef struct Shortlist:
    double distances[ROOM]
    int32_t items[ROOM]


@cython.final
cdef class Shortlists:
    cdef Source source
    cdef Team team
    cdef Arena arena
    # By object.
    cdef Shortlist* lists  # in no order
    cdef Py_ssize_t* counts
    cdef double* reach     # no unlisted object is nearer than this
    cdef Py_ssize_t n_blocks, round
    cdef double* scratch   # by thread

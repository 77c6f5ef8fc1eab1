cimport cython
from libc.stdint cimport int32_t

from .arena cimport Arena
from .heap cimport Entry
from .norms cimport Norm
from .threads cimport Team


cdef enum:
    FAN = 8  # siblings in a group
    MAX_LEVELS = 12

cdef struct Query:
    double cost         # in: ignore anything dearer; out: of the nearest item
    Py_ssize_t nearest  # out: -1 if none; of equals, the lowest
    Py_ssize_t item
    Py_ssize_t leaves   # scanned so far
    int32_t label
    double error        # squared bound on what rounding the centroids to float64 can hide
    float* local        # the thread's scratch for the query in a leaf's coordinates

cdef struct Level:  # the boxes of one tier of the tree, eight siblings to a group
    Py_ssize_t count
    double* bounds   # [group][feature][low, high][sibling]
    double* inverse  # the largest inverse size inside
    double* labels   # the one label inside, or -1

cdef struct Leaf:
    double scale   # from differences to the leaf's float32 coordinates
    double radius  # squared bound on those coordinates


@cython.final
cdef class KdTree:
    cdef readonly Py_ssize_t n, d
    cdef readonly object rows    # the row of X behind each item
    cdef double effort           # leaves that a typical search scans
    cdef Norm norm
    cdef bint sized
    cdef double stretch          # squared Euclidean distance is at most this times the norm's
    cdef Team team
    cdef Arena arena
    # By item. A centroid is high + low, so that it loses nothing far from the origin.
    cdef double* high
    cdef double* low             # NULL for points that never move
    cdef double* inverse         # 1 / size
    cdef Py_ssize_t* slot_of     # -1 once removed
    # By slot, LEAF to a leaf.
    cdef Entry* entries
    cdef int32_t* labels
    cdef float* slot_inverse     # NaN for an empty slot
    cdef float* panels           # [leaf][feature][slot]
    cdef double* origins         # [leaf][feature]
    cdef Leaf* leaves
    cdef Level levels[MAX_LEVELS]
    cdef int n_levels
    cdef Py_ssize_t n_slots, n_alive, padded_d, cell
    cdef float* scratch

    cdef int arrange(self) except -1 nogil
    cdef int index(self) except -1 nogil
    cdef int move(self, Py_ssize_t item, Py_ssize_t gone, bint take_its_slot) except -1 nogil
    cdef void relabel(self, const Py_ssize_t* labels) noexcept nogil
    cdef void begin(self, Query* query, Py_ssize_t item, double limit, int thread) noexcept nogil
    cdef void climb(self, Query* query, int tiers) noexcept nogil
    cdef void search_group(self, Query* query, Py_ssize_t group, int thread) noexcept nogil

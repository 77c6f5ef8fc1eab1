"""Centres, and the exact distances from a point to them.

`measure` defines "nearest" for every method: float64 squares of differences, summed in column
order, with ties going to the lowest index.
"""

cimport cython
from libc.math cimport INFINITY, fabs, isnan, sqrt

import numpy as np

from .arena cimport Arena
from .observations cimport whole_lines
from .simd cimport (
    LANES, inlined, lowest_bit, v_all, v_bits, v_eq, v_le, v_least, v_load, v_min, v_store, vec,
)


cdef inline inlined measure_vectors(
    const double* x, const double* columns, Py_ssize_t d, Py_ssize_t width, double* squares,
    int count,
) noexcept nogil:
    cdef vec gap
    cdef vec sums[4]
    cdef Py_ssize_t f
    cdef int v
    for v in range(count):
        sums[v] = v_all(0)
    for f in range(d):
        for v in range(count):
            gap = v_load(columns + f * width + v * LANES) - x[f]
            sums[v] = sums[v] + gap * gap
    for v in range(count):
        v_store(squares + v * LANES, sums[v])


@cython.final
cdef class Codebook:
    """A copy of k centres, which the kernels then move."""

    def __cinit__(self, const double[:, ::1] centers):
        cdef Py_ssize_t j, f
        self.k, self.d, self.arena = centers.shape[0], centers.shape[1], Arena()
        # An odd number of lines, or the columns would compete for a few sets of the cache.
        self.width = whole_lines(self.k) | 8
        self.rows = self.arena.doubles(self.k * self.d)
        self.columns = self.arena.doubles(self.width * self.d)
        for f in range(self.d):
            for j in range(self.k, self.width):
                self.columns[f * self.width + j] = INFINITY
        for j in range(self.k):
            self.place(j, &centers[j, 0])
        for j in range(self.k * self.d):
            self.magnitude = INFINITY if isnan(self.rows[j]) else max(
                self.magnitude, fabs(self.rows[j])
            )

    def centers(self):
        """A new (k, d) array."""
        out = np.empty((self.k, self.d))
        cdef double[:, ::1] view = out
        cdef Py_ssize_t cell
        for cell in range(self.k * self.d):
            (&view[0, 0])[cell] = self.rows[cell]
        return out

    cdef void place(self, Py_ssize_t j, const double* center) noexcept nogil:
        cdef Py_ssize_t f
        for f in range(self.d):
            self.rows[j * self.d + f] = self.columns[f * self.width + j] = center[f]

    cdef void measure(self, const double* x, double* squares) noexcept nogil:
        """Write `width` squared distances; those past k are infinite."""
        cdef Py_ssize_t j = 0
        while j + 4 * LANES <= self.width:
            measure_vectors(x, self.columns + j, self.d, self.width, squares + j, 4)
            j += 4 * LANES
        while j < self.width:
            measure_vectors(x, self.columns + j, self.d, self.width, squares + j, 1)
            j += LANES

    cdef Py_ssize_t nearest(self, const double* x, double* squares) noexcept nogil:
        """As `measure`, and return the nearest centre."""
        cdef vec least = v_all(INFINITY)
        cdef Py_ssize_t v
        cdef unsigned found
        self.measure(x, squares)
        for v in range(self.width // LANES):
            least = v_min(v_load(squares + v * LANES), least)
        least = v_all(v_least(least))
        for v in range(self.width // LANES):
            found = v_bits(v_eq(v_load(squares + v * LANES), least))
            if found:
                return v * LANES + lowest_bit(found)
        return 0

    cdef Py_ssize_t first_within(
        self, const double* x, double radius, double* squares
    ) noexcept nogil:
        """The first centre that is no farther than `radius`, or -1. Measuring stops there."""
        cdef vec roughly = v_all(radius * radius * (1 + 1e-15) + 1e-300)
        cdef Py_ssize_t j = 0, measured = 0
        cdef unsigned found
        while j < self.k:
            if j == measured:
                if j + 4 * LANES <= self.width:
                    measure_vectors(x, self.columns + j, self.d, self.width, squares + j, 4)
                    measured += 4 * LANES
                else:
                    measure_vectors(x, self.columns + j, self.d, self.width, squares + j, 1)
                    measured += LANES
            found = v_bits(v_le(v_load(squares + j), roughly))
            while found:
                if sqrt(squares[j + lowest_bit(found)]) <= radius:
                    return j + lowest_bit(found)
                found &= found - 1
            j += LANES
        return -1
